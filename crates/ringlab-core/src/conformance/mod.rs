//! One suite of properties for every ring. It reads a ring's [`Capabilities`](crate::Capabilities),
//! and checks that the ring provides what it declares and rejects what it does not.
//!
//! Enrol a ring with one line of [`conformance!`](crate::conformance!). Its test lists each
//! property as passed, failed or not applicable; `cargo test -- --show-output` shows the list.
//! Every input is seeded.

mod balance;
mod fallbacks;
mod fixture;
mod lookups;
mod map;
mod membership;
mod movement;
mod replicas;
mod report;
mod suite;
mod sync;
mod zones;

pub use fixture::TestHasher;
pub use report::{Finding, Verdict, Violation};
pub use suite::{check, check_law, violations};

/// Defines a test for each `name: |hasher| empty_ring` line, and lists the names in `ENROLLED`. A
/// ring that takes no hasher ignores it.
#[macro_export]
macro_rules! conformance {
    ($($name:ident: $make:expr,)*) => {
        #[allow(dead_code)]
        const ENROLLED: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                let findings = $crate::conformance::check($make);
                findings.iter().for_each(|finding| println!("{finding}"));
                let violations: Vec<_> =
                    findings.iter().filter_map($crate::conformance::Finding::violation).collect();
                assert!(violations.is_empty(), "{violations:#?}");
            }
        )*
    };
}
