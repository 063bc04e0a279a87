use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use ringlab_core::{Error, NO_OWNER, Node, live_count};

use crate::Event;

/// Nodes in listed order, and the server behind each. A clone shares both.
///
/// A node's name is what an algorithm may hash. Its *identity* is the server that its keys reach:
/// twemproxy hashes an alias but connects to an address, and libmemcached's `host` and `host:11211`
/// are one server. The default identity is the name.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    nodes: Arc<[Node]>,
    /// The identity of each node whose identity differs from its name.
    identities: Arc<AHashMap<String, String>>,
}

impl Cluster {
    /// Creates a cluster whose identities are the node names.
    pub fn new(nodes: impl Into<Arc<[Node]>>) -> Self {
        Self { nodes: nodes.into(), identities: Arc::default() }
    }

    /// Sets the identity of each node for whose name `identity` returns one.
    #[must_use]
    pub fn with_identities(mut self, identity: impl Fn(&str) -> Option<String>) -> Self {
        let names = self.nodes.iter().map(Node::name);
        let known = names.filter_map(|name| Some((name.to_owned(), identity(name)?)));
        Arc::make_mut(&mut self.identities).extend(known);
        self
    }

    /// Returns a cluster of `nodes` in which each name has the same identity as here.
    #[must_use]
    pub fn with_nodes(&self, nodes: impl Into<Arc<[Node]>>) -> Self {
        Self { nodes: nodes.into(), identities: self.identities.clone() }
    }

    /// Returns the nodes.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Returns the server behind `node`.
    pub fn identity<'a>(&'a self, node: &'a Node) -> &'a str {
        self.identities.get(node.name()).map_or(node.name(), String::as_str)
    }

    /// Returns the number of nodes with nonzero weight.
    pub fn live_count(&self) -> usize {
        live_count(&self.nodes)
    }

    /// Returns whether the live nodes differ in weight.
    pub fn is_weighted(&self) -> bool {
        let mut weights = self.live().map(Node::weight);
        let first = weights.next();
        weights.any(|weight| Some(weight) != first)
    }

    /// Returns the middle live node, which is never the last of two or more.
    pub fn middle_node(&self) -> Option<&Node> {
        self.live().nth(self.live_count().checked_sub(1)? / 2)
    }

    /// Returns the last live node.
    pub fn last_node(&self) -> Option<&Node> {
        self.live().next_back()
    }

    /// Returns the median weight of the live nodes, or 1 if there are none.
    pub fn median_weight(&self) -> u32 {
        let mut weights: Vec<u32> = self.live().map(Node::weight).collect();
        weights.sort_unstable();
        weights.get(weights.len() / 2).copied().unwrap_or(1)
    }

    /// Returns a node to add: it has the median weight, the last node's zone, and a name of the
    /// same form, since programs parse names.
    pub fn create_next_node(&self) -> Node {
        let model = self.last_node();
        let used_names: AHashSet<&str> = self.nodes.iter().map(Node::name).collect();
        let name = generate_names(model.map_or("node", Node::name))
            .find(|name| !used_names.contains(name.as_str()))
            .expect("there are more numbers than nodes");
        let node = Node::weighted(name, self.median_weight());
        match model.and_then(Node::zone) {
            Some(zone) => node.in_zone(zone),
            None => node,
        }
    }

    /// Applies `events` as edits to the list, so a removal shifts later nodes down.
    pub fn apply_events(&self, events: &[Event]) -> Result<Self, Error> {
        let mut nodes: Vec<Option<Node>> = self.nodes.iter().cloned().map(Some).collect();
        let mut indices: AHashMap<&str, usize> =
            self.nodes.iter().map(Node::name).zip(0..).collect();
        for event in events {
            let name = event.name();
            let Some(&index) = indices.get(name) else {
                let Event::Add(node) = event else { return Err(Error::UnknownNode(name.into())) };
                indices.insert(name, nodes.len());
                nodes.push(Some(node.clone()));
                continue;
            };
            let node = nodes[index].take();
            match *event {
                Event::Add(_) => return Err(Error::DuplicateNode(name.into())),
                Event::Remove(_) => drop(indices.remove(name)),
                Event::Down(_) => nodes[index] = node.map(Node::down),
                Event::Up(_) => nodes[index] = node.map(Node::up),
                Event::Reweight(_, weight) => {
                    nodes[index] = node.map(|node| node.with_weight(weight));
                }
            }
        }
        Ok(self.with_nodes(nodes.into_iter().flatten().collect::<Vec<_>>()))
    }

