//! Each algorithm against published values and a slow reference, in one test binary.

mod buckets;
mod choose_k;
mod history;
mod references;
mod serialization;
mod sync;
