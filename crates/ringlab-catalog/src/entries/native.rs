//! ringlab's own algorithms, in the order that reports list them.

use std::fmt::Debug;

use ringlab_core::KeyHasher;
use ringlab_jump::{
    self as jump, AnchorRing, ChooseKRing, DxRing, FlipRing, JumpBackRing, JumpRing, MementoRing,
};
use ringlab_maglev::{self as maglev, MaglevRing};
use ringlab_modulo::ModuloRing;
use ringlab_multiprobe::{self as multiprobe, MultiProbeRing};
use ringlab_rendezvous::RendezvousRing;
use ringlab_slots::{self as slots, SlotRing};
use ringlab_vnode::{self as vnode, VnodeRing};

use super::entry::Entry;
use crate::{
    algorithm::{Algorithm, Description, Paper},
    any_ring::Wrap,
    setting::Setting,
    theory,
};

const HASH: Setting = Setting::KEY_HASH;
const VNODES: Setting = Setting::vnodes(vnode::DEFAULT_VNODES);
const MAGLEV_TABLE_SIZE: Setting =
    Setting::table_size(maglev::DEFAULT_TABLE_SIZE, maglev::round_up_table_size);
const SLOT_TABLE_SIZE: Setting =
    Setting::table_size(slots::DEFAULT_TABLE_SIZE, slots::round_up_table_size);
const CAPACITY: Setting =
    Setting::number(Setting::CAPACITY, "slot", jump::DEFAULT_CAPACITY, |capacity| {
        capacity.clamp(1, jump::MAX_CAPACITY)
    });
const PROBES: Setting =
    Setting::number(Setting::PROBES, "probe", multiprobe::DEFAULT_PROBES, |probes| {
        probes.clamp(1, multiprobe::MAX_PROBES)
    });

