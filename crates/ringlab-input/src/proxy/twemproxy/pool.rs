//! A pool's settings, options and failure behavior.

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use ringlab_catalog::{Algo, Spec};
use ringlab_compat::{Twemproxy, TwemproxyHash, TwemproxyModulaRing, TwemproxyRing};
use ringlab_core::Node;
use ringlab_measure::{KeyRule, TimedRing};

use crate::{
    integration::{ConfigChange, FailureResponse, Integration},
    proxy::note::Note,
};

pub(super) const DEFAULT_HASH: &str = "fnv1a_64";

/// Each `hash:` that is reproduced: its value, the suffix of its catalogue names, and its function.
const HASHES: [(&str, &str, TwemproxyHash); 2] =
    [(DEFAULT_HASH, "fnv1a64", TwemproxyHash::Fnv1a64), ("md5", "md5", TwemproxyHash::Md5)];

/// Returns the algorithm of a pool with these settings, if it is reproduced.
pub(super) fn find_spec(distribution: &str, hash: &str) -> Option<Spec> {
    let (_, suffix, _) = HASHES.iter().find(|entry| entry.0 == hash)?;
    match distribution {
        "ketama" => format!("twemproxy-{suffix}").parse().ok(),
        "modula" => format!("twemproxy-modula-{suffix}").parse().ok(),
        _ => None,
    }
}

/// A pool's settings, apart from its servers' names and weights.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    pub(super) settings: Twemproxy,
    /// The address of each alias.
    pub(super) addresses: Arc<HashMap<String, String>>,
    pub(super) auto_eject_hosts: bool,
}

impl Integration for Pool {
    fn program(&self) -> &'static str {
        "twemproxy"
    }

    fn hash_input(&self) -> Option<String> {
        let [open, close] = self.settings.hash_tag?.map(char::from);
        Some(format!("the part of a key between {open} and {close}"))
    }

    fn key_source(&self) -> Option<String> {
        None
    }

    fn key_rule(&self, algo: Algo) -> Option<KeyRule> {
        // Its own ring extracts the tag, after checking the length of the whole key.
        let settings = (algo.program != Some(self.program())).then(|| self.settings.clone())?;
        Some(KeyRule::new(self.hash_input()?, move |key| {
            Some(Cow::Borrowed(settings.tagged(key).unwrap_or(key)))
        }))
    }

    fn identity(&self, name: &str) -> Option<String> {
        self.addresses.get(name).cloned()
    }

    fn create_ring(&self, spec: &Spec) -> Option<Box<dyn TimedRing>> {
        let name = spec.algo().name;
        let &(.., hash) = HASHES.iter().find(|entry| name.ends_with(entry.1))?;
        let settings = Twemproxy { hash, ..self.settings.clone() };
        Some(match name.contains("modula") {
            true => Box::new(TwemproxyModulaRing::new(settings)),
            false => Box::new(TwemproxyRing::new(settings)),
        })
    }

    fn hash_variant(&self) -> String {
        format!("{:?}", (self.settings.hash_tag, self.settings.redis))
    }

    fn no_owner_reason(&self) -> &'static str {
        "twemproxy rejects a memcached key that is empty or over 250 bytes"
    }

    fn respond_to_failure(&self, _: &Spec, _: &[Node], failed: &[usize]) -> FailureResponse {
        if self.auto_eject_hosts {
            return FailureResponse::reroute_all(failed, None);
        }
        FailureResponse::reroute_none(Note::EjectionDisabled {
            setting: "`auto_eject_hosts: true`",
        })
    }

    fn list_changes(&self, spec: &Spec, nodes: &[Node]) -> Option<Vec<ConfigChange>> {
        let create_change = |(hash, ..): (&str, _, _)| {
            Some(ConfigChange {
                title: format!("ketama with `hash: {hash}`"),
                lines: vec!["distribution: ketama".into(), format!("hash: {hash}")],
                spec: find_spec("ketama", hash).filter(|other| other.algo() != spec.algo())?,
                integration: Arc::new(self.clone()),
                nodes: nodes.to_vec(),
            })
        };
        Some(HASHES.into_iter().filter_map(create_change).collect())
    }
}
