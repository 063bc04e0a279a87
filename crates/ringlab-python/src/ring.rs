//! The `Ring` class. The doc comments of its methods are their Python docstrings.

use pyo3::{
    exceptions::PyMemoryError,
    prelude::*,
    types::{IntoPyDict, PyDict, PyString, PyTuple},
};
use ringlab_catalog::{History, Spec};
use ringlab_core::{Error, NO_OWNER, Node, Ring as _, Synced};

use crate::{
    arguments::{
        extract_key, extract_nodes, extract_u32, extract_weight, iterate_items, to_value_error,
    },
    snapshot::{Map, SharedSnapshot},
};

/// The number of keys that `get_many` holds at once.
const BATCH_SIZE: usize = 256;

type Name = Py<PyString>;
/// The names of the added nodes, and of the removed nodes.
type MembershipChange = (Vec<String>, Vec<String>);

/// Maps keys to node names.
///
/// `nodes` is an iterable of names, or a mapping of names to integer weights. `algorithm` is a name
/// with optional settings, such as "vnode:vnodes=500". `down` names the nodes that are listed but
/// out of service.
///
/// Threads can share a ring. Each change is atomic, and one that raises has no effect.
#[pyclass(frozen, module = "ringlab")]
pub(crate) struct Ring {
    spec: Spec,
    snapshot: SharedSnapshot,
}

#[pymethods]
impl Ring {
    #[new]
    #[pyo3(signature = (nodes, algorithm = "rendezvous", *, down = None))]
    fn new(
        py: Python,
        nodes: &Bound<PyAny>,
        algorithm: &str,
        down: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let spec: Spec = algorithm.parse().map_err(to_value_error)?;
        let nodes = extract_nodes(nodes, down, spec.capabilities())?;
        let ring = py.detach(|| spec.ring().with_nodes(nodes)).map_err(to_value_error)?;
        Ok(Self { spec, snapshot: SharedSnapshot::new(py, ring) })
    }

    /// Return the name of the owner of `key`, or None if it has none, as when no node is live.
    #[pyo3(signature = (key, /))]
    fn get(&self, key: &Bound<PyAny>) -> PyResult<Option<Name>> {
        let snapshot = self.snapshot.load();
        let index = snapshot.map.ring().index(extract_key(key)?);
        Ok(index.and_then(|index| snapshot.get_name(key.py(), index)))
    }

    /// Return the owner of each of `keys`, all under the same membership.
    #[pyo3(signature = (keys, /))]
    fn get_many(&self, py: Python, keys: &Bound<PyAny>) -> PyResult<Vec<Option<Name>>> {
        let snapshot = self.snapshot.load();
        let mut keys = iterate_items("keys", keys)?;
        let mut owners = Vec::new();
        let mut indices = [NO_OWNER; BATCH_SIZE];
        loop {
            let batch: Vec<_> = keys.by_ref().take(BATCH_SIZE).collect::<PyResult<_>>()?;
            let encoded: Vec<_> = batch.iter().map(extract_key).collect::<PyResult<_>>()?;
            snapshot.map.ring().index_batch(&encoded, &mut indices);
            owners.try_reserve(batch.len()).map_err(|_| PyMemoryError::new_err(()))?;
            owners
                .extend(indices[..batch.len()].iter().map(|&i| snapshot.get_name(py, i as usize)));
            if batch.len() < BATCH_SIZE {
                return Ok(owners);
            }
            py.check_signals()?;
        }
    }

    /// Return `count` distinct replicas of `key`, the owner first, or all live nodes if fewer.
    ///
    /// Raises ValueError if the algorithm has no replicas.
    #[pyo3(signature = (key, /, count))]
    fn get_replicas(&self, key: &Bound<PyAny>, count: &Bound<PyAny>) -> PyResult<Vec<Name>> {
        let count = extract_u32("count", count)? as usize;
        let snapshot = self.snapshot.load();
        let mut indices = vec![NO_OWNER; count.min(snapshot.map.len())];
        let written = snapshot.map.ring().copies(extract_key(key)?, &mut indices);
        indices.truncate(written.map_err(to_value_error)?);
        Ok(snapshot.get_names(key.py(), &indices))
    }

    /// Return the first `count` nodes to try for `key`: the owner, then its fallbacks.
    #[pyo3(signature = (key, /, count))]
    fn get_fallbacks(&self, key: &Bound<PyAny>, count: &Bound<PyAny>) -> PyResult<Vec<Name>> {
        let count = extract_u32("count", count)? as usize;
        let snapshot = self.snapshot.load();
        let ring = snapshot.map.ring();
        let hash = ring.hash_key(extract_key(key)?);
        let indices = hash.map_or_default(|hash| ring.fallback_order(hash, count));
        Ok(snapshot.get_names(key.py(), &indices))
    }

    /// Make `nodes` the members, and return the lists of added and removed names.
    ///
    /// The ring then places every key as a new ring of the same arguments does, so a node that is
    /// not in `down` is marked up. On an algorithm that numbers its nodes, such as jump or memento,
    /// raises ValueError if a node's index would change or earlier removals would affect placement.
    #[pyo3(signature = (nodes, *, down = None))]
    fn sync(
        &self,
        nodes: &Bound<PyAny>,
        down: Option<&Bound<PyAny>>,
    ) -> PyResult<MembershipChange> {
        self.apply_list(nodes, down, |map, nodes| map.sync(nodes, |_| ()))
    }

