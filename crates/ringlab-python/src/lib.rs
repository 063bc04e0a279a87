//! The extension module of the `ringlab` Python package. It converts arguments and results; the
//! catalogue and `RingMap` do all placement.

mod arguments;
mod ring;
mod snapshot;

#[pyo3::pymodule]
mod _ringlab {
    use pyo3::prelude::*;
    use ringlab_catalog::Algorithm;

    #[pymodule_export]
    use crate::ring::Ring;

    /// Return the name of every algorithm.
    #[pyfunction]
    fn list_algorithms() -> Vec<&'static str> {
        Algorithm::all().map(|algorithm| algorithm.name).collect()
    }
}
