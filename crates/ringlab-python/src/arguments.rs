//! Converts Python arguments to keys and nodes, and errors to exceptions.

use std::{collections::HashSet, fmt::Display};

use pyo3::{
    exceptions::{PyOverflowError, PyTypeError, PyValueError},
    prelude::*,
    types::{PyBytes, PyFrozenSet, PyIterator, PyMapping, PySet, PyString},
};
use ringlab_core::{Capabilities, Error, MAX_NODES, Node};

pub(crate) fn to_value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[cold]
fn to_type_error(expectation: &str, actual: &Bound<PyAny>) -> PyErr {
    match actual.get_type().name() {
        Ok(type_name) => PyTypeError::new_err(format!("{expectation}, not {type_name}")),
        Err(error) => error,
    }
}

/// Borrows the content of a `bytes` key, or the UTF-8 encoding of a `str` key.
#[inline]
pub(crate) fn extract_key<'a>(key: &'a Bound<PyAny>) -> PyResult<&'a [u8]> {
    // Under the stable ABI, only the exact type checks avoid a call into the interpreter.
    if let Ok(text) = key.cast_exact::<PyString>().or_else(|_| key.cast()) {
        text.to_str().map(str::as_bytes)
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(bytes.as_bytes())
    } else {
        Err(to_type_error("a key must be str or bytes", key))
    }
}

/// Iterates over the argument named `parameter`. Rejects a single string, which would otherwise
/// yield its characters.
pub(crate) fn iterate_items<'py>(
    parameter: &str,
    items: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyIterator>> {
    if items.is_instance_of::<PyString>() || items.is_instance_of::<PyBytes>() {
        return Err(to_type_error(&format!("{parameter} must be a list or other iterable"), items));
    }
    items.try_iter()
}

/// Converts an integer, raising `ValueError` instead of `OverflowError` if it is out of range.
pub(crate) fn extract_u32(description: impl Display, value: &Bound<PyAny>) -> PyResult<u32> {
    value.extract().map_err(|error: PyErr| {
        let expectation = format!("{description} must be an integer from 0 to {}", u32::MAX);
        if error.is_instance_of::<PyOverflowError>(value.py()) {
            to_value_error(format!("{expectation}, not {value}"))
        } else {
            to_type_error(&expectation, value)
        }
    })
}

pub(crate) fn extract_weight(name: &str, weight: &Bound<PyAny>) -> PyResult<u32> {
    extract_u32(format_args!("the weight of node {name:?}"), weight)
}

/// Converts an iterable of names or a mapping of names to weights, and marks those in `down` down.
pub(crate) fn extract_nodes(
    nodes: &Bound<PyAny>,
    down: Option<&Bound<PyAny>>,
    capabilities: Capabilities,
) -> PyResult<Vec<Node>> {
    let is_set = nodes.is_instance_of::<PySet>() || nodes.is_instance_of::<PyFrozenSet>();
    if is_set && !capabilities.any_order {
        return Err(to_value_error(
            "this algorithm's placement depends on the order of nodes, and the order of a set \
             differs between processes; pass a list",
        ));
    }
    let names = extract_names("nodes", nodes)?;
    let down_names = down.map_or(Ok(Vec::new()), |down| extract_names("down", down))?;
    let mut unmatched: HashSet<&String> = down_names.iter().collect();

    let weights = nodes.cast::<PyMapping>().ok();
    let mut listed = Vec::with_capacity(names.len());
    for name in &names {
        let weight = weights.map_or(Ok(1), |map| extract_weight(name, &map.get_item(name)?))?;
        let node = Node::weighted(name, weight);
        listed.push(if unmatched.remove(name) { node.down() } else { node });
    }
    match down_names.iter().find(|name| unmatched.contains(name)) {
        Some(name) => Err(to_value_error(format!("{name:?} is in down but not in nodes"))),
        None => Ok(listed),
    }
}

fn extract_names(parameter: &str, items: &Bound<PyAny>) -> PyResult<Vec<String>> {
    let mut names = Vec::new();
    for item in iterate_items(parameter, items)? {
        let item = item?;
        let name = item.cast::<PyString>().map_err(|_| {
            to_type_error(&format!("each name in {parameter} must be a str"), &item)
        })?;
        if names.len() == MAX_NODES {
            return Err(to_value_error(Error::TooManyNodes));
        }
        names.push(name.to_str()?.to_owned());
    }
    Ok(names)
}
