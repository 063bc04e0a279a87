//! Envoy as an [`Integration`].

use std::borrow::Cow;

use ringlab_catalog::{Algo, Spec};
use ringlab_compat::{EnvoyMaglevRing, EnvoyRing};
use ringlab_core::Node;
use ringlab_measure::{KeyRule, TimedRing};

use super::{
    changes,
    cluster::{EnvoyCluster, FailureDetection, RING},
    key::Key,
};
use crate::{
    integration::{ConfigChange, FailureResponse, Integration, TunableSetting},
    proxy::{note::Note, request},
};

impl EnvoyCluster {
    /// Returns what its routes hash, if they all agree.
    fn find_only_key(&self) -> Option<&Key> {
        self.keys.first().filter(|_| self.keys.len() == 1)
    }
}

impl Integration for EnvoyCluster {
    fn program(&self) -> &'static str {
        "Envoy"
    }

    fn hash_input(&self) -> Option<String> {
        let keys: Vec<String> = self.keys.iter().map(Key::to_string).collect();
        (!keys.is_empty()).then(|| keys.join(" or "))
    }

    fn key_source(&self) -> Option<String> {
        match self.find_only_key() {
            Some(Key::Header(name)) if name != ":path" => Some(request::describe_header(name)),
            Some(Key::Header(_) | Key::Parameter(_)) => Some(request::TARGET.into()),
            Some(Key::SourceIp) => Some(request::CLIENT_ADDRESS.into()),
            Some(Key::Redis | Key::RedisHashTag) => None,
            Some(Key::Cookie(_)) | None => self.hash_input(),
        }
    }

    /// Where routes differ, each key must be the value that is hashed.
    fn key_rule(&self, _: Algo) -> Option<KeyRule> {
        let rule = self.find_only_key()?.clone();
        Some(KeyRule::new(rule.to_string(), move |key| rule.extract(key).map(Cow::Borrowed)))
    }

    fn unknown_key_hash_reason(&self) -> Option<String> {
        let reason = "the file has no route to this cluster, so it does not show whether keys are \
                      hashed as for HTTP and TCP, as for `redis_proxy`, or not at all";
        self.lacks_route.then(|| reason.into())
    }

    fn create_ring(&self, spec: &Spec) -> Option<Box<dyn TimedRing>> {
        Some(match spec.algo().name {
            RING => Box::new(EnvoyRing::new(self.to_settings(spec))),
            _ => Box::new(EnvoyMaglevRing::new(self.to_settings(spec))),
        })
    }

    fn hash_variant(&self) -> String {
        format!("{:?}", self.settings.key_hash)
    }

    fn unsupported_reason(&self, _: &Spec) -> Option<String> {
        self.unsupported_reason.clone()
    }

    fn no_owner_reason(&self) -> &'static str {
        "Envoy picks a host at random for a request without the hashed cookie or parameter, and \
         answers 503 where a priority level has no usable host"
    }

    fn retains_down_nodes(&self) -> bool {
        true
    }

    fn serving_nodes(&self, nodes: &[Node]) -> Vec<Node> {
        let loads = self.settings.priority_loads(nodes);
        let serving = nodes.iter().zip(&loads).filter(|&(_, &load)| load > 0);
        let serving: Vec<Node> = serving.map(|(node, _)| node.clone()).collect();
        // A level without load can still decide whether the others are in panic mode.
        let has_same_loads =
            loads.iter().filter(|&&load| load > 0).eq(&self.settings.priority_loads(&serving));
        let has_same_panic = self.settings.panics(nodes) == self.settings.panics(&serving);
        if has_same_loads && has_same_panic { serving } else { nodes.to_vec() }
    }

    fn replacement_advice(&self) -> Option<&'static str> {
        Some(
            "Envoy places a host by its address unless it has a `hash_key`; a replacement with the \
             same `hash_key` inherits exactly the old host's keys.",
        )
    }

    fn bounded_load_lines(&self) -> Option<&'static str> {
        (!self.has_balance_factor).then_some(match self.typed_policy_lines {
            Some(_) => "consistent_hashing_lb_config: {hash_balance_factor: 125}",
            None => "common_lb_config: {consistent_hashing_lb_config: {hash_balance_factor: 125}}",
        })
    }

    fn respond_to_failure(&self, _: &Spec, nodes: &[Node], failed: &[usize]) -> FailureResponse {
        match self.failure_detection {
            FailureDetection::HealthChecks => FailureResponse::reroute_all(failed, None),
            FailureDetection::Unknown => {
                let note = Note::FailureDetectionAssumed { program: "Envoy or its control plane" };
                FailureResponse::reroute_all(failed, Some(note))
            }
            FailureDetection::Disabled => FailureResponse::reroute_none(Note::EjectionDisabled {
                setting: "`health_checks` or `outlier_detection`",
            }),
            FailureDetection::OutlierDetection { max_ejection_percent, always_eject_one_host } => {
                let percent = max_ejection_percent;
                let max_ejected =
                    (percent as usize * nodes.len() / 100).max(always_eject_one_host.into());
                let (ejected, others) = failed.split_at(max_ejected.min(failed.len()));
                let note = Note::EjectionLimit { percent, max_ejected };
                FailureResponse::reroute_all(ejected, (!others.is_empty()).then_some(note))
            }
        }
    }

    fn list_changes(&self, spec: &Spec, nodes: &[Node]) -> Option<Vec<ConfigChange>> {
        Some(changes::list_changes(self, spec, nodes))
    }

    fn tunable_setting(&self, spec: &Spec, nodes: &[Node]) -> Option<TunableSetting> {
        changes::create_tunable_setting(self, spec, nodes)
    }
}
