//! Every ring in the workspace, tested for the properties that it declares.

use ringlab_catalog::{Algo, Algorithm};
use ringlab_compat as compat;
use ringlab_rendezvous::RendezvousRing;
use ringlab_zones::Zoned;

ringlab_core::conformance! {
    vnode: ringlab_vnode::VnodeRing::with_hasher,
    jump: ringlab_jump::JumpRing::with_hasher,
    rendezvous: RendezvousRing::with_hasher,
    modulo: ringlab_modulo::ModuloRing::with_hasher,
    jumpback: ringlab_jump::JumpBackRing::with_hasher,
    maglev: ringlab_maglev::MaglevRing::with_hasher,
    memento: ringlab_jump::MementoRing::with_hasher,
    multiprobe: ringlab_multiprobe::MultiProbeRing::with_hasher,
    slots: ringlab_slots::SlotRing::with_hasher,
    flip: ringlab_jump::FlipRing::with_hasher,
    anchor: ringlab_jump::AnchorRing::with_hasher,
    dx: ringlab_jump::DxRing::with_hasher,
    choose_k: ringlab_jump::ChooseKRing::with_hasher,
    java_fnv_ring: |_| compat::JavaFnvRing::default(),
    go_crc32_ring: |_| compat::GoCrc32Ring::default(),
    nginx_consistent: |_| compat::NginxConsistentRing::default(),
    nginx_plain: |_| compat::NginxPlainRing::default(),
    libmemcached_ketama: |_| compat::LibmemcachedRing::default(),
    twemproxy_md5: |_| compat::TwemproxyRing::new(compat::Twemproxy::md5()),
    twemproxy_fnv1a64: |_| compat::TwemproxyRing::default(),
    kafka_murmur2: |_| compat::KafkaRing::default(),
    zoned_vnode: |hasher| Zoned::new(ringlab_vnode::VnodeRing::with_hasher(hasher)).unwrap(),
    zoned_rendezvous: |hasher| Zoned::new(RendezvousRing::with_hasher(hasher)).unwrap(),
    zoned_slots: |hasher| Zoned::new(ringlab_slots::SlotRing::with_hasher(hasher)).unwrap(),
    zoned_choose_k: |hasher| Zoned::new(ringlab_jump::ChooseKRing::with_hasher(hasher)).unwrap(),
    kafka_crc32: |_| compat::KafkaCrc32Ring::default(),
    nginx_ip_hash: |_| compat::NginxIpHashRing::default(),
    twemproxy_modula_md5: |_| compat::TwemproxyModulaRing::new(compat::Twemproxy::md5()),
    twemproxy_modula_fnv1a64: |_| compat::TwemproxyModulaRing::default(),
    envoy_ring: |_| compat::EnvoyRing::default(),
    envoy_maglev: |_| compat::EnvoyMaglevRing::default(),
    haproxy_consistent: |_| compat::HaproxyConsistentRing::default(),
    haproxy_consistent_with_ids: |_| compat::HaproxyConsistentRing::new(backend_with_ids()),
    haproxy_map: |_| compat::HaproxyMapRing::default(),
}

/// An `id` for each of the names that the suite gives its nodes.
fn backend_with_ids() -> compat::Haproxy {
    let server = |i: u32| {
        (format!("mc-{i}"), compat::HaproxyServer { id: Some(i + 1), ..Default::default() })
    };
    compat::Haproxy {
        servers: std::sync::Arc::new((0..200).map(server).collect()),
        ..Default::default()
    }
}

#[test]
fn every_catalogue_entry_is_enrolled() {
    let is_enrolled = |algo: Algo| ENROLLED.contains(&&*algo.name.replace('-', "_"));
    for algo in Algorithm::all() {
        // A preset is another entry's ring at other settings.
        let mut same_ring = Algorithm::all().filter(|other| other.ring_type == algo.ring_type);
        let is_covered = is_enrolled(algo) || algo.is_preset && same_ring.any(is_enrolled);
        assert!(is_covered, "add a line for {algo} above");
    }
}