    /// Like `sync`, but accept any order and discard any history. This can remap most keys.
    #[pyo3(signature = (nodes, *, down = None))]
    fn sync_as_listed(
        &self,
        nodes: &Bound<PyAny>,
        down: Option<&Bound<PyAny>>,
    ) -> PyResult<MembershipChange> {
        self.apply_list(nodes, down, |map, nodes| map.sync_as_listed(nodes, |_| ()))
    }

    /// Like `sync`, but keep indices and history, to remap the fewest keys.
    ///
    /// On an algorithm that numbers its nodes, clients then agree only if they share that state;
    /// see `dump_history`.
    #[pyo3(signature = (nodes, *, down = None))]
    fn sync_incremental(
        &self,
        nodes: &Bound<PyAny>,
        down: Option<&Bound<PyAny>>,
    ) -> PyResult<MembershipChange> {
        self.apply_list(nodes, down, |map, nodes| map.sync_incremental(nodes, |_| ()))
    }

    /// Add a node.
    #[pyo3(signature = (name, weight = None), text_signature = "($self, name, weight=1)")]
    fn add(&self, py: Python, name: &str, weight: Option<&Bound<PyAny>>) -> PyResult<()> {
        let weight = weight.map_or(Ok(1), |weight| extract_weight(name, weight))?;
        self.snapshot.update(py, |map| map.add((name, weight), ()))
    }

    /// Remove a node. Like `sync_incremental`, this can make placement depend on history.
    fn remove(&self, py: Python, name: &str) -> PyResult<()> {
        self.snapshot.update(py, |map| map.remove(name))
    }

    /// Change the weight of a node.
    fn reweight(&self, py: Python, name: &str, weight: &Bound<PyAny>) -> PyResult<()> {
        let weight = extract_weight(name, weight)?;
        self.snapshot.update(py, |map| map.reweight(name, weight))
    }

    /// Take a node out of service. It keeps its index, and owns no keys until `mark_up`.
    fn mark_down(&self, py: Python, name: &str) -> PyResult<()> {
        self.snapshot.update(py, |map| map.mark_down(name))
    }

    /// Return a node to service, where it regains its keys.
    fn mark_up(&self, py: Python, name: &str) -> PyResult<()> {
        self.snapshot.update(py, |map| map.mark_up(name))
    }

    /// Return the nodes, their order and the removals that affect placement, as JSON.
    ///
    /// The format is that of the Rust crates' `History`.
    fn dump_history(&self) -> PyResult<String> {
        serde_json::to_string(&self.get_history()).map_err(to_value_error)
    }

    /// Replace the nodes and history with those that a ring of the same algorithm dumped.
    fn restore_history(&self, py: Python, history: &str) -> PyResult<()> {
        let history: History = serde_json::from_str(history)
            .map_err(|error| to_value_error(format!("invalid history: {error}")))?;
        self.snapshot.update(py, |map| {
            let mut ring = self.spec.ring();
            ring.restore(history.clone())?;
            map.set_ring(ring, |_| ());
            Ok(())
        })
    }

    /// The algorithm's name and settings.
    #[getter]
    fn get_algorithm(&self) -> String {
        self.spec.to_string()
    }

    /// A new dict of each node's name and weight, in order, including the nodes that are down.
    #[getter]
    fn get_nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let nodes = self.get_history().nodes;
        nodes.iter().map(|node| (node.name(), node.listed_weight())).into_py_dict(py)
    }

    /// A new list of the names of the nodes that are down.
    #[getter]
    fn get_down(&self) -> Vec<String> {
        self.get_history().nodes.iter().filter(|node| node.is_down()).map(Node::to_string).collect()
    }

    fn __len__(&self) -> usize {
        self.snapshot.load().map.len()
    }

    fn __contains__(&self, name: &Bound<PyAny>) -> bool {
        name.extract().is_ok_and(|name| self.snapshot.load().map.contains(name))
    }

    fn __repr__(&self) -> String {
        format!("<ringlab.Ring algorithm='{}' node_count={}>", self.spec, self.__len__())
    }

    // Stored pickles must load in every later release: keep these arguments and this state valid.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let arguments = (PyTuple::empty(py), self.get_algorithm());
        (py.get_type::<Self>(), arguments, self.dump_history()?).into_pyobject(py)
    }

    fn __setstate__(&self, py: Python, state: &str) -> PyResult<()> {
        self.restore_history(py, state)
    }
}

impl Ring {
    fn apply_list(
        &self,
        nodes: &Bound<PyAny>,
        down: Option<&Bound<PyAny>>,
        sync: fn(&mut Map, &[Node]) -> Result<Synced<()>, Error>,
    ) -> PyResult<MembershipChange> {
        let listed = extract_nodes(nodes, down, self.spec.capabilities())?;
        let synced = self.snapshot.update(nodes.py(), |map| sync(map, &listed))?;
        let removed = synced.left.iter().map(|(node, ())| node.to_string());
        Ok((synced.joined.iter().map(Node::to_string).collect(), removed.collect()))
    }

    /// Returns the ring's history. An algorithm that has none is determined by its node list.
    fn get_history(&self) -> History {
        let map = &self.snapshot.load().map;
        let from_list = || History { nodes: map.nodes().to_vec(), vacated: Vec::new() };
        map.ring().history().unwrap_or_else(from_list)
    }
}
