//! Reads a cluster's load balancer, and rejects one whose placement cannot be reproduced.

use anyhow::{Result, bail};
use ringlab_catalog::{Setting, Spec};
use ringlab_compat::Envoy;

use super::{
    cluster::{MAGLEV, RING},
    field::Field,
};
use crate::text::line_error;

const LB_POLICIES: [&str; 8] = [
    "ROUND_ROBIN",
    "LEAST_REQUEST",
    "RING_HASH",
    "RANDOM",
    "ORIGINAL_DST_LB",
    "MAGLEV",
    "CLUSTER_PROVIDED",
    "LOAD_BALANCING_POLICY_CONFIG",
];

const SHARED_FIELDS: &str = "@type consistent_hashing_lb_config locality_weighted_lb_config";
const RING_FIELDS: &str = "minimum_ring_size maximum_ring_size hash_function use_hostname_for_hashing hash_balance_factor";

/// A cluster's `RING_HASH` or `MAGLEV`.
#[derive(Clone, Copy)]
pub(super) struct Balancer<'a> {
    cluster: Field<'a>,
    algorithm: &'static str,
    /// Whether it is a `load_balancing_policy`, which overrides `lb_policy` and its blocks.
    is_typed: bool,
    /// The message with its sizes.
    sizes: Option<Field<'a>>,
    /// The message with the settings that both algorithms have.
    common: Option<Field<'a>>,
}

impl<'a> Balancer<'a> {
    /// Rejects a cluster that does not hash.
    pub(super) fn parse(cluster: Field<'a>) -> Result<Self> {
        const UNHASHED: &str = "neither RING_HASH nor MAGLEV, so no key has an owner";
        if let Some(policy) = cluster.get("load_balancing_policy") {
            let first = policy.list("policies").next();
            let typed =
                first.and_then(|first| first.find(&["typed_extension_config", "typed_config"]));
            let algorithm = match typed {
                Some(typed) if typed.has_type("ring_hash.v3.RingHash") => RING,
                Some(typed) if typed.has_type("maglev.v3.Maglev") => MAGLEV,
                _ => bail!(policy.error(&format!("starts with {UNHASHED}"))),
            };
            return Ok(Self { cluster, algorithm, is_typed: true, sizes: typed, common: typed });
        }
        let Some(policy) = cluster.get("lb_policy") else {
            let cause =
                "this cluster has no `lb_policy`, so it uses round robin and no key has an owner";
            bail!(line_error(cluster.line, cause));
        };
        let (algorithm, block) = match policy.parse_enum(&LB_POLICIES)? {
            "RING_HASH" => (RING, "ring_hash_lb_config"),
            "MAGLEV" => (MAGLEV, "maglev_lb_config"),
            other => bail!(policy.error(&format!("is {other}: {UNHASHED}"))),
        };
        let (sizes, common) = (cluster.get(block), cluster.get("common_lb_config"));
        Ok(Self { cluster, algorithm, is_typed: false, sizes, common })
    }

    pub(super) fn parse_spec(self) -> Result<Spec> {
        let mut spec: Spec = self.algorithm.parse()?;
        let Some(sizes) = self.sizes else { return Ok(spec) };
        let (fields, max) = match self.algorithm {
            RING => (RING_FIELDS, Envoy::MAX_RING_SIZE),
            _ => ("table_size", Envoy::MAX_TABLE_SIZE),
        };
        sizes.ensure_known_fields(&format!("{fields} {SHARED_FIELDS}"))?;
        for setting in spec.algo().settings.iter().filter(|setting| setting.is_number()) {
            if let Some(size) = sizes.get(&setting.name.replace('-', "_")) {
                let sized = spec.with(setting.name, size.parse_number(1, max)?);
                spec = sized.map_err(|cause| line_error(size.line, cause))?;
            }
        }
        if spec.value(Setting::MINIMUM_RING_SIZE) > spec.value(Setting::MAXIMUM_RING_SIZE) {
            bail!(sizes.error("has a maximum_ring_size below the minimum; raise it"));
        }
        if let Some(function) = sizes.get("hash_function") {
            let names = ["DEFAULT_HASH", "XX_HASH", "MURMUR_HASH_2"];
            let name = function.parse_enum(&names[usize::from(!self.is_typed)..])?;
            spec = spec.with(Setting::FUNCTION, name.replace("DEFAULT", "XX"))?;
        }
        Ok(spec.shortest())
    }

    /// A field of `consistent_hashing_lb_config`. An older typed ring has these as its own.
    pub(super) fn find_hashing_field(self, name: &str) -> Option<Field<'a>> {
        let common = self.common?;
        match common.get("consistent_hashing_lb_config") {
            Some(hashing) => hashing.get(name),
            None => common.get(name).filter(|_| self.is_typed),
        }
    }

    pub(super) fn uses_hostnames(self) -> Result<bool> {
        self.find_hashing_field("use_hostname_for_hashing").map_or(Ok(false), Field::parse_bool)
    }

    pub(super) fn find_locality_weighting(self) -> Option<Field<'a>> {
        self.common?.get("locality_weighted_lb_config")
    }

    /// Formats the fields of a typed policy that apply to either algorithm.
    pub(super) fn format_shared_fields(self) -> Vec<String> {
        let names = ["use_hostname_for_hashing", "hash_balance_factor", "hash_policy"];
        let hashing = names.into_iter().filter_map(|name| self.find_hashing_field(name));
        let hashing = hashing.map(Field::format_entry).collect::<Vec<_>>().join(", ");
        let hashing =
            (!hashing.is_empty()).then(|| format!("consistent_hashing_lb_config: {{{hashing}}}"));
        hashing.into_iter().chain(self.find_locality_weighting().map(Field::format_entry)).collect()
    }

    pub(super) fn ensure_no_subsets(self) -> Result<()> {
        let subsets = self.cluster.get("lb_subset_config");
        if let Some(subsets) = subsets.filter(|subsets| subsets.fields().next().is_some()) {
            bail!(subsets.error("gives each subset its own ring or table; list one subset's hosts without it, in a copy"));
        }
        Ok(())
    }
}
