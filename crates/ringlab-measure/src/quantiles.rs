use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics};

/// The median and spread of repeated measurements.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quantiles {
    /// The median.
    pub median: f64,
    /// The 10th percentile.
    pub p10: f64,
    /// The 90th percentile.
    pub p90: f64,
}

impl Quantiles {
    /// Summarizes `samples`, of which there must be at least one.
    pub fn from_samples(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut data = Data::new(samples.into_iter().collect::<Vec<_>>());
        Self { median: data.median(), p10: data.quantile(0.1), p90: data.quantile(0.9) }
    }

    /// Applies an increasing function.
    #[must_use]
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        Self { median: f(self.median), p10: f(self.p10), p90: f(self.p90) }
    }
}

/// The quantiles of a single value.
impl From<f64> for Quantiles {
    fn from(value: f64) -> Self {
        Self { median: value, p10: value, p90: value }
    }
}
