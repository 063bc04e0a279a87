//! The thresholds that decide ties and whether a switch is worthwhile.

/// A max/mean load within this factor of the lowest ties with it.
pub const MAX_LOAD_TIE: f64 = 1.02;

/// Nonzero excess remaps within this share of keys tie. Zero ties only with zero.
pub const EXCESS_REMAP_TIE: f64 = 0.0005;

/// Switch costs within this share of keys tie, or within the sampling noise if that is larger.
pub const SWITCH_REMAP_TIE: f64 = 0.02;

/// The relative reduction of max/mean load that justifies a switch.
pub const MIN_MAX_LOAD_IMPROVEMENT: f64 = 0.05;

/// The reduction of excess remap, as a share of keys, that justifies a switch.
pub const MIN_EXCESS_REMAP_IMPROVEMENT: f64 = 0.01;

/// A switch that only reduces excess remap must break even within this many membership changes.
pub const MAX_BREAK_EVEN_CHANGES: f64 = 10.0;

/// The max/mean load that tuning aims at unless the user states another.
pub const DEFAULT_MAX_LOAD_TARGET: f64 = 1.05;

/// A node above this multiple of its expected load is hot. It is also the usual bounded-loads cap.
pub const HOT_NODE_LOAD: f64 = 1.25;

/// A difference of fewer standard deviations than this is sampling noise.
pub const NOISE_SIGMAS: f64 = 3.0;
