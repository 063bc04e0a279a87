use std::{
    error::Error,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

/// The result of checking one property.
#[derive(Debug)]
pub struct Finding {
    /// The property's name.
    pub law: &'static str,
    /// Whether the ring has the property.
    pub verdict: Verdict,
}

/// Whether a ring has a property.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The check passed.
    Held,
    /// The property does not apply to this ring, for this reason.
    NotApplicable(&'static str),
    /// The check failed, with this message.
    Broken(String),
}

/// A property that a ring failed.
#[derive(Debug)]
pub struct Violation {
    /// The property's name.
    pub law: &'static str,
    /// The failure message.
    pub evidence: String,
}

/// The reason that a check returned early.
pub(super) struct EarlyExit(Verdict);

pub(super) type Outcome = Result<(), EarlyExit>;

pub(super) fn skip_check(reason: &'static str) -> Outcome {
    Err(EarlyExit(Verdict::NotApplicable(reason)))
}

/// Fails the property with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
pub(super) use ensure;

impl<E: Into<Box<dyn Error>>> From<E> for EarlyExit {
    fn from(evidence: E) -> Self {
        Self(Verdict::Broken(evidence.into().to_string()))
    }
}

impl Finding {
    pub(super) fn run(law: &'static str, check: impl FnOnce() -> Outcome) -> Self {
        let outcome = catch_unwind(AssertUnwindSafe(check));
        let verdict = match outcome.unwrap_or_else(|_| Err("the ring panicked".into())) {
            Ok(()) => Verdict::Held,
            Err(EarlyExit(verdict)) => verdict,
        };
        Self { law, verdict }
    }

    /// Returns the violation, if the check failed.
    pub fn violation(&self) -> Option<Violation> {
        let Verdict::Broken(evidence) = &self.verdict else { return None };
        Some(Violation { law: self.law, evidence: evidence.clone() })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.verdict {
            Verdict::Held => write!(f, "pass: {}", self.law),
            Verdict::NotApplicable(reason) => write!(f, "not applicable: {} ({reason})", self.law),
            Verdict::Broken(evidence) => write!(f, "FAIL: {} ({evidence})", self.law),
        }
    }
}
