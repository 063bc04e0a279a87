//! `ringlab plan`. Expected values are recomputed from `locate`.

mod external;
mod helpers;
mod remap;
mod schedules;
mod validation;