    /// Returns, for each node, the index of the node of that name in `others`, or `NO_OWNER`.
    pub fn indices_in(&self, others: &[Node]) -> Vec<u32> {
        let by_name: AHashMap<&str, u32> = others.iter().map(Node::name).zip(0..).collect();
        let index = |node: &Node| by_name.get(node.name()).copied().unwrap_or(NO_OWNER);
        self.nodes.iter().map(index).collect()
    }

    /// Reorders `values`, one for each node, to match `others`, which must contain every node.
    pub fn reindex_for<T: Copy + Default>(&self, others: &[Node], values: &[T]) -> Vec<T> {
        let mut reordered = vec![T::default(); others.len()];
        for (index, &value) in self.indices_in(others).into_iter().zip(values) {
            reordered[index as usize] = value;
        }
        reordered
    }

    fn live(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.weight() > 0)
    }
}

/// Generates names of the form of `model`. The last number before any port is incremented; a name
/// without a number gets one at the end of its first label.
fn generate_names(model: &str) -> impl Iterator<Item = String> {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host =
        model.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(model, |parts| parts.0);
    let end = host.rfind(|c: char| c.is_ascii_digit()).map(|last| last + 1);
    let end = end.or(host.find('.')).unwrap_or(host.len());
    let start = host[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let (digits, ipv4) = (&model[start..end], host.parse::<std::net::Ipv4Addr>());
    let first = digits.parse::<u32>().map_or(2, |number| u64::from(number) + 1);
    (0u32..).map(move |step| match ipv4 {
        // An octet ends at 255, so an address is incremented as a whole.
        Ok(address) => {
            let next = std::net::Ipv4Addr::from(u32::from(address).wrapping_add(step + 1));
            format!("{next}{}", &model[host.len()..])
        }
        Err(_) => {
            let (number, width) = (first + u64::from(step), digits.len());
            format!("{}{number:0width$}{}", &model[..start], &model[end..])
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(names: &[&str]) -> Cluster {
        Cluster::new(names.iter().map(Node::new).collect::<Vec<_>>())
    }

    #[test]
    fn next_node_is_named_like_last_node() {
        let cases = [
            (&["0", "1"][..], "2"),
            (&["mc-10", "mc-09"], "mc-11"),
            (&["db-08"], "db-09"),
            (&["cache7.example.com:11211"], "cache8.example.com:11211"),
            (&["10.0.0.255:6379"], "10.0.1.0:6379"),
            (&["[::1]:80"], "[::2]:80"),
            (&["alpha.example:80"], "alpha2.example:80"),
            (&["é"], "é2"),
        ];
        for (names, expected) in cases {
            assert_eq!(cluster(names).create_next_node().name(), expected);
        }
    }

    #[test]
    fn events_apply_in_order() {
        let events = [
            Event::Remove("a".into()),
            Event::Down("b".into()),
            Event::Down("c".into()),
            Event::Up("c".into()),
            Event::Reweight("c".into(), 3),
            Event::Add("a".into()),
        ];
        let after = cluster(&["a", "b", "c"]).apply_events(&events).unwrap();
        assert_eq!(after.nodes(), [Node::new("b").down(), Node::weighted("c", 3), Node::new("a")]);
        assert_eq!(after.apply_events(&events[5..]).unwrap_err(), Error::DuplicateNode("a".into()));
        assert_eq!(
            cluster(&["b"]).apply_events(&events).unwrap_err(),
            Error::UnknownNode("a".into())
        );
    }
}
