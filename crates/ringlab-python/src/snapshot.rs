//! The state of a ring, shared between threads without a lock.

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use pyo3::{prelude::*, types::PyString};
use ringlab_catalog::AnyRing;
use ringlab_core::{Error, RingMap};

use crate::arguments::to_value_error;

pub(crate) type Map = RingMap<AnyRing, ()>;

/// One immutable version of a ring.
pub(crate) struct Snapshot {
    pub(crate) map: Map,
    /// The nodes' names by index, so that a lookup creates no object. They are not the map's
    /// values, because the map is cloned and changed without the GIL.
    names: Vec<Py<PyString>>,
}

impl Snapshot {
    fn new(py: Python, map: Map) -> Self {
        let names = map.nodes().iter().map(|node| PyString::new(py, node.name()).unbind());
        Self { names: names.collect(), map }
    }

    /// Returns the name of the node at `index`, or `None` for `NO_OWNER`.
    #[inline]
    pub(crate) fn get_name(&self, py: Python, index: usize) -> Option<Py<PyString>> {
        self.names.get(index).map(|name| name.clone_ref(py))
    }

    pub(crate) fn get_names(&self, py: Python, indices: &[u32]) -> Vec<Py<PyString>> {
        indices.iter().filter_map(|&index| self.get_name(py, index as usize)).collect()
    }
}

/// The current [`Snapshot`]. With no lock to hold, neither a finalizer nor a `fork` can deadlock.
pub(crate) struct SharedSnapshot(ArcSwap<Snapshot>);

impl SharedSnapshot {
    pub(crate) fn new(py: Python, ring: AnyRing) -> Self {
        Self(ArcSwap::from_pointee(Snapshot::new(py, RingMap::from_ring(ring, |_| ()))))
    }

    #[inline]
    pub(crate) fn load(&self) -> Guard<Arc<Snapshot>> {
        self.0.load()
    }

    /// Applies `change` to a copy of the map without the GIL, and publishes the copy. Retries if
    /// another thread published first, so that no update is lost.
    pub(crate) fn update<T: Send>(
        &self,
        py: Python,
        change: impl Fn(&mut Map) -> Result<T, Error> + Sync,
    ) -> PyResult<T> {
        loop {
            let current = self.0.load_full();
            let changed = py.detach(|| {
                let mut map = current.map.clone();
                change(&mut map).map(|output| (map, output))
            });
            let (map, output) = changed.map_err(to_value_error)?;
            let replaced = self.0.compare_and_swap(&current, Arc::new(Snapshot::new(py, map)));
            if Arc::ptr_eq(&replaced, &current) {
                return Ok(output);
            }
        }
    }
}
