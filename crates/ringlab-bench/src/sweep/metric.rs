use ringlab_analysis::MembershipChange;
use serde::Serialize;

/// A quantity measured in each cell. `docs/method.md` defines them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    // From counted keys, relative to the expected load.
    StdDev,
    MaxToMean,
    MinToMean,
    /// The standard deviation that sampling alone causes.
    SamplingStdDev,
    // Over the whole key space, free of sampling noise.
    KeySpaceMaxToMean,
    KeySpaceMinToMean,
    // As a share of all replicas.
    RemapOnAdd,
    ExcessRemapOnAdd,
    MinRemapOnAdd,
    RemapOnRemove,
    ExcessRemapOnRemove,
    MinRemapOnRemove,
    /// Between two rings built from the same nodes in different orders.
    RemapOnReorder,
    // The time of one lookup, hashing included.
    LatencyNs,
    ColdLatencyNs,
    BatchNs,
    // The time of one operation on the ring.
    BuildNs,
    AddNs,
    RemoveNs,
    /// Excludes the node list, which every algorithm holds.
    MemoryBytes,
    /// The cell cannot be measured. The row's `note` has the reason.
    Error,
}

/// One trial's value of a metric.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) metric: Metric,
    pub(crate) value: f64,
    /// The number of keys that were placed to measure it, if any.
    pub(crate) key_count: Option<usize>,
}

impl Metric {
    /// Each measured change, with the metrics of its remap, excess remap and minimum remap.
    pub(crate) const REMAPS: [(MembershipChange, [Self; 3]); 2] = [
        (MembershipChange::Add, [Self::RemapOnAdd, Self::ExcessRemapOnAdd, Self::MinRemapOnAdd]),
        (
            MembershipChange::RemoveArbitrary,
            [Self::RemapOnRemove, Self::ExcessRemapOnRemove, Self::MinRemapOnRemove],
        ),
    ];

    pub(crate) fn to_sample(self, value: f64, key_count: Option<usize>) -> Sample {
        Sample { metric: self, value, key_count }
    }
}