pub(crate) const fn list_entries<W: Wrap, H: KeyHasher + Debug + 'static>()
-> &'static [Entry<W::Output, H>] {
    const {
        &[
            Entry {
                algorithm: Algorithm {
                    settings: &[VNODES, HASH],
                    description: Some(Description {
                        mechanism: "Each node has many points on a circle, and a key belongs to \
                            the next point after its hash.",
                        use_case: "Choose it for weights and replicas with fast lookups in a large \
                            cluster.",
                        weakness: "Its balance depends on the number of virtual nodes, which cost \
                            memory and build time.",
                        paper: Some(Paper {
                            title: "Consistent Hashing and Random Trees",
                            authors: "Karger et al.",
                            year: 1997,
                            url: "https://doi.org/10.1145/258533.258660",
                        }),
                    }),
                    theory: Some(theory::hash_ring_std_dev),
                    ..Algorithm::new(
                        "vnode",
                        "hash ring with virtual nodes",
                        "ringlab-vnode",
                        "VnodeRing",
                    )
                },
                build: |values, hasher| {
                    VnodeRing::with_vnodes_and_hasher(values.value(Setting::VNODES), hasher)
                        .map(W::wrap)
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "A generator seeded with the key jumps forward through bucket \
                            numbers, and the last one below the node count wins.",
                        use_case: "Choose it for numbered shards that must agree with other \
                            implementations of the paper.",
                        weakness: "Only the last node can be removed with minimal remapping, and \
                            there are no weights or replicas.",
                        paper: Some(Paper {
                            title: "A Fast, Minimal Memory, Consistent Hash Algorithm",
                            authors: "Lamping and Veach",
                            year: 2014,
                            url: "https://arxiv.org/abs/1406.2294",
                        }),
                    }),
                    ..Algorithm::new("jump", "jump consistent hash", "ringlab-jump", "JumpRing")
                },
                build: |_, hasher| Ok(W::wrap(JumpRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "Every node gets a score from its name and the key, and the \
                            best score wins.",
                        use_case: "Choose it for even load with weights and replicas, when clients \
                            share only the set of nodes.",
                        weakness: "Lookup time is proportional to the node count.",
                        paper: Some(Paper {
                            title: "Using Name-Based Mappings to Increase Hit Rates",
                            authors: "Thaler and Ravishankar",
                            year: 1998,
                            url: "https://doi.org/10.1109/90.663936",
                        }),
                    }),
                    ..Algorithm::new(
                        "rendezvous",
                        "rendezvous hashing (HRW)",
                        "ringlab-rendezvous",
                        "RendezvousRing",
                    )
                },
                build: |_, hasher| Ok(W::wrap(RendezvousRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "The owner's index is the key's hash modulo the node count.",
                        use_case: "Choose it only if the node count never changes.",
                        weakness: "Adding or removing a node remaps most keys.",
                        paper: None,
                    }),
                    ..Algorithm::new("modulo", "modulo hashing", "ringlab-modulo", "ModuloRing")
                },
                build: |_, hasher| Ok(W::wrap(ModuloRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "It finds a key's last jump directly, by searching power-of-two \
                            ranges of buckets from the highest down.",
                        use_case: "Choose it for numbered shards with constant-time lookups, or to \
                            agree with hash4j.",
                        weakness: "Only the last node can be removed with minimal remapping, and \
                            there are no weights or replicas.",
                        paper: Some(Paper {
                            title: "JumpBackHash: Say Goodbye to the Modulo Operation to \
                                Distribute Keys Uniformly to Buckets",
                            authors: "Ertl",
                            year: 2024,
                            url: "https://arxiv.org/abs/2403.18682",
                        }),
                    }),
                    ..Algorithm::new("jumpback", "JumpBackHash", "ringlab-jump", "JumpBackRing")
                },
                build: |_, hasher| Ok(W::wrap(JumpBackRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[MAGLEV_TABLE_SIZE, HASH],
                    description: Some(Description {
                        mechanism: "Nodes take turns to claim the entries of a lookup table, each \
                            in its own order.",
                        use_case: "Choose it for a load balancer that needs even load from one \
                            table read.",
                        weakness: "A membership change rebuilds the table and remaps a few keys \
                            between unchanged nodes.",
                        paper: Some(Paper {
                            title: "Maglev: A Fast and Reliable Software Network Load Balancer",
                            authors: "Eisenbud et al.",
                            year: 2016,
                            url: "https://www.usenix.org/conference/nsdi16/technical-sessions/presentation/eisenbud",
                        }),
                    }),
                    caveat: Some(
                        "Resizing its table remaps most keys, so size it for the largest cluster you expect.",
                    ),
                    theory: Some(theory::maglev_std_dev),
                    ..Algorithm::new("maglev", "Maglev hashing", "ringlab-maglev", "MaglevRing")
                },
                build: |values, hasher| match values.chosen(Setting::TABLE_SIZE) {
                    Some(size) => MaglevRing::with_table_size_and_hasher(size, hasher).map(W::wrap),
                    None => Ok(W::wrap(MaglevRing::with_hasher(hasher))),
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "JumpBackHash picks a slot, and a key whose slot was removed is \
                            rehashed among the slots that remained.",
                        use_case: "Choose it for even load and arbitrary removal in constant time, \
                            when one coordinator orders all changes.",
                        weakness: "Placement depends on the order of removals, and there are no \
                            weights or replicas.",
                        paper: Some(Paper {
                            title: "MementoHash: A Stateful, Minimal Memory, Best Performing \
                                Consistent Hash Algorithm",
                            authors: "Coluzzi et al.",
                            year: 2023,
                            url: "https://arxiv.org/abs/2306.09783",
                        }),
                    }),
                    caveat: Some("Every client must apply the same removals in the same order."),
                    ..Algorithm::new("memento", "MementoHash", "ringlab-jump", "MementoRing")
                },
                build: |_, hasher| Ok(W::wrap_history_ring(MementoRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[PROBES, HASH],
                    description: Some(Description {
                        mechanism: "Each node has one point on a circle, and of a key's several \
                            probes the nearest to a point wins.",
                        use_case: "Choose it for a very large cluster with little memory, when \
                            only the maximum load matters.",
                        weakness: "Some nodes get almost no keys, and a lookup costs one search \
                            per probe.",
                        paper: Some(Paper {
                            title: "Multi-probe consistent hashing",
                            authors: "Appleton and O'Reilly",
                            year: 2015,
                            url: "https://arxiv.org/abs/1505.00062",
                        }),
                    }),
                    caveat: Some("It bounds only the maximum load; some nodes get almost no keys."),
                    ..Algorithm::new(
                        "multiprobe",
                        "multi-probe hashing",
                        "ringlab-multiprobe",
                        "MultiProbeRing",
                    )
                },
                build: |values, hasher| {
                    let probes = values.value(Setting::PROBES);
                    MultiProbeRing::with_probes_and_hasher(probes, hasher).map(W::wrap)
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[SLOT_TABLE_SIZE, HASH],
                    is_own_design: true,
                    description: Some(Description {
                        mechanism: "A lookup table stores the result of rendezvous hashing for \
                            each of a fixed number of slots.",
                        use_case: "Choose it for weights and minimal remapping from one table \
                            read.",
                        weakness: "A membership change rebuilds the table, and replicas take time \
                            proportional to the node count.",
                        paper: None,
                    }),
                    caveat: Some(
                        "It is ringlab's own design. Resizing its table remaps most keys, so size \
                         it for the largest cluster you expect.",
                    ),
                    theory: Some(theory::slot_table_std_dev),
                    ..Algorithm::new("slots", "slot table", "ringlab-slots", "SlotRing")
                },
                build: |values, hasher| match values.chosen(Setting::TABLE_SIZE) {
                    Some(size) => SlotRing::with_table_size_and_hasher(size, hasher).map(W::wrap),
                    None => Ok(W::wrap(SlotRing::with_hasher(hasher))),
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "It picks a bucket below the next power of two, and retries if \
                            that is not below the node count.",
                        use_case: "Choose it for numbered shards with constant-time lookups, or to \
                            agree with the fliphash crate.",
                        weakness: "Only the last node can be removed with minimal remapping, and \
                            there are no weights or replicas.",
                        paper: Some(Paper {
                            title: "FlipHash: A Constant-Time Consistent Range-Hashing Algorithm",
                            authors: "Masson and Lee",
                            year: 2024,
                            url: "https://arxiv.org/abs/2402.17549",
                        }),
                    }),
                    ..Algorithm::new("flip", "FlipHash", "ringlab-jump", "FlipRing")
                },
                build: |_, hasher| Ok(W::wrap(FlipRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[CAPACITY, HASH],
                    description: Some(Description {
                        mechanism: "A key hashes to one of a fixed number of slots, and is rehashed \
                            among fewer slots until it reaches an occupied one.",
                        use_case: "Choose it for even load and arbitrary removal, when one \
                            coordinator orders all changes and the maximum size is known.",
                        weakness: "Its capacity is fixed, placement depends on the order of \
                            removals, and there are no weights or replicas.",
                        paper: Some(Paper {
                            title: "AnchorHash: A Scalable Consistent Hash",
                            authors: "Mendelson et al.",
                            year: 2018,
                            url: "https://arxiv.org/abs/1812.09674",
                        }),
                    }),
                    caveat: Some(
                        "Every client must apply the same removals in the same order, and \
                            changing its capacity remaps most keys.",
                    ),
                    ..Algorithm::new("anchor", "AnchorHash", "ringlab-jump", "AnchorRing")
                },
                build: |values, hasher| {
                    AnchorRing::with_capacity_and_hasher(values.value(Setting::CAPACITY), hasher)
                        .map(W::wrap_history_ring)
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[CAPACITY, HASH],
                    description: Some(Description {
                        mechanism: "A key probes a fixed number of slots at random until it finds \
                            an occupied one.",
                        use_case: "Choose it for even load and arbitrary removal in a cluster that \
                            stays near a known maximum size.",
                        weakness: "Lookup time is proportional to capacity per node, and there are \
                            no weights or replicas.",
                        paper: Some(Paper {
                            title: "DxHash: A Scalable Consistent Hashing Based on the \
                                Pseudo-Random Sequence",
                            authors: "Dong and Wang",
                            year: 2021,
                            url: "https://arxiv.org/abs/2107.07930",
                        }),
                    }),
                    caveat: Some(
                        "Every client must know each node's slot, and changing its capacity \
                            remaps most keys.",
                    ),
                    ..Algorithm::new("dx", "DxHash", "ringlab-jump", "DxRing")
                },
                build: |values, hasher| {
                    DxRing::with_capacity_and_hasher(values.value(Setting::CAPACITY), hasher)
                        .map(W::wrap_history_ring)
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    description: Some(Description {
                        mechanism: "Each key has a random order of the slots, computed on demand \
                            from one FlipHash sequence per replica.",
                        use_case: "Choose it for evenly spread replicas in constant time, when one \
                            coordinator assigns slots.",
                        weakness: "Clients must share each node's slot, lookups slow down when \
                            most slots are vacant, and there are no weights.",
                        paper: None,
                    }),
                    caveat: Some(
                        "Every client must know each node's slot; a node list is not enough.",
                    ),
                    ..Algorithm::new(
                        "choose-k",
                        "consistent choose-k",
                        "ringlab-jump",
                        "ChooseKRing",
                    )
                },
                build: |_, hasher| Ok(W::wrap_history_ring(ChooseKRing::with_hasher(hasher))),
            },
            Entry {
                algorithm: Algorithm {
                    settings: &[HASH],
                    is_preset: true,
                    ..Algorithm::new(
                        "vnode-1",
                        "hash ring without virtual nodes",
                        "ringlab-vnode",
                        "VnodeRing",
                    )
                },
                build: |_, hasher| VnodeRing::with_vnodes_and_hasher(1, hasher).map(W::wrap),
            },
        ]
    }
}
