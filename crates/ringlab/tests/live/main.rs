//! `locate` against the real programs on loopback, with configurations and keys that are new on each
//! run. Run it with `just verify`, and repeat a run with `SEED=… just verify`.

mod haproxy;
mod haproxy_rules;
mod harness;
mod http;
mod nginx;
mod twemproxy;
