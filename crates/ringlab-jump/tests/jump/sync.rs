//! The slot that `sync_nodes` gives each node is placement, so the documented rules are pinned.

use ringlab_jump::{History, JumpRing, MementoRing, Node, Ring};

fn parse_nodes(letters: &str) -> Vec<Node> {
    letters.chars().map(|letter| letter.to_string().into()).collect()
}

#[test]
fn added_nodes_and_then_the_last_nodes_take_freed_indices() {
    let cases =
        [("fedcba", "abcdef"), ("yxfedb", "ybxdef"), ("efdax", "axfde"), ("zyxfedcb", "zbcdefyx")];
    for (listed, expected) in cases {
        let mut ring = JumpRing::from_nodes(parse_nodes("abcdef")).unwrap();
        ring.sync_nodes(parse_nodes(listed)).unwrap();
        assert_eq!(ring.nodes(), parse_nodes(expected));
    }
}

#[test]
fn sync_continues_the_history() {
    let mut ring = MementoRing::from_nodes(parse_nodes("abcdef")).unwrap();
    let steps: [(&str, &str, &[u32]); 4] = [
        ("eca", "ace", &[3, 1]),
        ("xec", "xce", &[3, 1]),
        ("ecyx", "xyce", &[3]),
        ("pqrycx", "xycpqr", &[]),
    ];
    for (listed, in_slot_order, vacated) in steps {
        ring.sync_nodes(parse_nodes(listed)).unwrap();
        assert_eq!(
            ring.history(),
            History { nodes: parse_nodes(in_slot_order), vacated: vacated.into() }
        );
    }
}
