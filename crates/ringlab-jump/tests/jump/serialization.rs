//! A saved history must be read, and mean the same, in every later release. Never change the file.

use ringlab_jump::{History, MementoRing, Node, Ring};
use serde_json::{Value, from_str, to_value};

const STORED: &str = include_str!("../history.json");

fn list_owners(ring: &MementoRing) -> String {
    (0..60).map(|user| ring.get(format!("user:{user}").as_bytes()).unwrap().name()).collect()
}

#[test]
fn stored_history_is_written_and_read_unchanged() {
    let (zoned, down) = (Node::new("c").in_zone("rack-2"), Node::new("d").down());
    let nodes = ["a".into(), "b".into(), zoned, down, "e".into(), "f".into()];
    let mut live = MementoRing::from_nodes(nodes).unwrap();
    live.remove("e").unwrap();
    live.remove("b").unwrap();
    assert_eq!(to_value(live.history()).unwrap(), from_str::<Value>(STORED).unwrap());

    let mut restored = MementoRing::default();
    restored.restore(from_str(STORED).unwrap()).unwrap();
    assert_eq!(list_owners(&restored), list_owners(&live));
    assert_eq!(
        list_owners(&restored),
        "fafcffccafffacaafffccfacfcacaaacfffaacaafccfcffcccfcfaffcaac"
    );
}

#[test]
fn node_needs_only_a_name_and_unknown_fields_are_rejected() {
    assert_eq!(from_str::<Node>(r#"{"name": "a"}"#).unwrap(), Node::new("a"));
    assert!(from_str::<Node>(r#"{"name": "a", "wieght": 2}"#).is_err());
    assert!(from_str::<History>(r#"{"nodes": []}"#).is_err());
}
