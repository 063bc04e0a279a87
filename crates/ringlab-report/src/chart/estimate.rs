/// A value and its interval, which is drawn as a whisker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The central value.
    pub value: f64,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// An exact value.
impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { value, low: value, high: value }
    }
}

impl Estimate {
    /// Applies an increasing function.
    #[must_use]
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        Self { value: f(self.value), low: f(self.low), high: f(self.high) }
    }
}
