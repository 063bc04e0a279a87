//! Other programs' placements. Each has its own key hash, so none takes a hasher.

use ringlab_compat as compat;

use super::entry::Entry;
use crate::{
    algorithm::Algorithm,
    any_ring::Wrap,
    proxy_settings::{
        ENVOY_MAGLEV, ENVOY_RING, HAPROXY_CONSISTENT, HAPROXY_MAP, to_checked_envoy, to_haproxy,
    },
    setting::Setting,
    theory,
};

pub(crate) const fn list_entries<W: Wrap>() -> &'static [Entry<W::Output>] {
    const {
        &[
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("the tutorial's FNV variant"),
                    settings: const { &[Setting::vnodes(compat::JavaFnv::DEFAULT_VNODES)] },
                    ..describe(
                        "java-fnv-ring",
                        "Java tutorial ring",
                        "a Java tutorial",
                        "JavaFnvRing",
                    )
                },
                build: |values, ()| {
                    compat::JavaFnv::ring(values.value(Setting::VNODES)).map(W::wrap)
                },
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("CRC-32"),
                    settings: const { &[Setting::vnodes(compat::GoCrc32::DEFAULT_VNODES)] },
                    ..describe("go-crc32-ring", "Go tutorial ring", "a Go tutorial", "GoCrc32Ring")
                },
                build: |values, ()| {
                    compat::GoCrc32::ring(values.value(Setting::VNODES)).map(W::wrap)
                },
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("CRC-32"),
                    ..describe(
                        "nginx-consistent",
                        "nginx consistent hash",
                        "nginx",
                        "NginxConsistentRing",
                    )
                },
                build: |_, ()| Ok(W::wrap(compat::NginxConsistentRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("CRC-32"),
                    ..describe("nginx-plain", "nginx plain hash", "nginx", "NginxPlainRing")
                },
                build: |_, ()| Ok(W::wrap(compat::NginxPlainRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("MD5"),
                    ..describe(
                        "libmemcached-ketama",
                        "libmemcached ketama",
                        "libmemcached",
                        "LibmemcachedRing",
                    )
                },
                build: |_, ()| Ok(W::wrap(compat::LibmemcachedRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("MD5"),
                    ..describe(
                        "twemproxy-md5",
                        "twemproxy ketama (md5)",
                        "twemproxy",
                        "TwemproxyRing",
                    )
                },
                build: |_, ()| Ok(W::wrap(compat::TwemproxyRing::new(compat::Twemproxy::md5()))),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("twemproxy's fnv1a_64"),
                    ..describe(
                        "twemproxy-fnv1a64",
                        "twemproxy ketama (fnv1a_64)",
                        "twemproxy",
                        "TwemproxyRing",
                    )
                },
                build: |_, ()| Ok(W::wrap(compat::TwemproxyRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("MurmurHash2"),
                    ..describe("kafka-murmur2", "Kafka Java partitioner", "Kafka", "KafkaRing")
                },
                build: |_, ()| Ok(W::wrap(compat::KafkaRing::with_hasher(compat::Murmur2))),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("CRC-32"),
                    ..describe("kafka-crc32", "librdkafka partitioner", "Kafka", "KafkaCrc32Ring")
                },
                build: |_, ()| Ok(W::wrap(compat::KafkaCrc32Ring::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("nginx's ip_hash"),
                    ..describe("nginx-ip-hash", "nginx ip_hash", "nginx", "NginxIpHashRing")
                },
                build: |_, ()| Ok(W::wrap(compat::NginxIpHashRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("MD5"),
                    ..describe(
                        "twemproxy-modula-md5",
                        "twemproxy modula (md5)",
                        "twemproxy",
                        "TwemproxyModulaRing",
                    )
                },
                build: |_, ()| {
                    Ok(W::wrap(compat::TwemproxyModulaRing::new(compat::Twemproxy::md5())))
                },
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("twemproxy's fnv1a_64"),
                    ..describe(
                        "twemproxy-modula-fnv1a64",
                        "twemproxy modula (fnv1a_64)",
                        "twemproxy",
                        "TwemproxyModulaRing",
                    )
                },
                build: |_, ()| Ok(W::wrap(compat::TwemproxyModulaRing::default())),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("XXH64"),
                    settings: ENVOY_RING,
                    ..describe("envoy-ring", "Envoy ring hash", "Envoy", "EnvoyRing")
                },
                build: |values, ()| Ok(W::wrap(compat::EnvoyRing::new(to_checked_envoy(values)?))),
            },
            Entry {
                algorithm: Algorithm {
                    fixed_hash: Some("XXH64"),
                    settings: ENVOY_MAGLEV,
                    theory: Some(theory::maglev_std_dev),
                    ..describe("envoy-maglev", "Envoy Maglev", "Envoy", "EnvoyMaglevRing")
                },
                build: |values, ()| {
                    Ok(W::wrap(compat::EnvoyMaglevRing::new(to_checked_envoy(values)?)))
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: HAPROXY_CONSISTENT,
                    ..describe(
                        "haproxy-consistent",
                        "HAProxy consistent hash",
                        "HAProxy",
                        "HaproxyConsistentRing",
                    )
                },
                build: |values, ()| {
                    Ok(W::wrap(compat::HaproxyConsistentRing::new(to_haproxy(values))))
                },
            },
            Entry {
                algorithm: Algorithm {
                    settings: HAPROXY_MAP,
                    ..describe("haproxy-map", "HAProxy map-based hash", "HAProxy", "HaproxyMapRing")
                },
                build: |values, ()| Ok(W::wrap(compat::HaproxyMapRing::new(to_haproxy(values)))),
            },
        ]
    }
}

const fn describe(
    name: &'static str,
    title: &'static str,
    program: &'static str,
    ring_type: &'static str,
) -> Algorithm {
    Algorithm { program: Some(program), ..Algorithm::new(name, title, "ringlab-compat", ring_type) }
}
