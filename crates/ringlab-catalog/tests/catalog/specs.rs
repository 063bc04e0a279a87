//! Names and settings, as a configuration file gives them.

use ringlab_catalog::{Algorithm, AnyRing, History, Ring, Spec};
use ringlab_maglev::MaglevRing;

#[test]
fn parsed_ring_matches_the_typed_ring() {
    let nodes = ["a", "b", "c"];
    let parsed: AnyRing = "Maglev:table_size=4099".parse().unwrap();
    let parsed = parsed.with_nodes(nodes).unwrap().clone();
    let typed = MaglevRing::with_table_size(4099).unwrap().with_nodes(nodes).unwrap();
    assert_eq!(parsed.shares(), typed.shares());
    assert!(
        (0..1000u32).map(u32::to_le_bytes).all(|key| parsed.get(key) == typed.get(key.as_slice()))
    );
}

#[test]
fn spec_round_trips_through_its_string_form() {
    for algo in Algorithm::all() {
        let mut spec = Spec::new(algo);
        for (setting, default) in Spec::new(algo).settings() {
            spec = spec.with(setting.name, default).unwrap();
        }
        assert_eq!(spec.to_string().parse(), Ok(spec.clone()));
        assert_eq!(spec.shortest().to_string(), algo.name);
    }
}

#[test]
fn invalid_spec_is_rejected_with_the_valid_values() {
    let cases = [
        ("ketama", "choose from vnode, jump"),
        ("jump:vnodes=5", "it has hash"),
        ("nginx-plain:hash=md5", "it has none"),
        ("modulo:hash=ahash", "one of xxh3, identity, crc32, fnv1a, md5, murmur3"),
        ("vnode:points=5", "it has vnodes"),
        ("vnode:500", "as in vnode:vnodes=500"),
        ("vnode:vnodes=many", "a whole number"),
        ("vnode:vnodes=1:vnodes=2", "given twice"),
        ("dx:capacity=0", "from 1 to 1048576"),
        ("maglev:table-size=4096", "try 4099"),
    ];
    for (text, expected) in cases {
        let error = text.parse::<AnyRing>().unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn every_native_algorithm_has_a_description() {
    for algo in Algorithm::native() {
        let description = algo.description.unwrap_or_else(|| panic!("{algo} has no description"));
        for sentence in [description.mechanism, description.use_case, description.weakness] {
            assert!(sentence.ends_with('.') && !sentence.contains("  "), "{algo}: {sentence}");
        }
    }
}

#[test]
fn sized_for_raises_only_unchosen_table_sizes_and_capacities() {
    let cases = [
        ("anchor", 10, "anchor"),
        ("dx", 1000, "dx:capacity=4000"),
        ("dx:capacity=1000", 1000, "dx:capacity=1000"),
        ("slots", 1000, "slots:table-size=131072"),
        ("envoy-maglev", 1000, "envoy-maglev"),
        ("vnode", 1000, "vnode"),
    ];
    for (text, node_count, expected) in cases {
        let spec = text.parse::<Spec>().unwrap().sized_for(node_count);
        assert_eq!(spec.shortest().to_string(), expected);
    }
    assert!(Algorithm::named("anchor").unwrap().size_setting().is_none());
}

#[test]
fn history_is_restored_through_any_ring() {
    for algo in Algorithm::native() {
        for hash in ["xxh3", "crc32"] {
            let empty: AnyRing = format!("{algo}:hash={hash}").parse().unwrap();
            let mut ring = empty.clone().with_nodes(["a", "b", "c", "d"]).unwrap();
            ring.remove("b").unwrap();
            assert_eq!(ring.history().is_some(), algo.capabilities().history, "{algo}");

            let nodes = ring.nodes().to_vec();
            let history = ring.history().unwrap_or(History { nodes, vacated: Vec::new() });
            let mut restored = empty;
            restored.restore(history).unwrap();
            assert!((0..200).all(|i| restored.get([i]) == ring.get([i])), "{algo}");
        }
    }
    let mut jump: AnyRing = "jump".parse().unwrap();
    assert!(jump.restore(History { nodes: vec!["a".into()], vacated: vec![0] }).is_err());
}
