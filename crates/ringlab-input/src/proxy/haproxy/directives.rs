//! The directives in effect in a section, and the settings that they determine.

use anyhow::{Context, Result, bail, ensure};
use ringlab_catalog::{Setting, Spec};

use super::{
    algorithm::{CONSISTENT, MAP},
    balance::Balance,
    syntax::{Line, Section},
};
use crate::text::{line_error, quote_excerpt};

const DEFAULT_RETRIES: i64 = 3;

/// The lines that a section inherits from `defaults`, oldest first, and then its own.
pub(super) struct Directives<'s, 'a> {
    pub(super) lines: Vec<&'s Line<'a>>,
    pub(super) inherited_count: usize,
}

impl<'s, 'a> Directives<'s, 'a> {
    pub(super) fn new(sections: &'s [Section<'a>], section: &'s Section<'a>) -> Result<Self> {
        let find_parent = |section: &&Section| Some(&sections[section.parent?]);
        let chain: Vec<_> = std::iter::successors(Some(section), find_parent).collect();
        chain.iter().try_for_each(|section| section.heading.ensure_unconditional())?;
        let lines: Vec<_> = chain.iter().rev().flat_map(|section| &section.lines).collect();
        Ok(Self { inherited_count: lines.len() - section.lines.len(), lines })
    }

    /// Returns the last line that starts with the words of `directive`, unless `no` negates it.
    fn find_line(&self, directive: &str) -> Result<Option<&'s Line<'a>>> {
        let prefix: Vec<&str> = directive.split(' ').collect();
        let mut found = None;
        for &line in &self.lines {
            let texts = line.texts();
            if texts.strip_prefix(&["no"]).unwrap_or(&texts).starts_with(&prefix) {
                line.ensure_unconditional()?;
                found = Some(line);
            }
        }
        Ok(found.filter(|line| line.keyword() != "no"))
    }

    /// Returns the line number and the arguments of the last `directive`.
    fn find_arguments(&self, directive: &str) -> Result<Option<(usize, Vec<&'s str>)>> {
        let Some(line) = self.find_line(directive)? else { return Ok(None) };
        line.words.iter().try_for_each(|word| line.ensure_literal(word))?;
        Ok(Some((line.number, line.texts()[directive.split(' ').count()..].to_vec())))
    }

    /// Returns the line number of `directive`, unless its argument is `neutral_value`.
    pub(super) fn find_enabled(
        &self,
        directive: &str,
        neutral_value: &str,
    ) -> Result<Option<usize>> {
        let found = self.find_arguments(directive)?;
        Ok(found.filter(|(_, arguments)| *arguments != [neutral_value]).map(|(line, _)| line))
    }

    pub(super) fn uses_all_backups(&self) -> Result<bool> {
        Ok(self.find_line("option allbackups")?.is_some())
    }

    /// Whether the mode is `http`. The default is `tcp`.
    pub(super) fn is_http(&self) -> Result<bool> {
        Ok(self.find_arguments("mode")?.is_some_and(|(_, mode)| mode == ["http"]))
    }

    /// Whether some retry is redispatched. A positive interval N selects every Nth retry, and a
    /// negative one counts from the last.
    pub(super) fn redispatches(&self) -> Result<bool> {
        let parse_argument = |line: &Line, index: usize| line.words.get(index)?.text.parse().ok();
        let Some(option) = self.find_line("option redispatch")? else { return Ok(false) };
        let interval: i64 = parse_argument(option, 2).unwrap_or(-1);
        let retries = self.find_line("retries")?.and_then(|line| parse_argument(line, 1));
        let retries = retries.unwrap_or(DEFAULT_RETRIES);
        Ok(retries > 0 && interval != 0 && interval <= retries)
    }

    /// `heading_line` is the line on which the backend starts.
    pub(super) fn parse_balance(&self, heading_line: usize) -> Result<Balance> {
        let cause = "this backend has no `balance` that hashes, so no key has an owner";
        let (line, arguments) =
            self.find_arguments("balance")?.with_context(|| line_error(heading_line, cause))?;
        let balance = Balance::parse(&arguments).map_err(|cause| line_error(line, cause))?;
        let cause = "without `mode http`, this `balance` finds no key and HAProxy uses round robin; \
                     add `mode http`, or include the `defaults` section that sets it";
        ensure!(!balance.needs_http() || self.is_http()?, line_error(line, cause));
        Ok(balance)
    }

    /// Returns the algorithm that `hash-type` selects, without its version's `id-scheme`.
    pub(super) fn parse_hash_type(&self, balance: &Balance) -> Result<Spec> {
        let (line, arguments) = self.find_arguments("hash-type")?.unwrap_or((0, vec!["map-based"]));
        let (hash_type, function, avalanche) = match arguments[..] {
            [hash_type] => (hash_type, "sdbm", hash_type == "consistent"),
            [hash_type, function] => (hash_type, function, false),
            [hash_type, function, "avalanche"] => (hash_type, function, true),
            _ => ("", "", false),
        };
        let algorithm = match (hash_type, function) {
            ("consistent", "sdbm" | "djb2" | "wt6" | "crc32") => CONSISTENT,
            ("map-based", "sdbm" | "djb2" | "wt6" | "crc32") => MAP,
            _ => bail!(line_error(
                line,
                format!(
                    "`hash-type` is reproduced as `consistent` or `map-based`, then sdbm, djb2, wt6 \
                     or crc32, then `avalanche`; this one is {}",
                    quote_excerpt(&arguments.join(" "))
                )
            )),
        };
        let function = if *balance == Balance::Source { "source" } else { function };
        let spec = algorithm.parse::<Spec>()?.with(Setting::FUNCTION, function)?;
        Ok(spec.with(Setting::AVALANCHE, if avalanche { "on" } else { "off" })?.shortest())
    }

    /// Rejects the directives that send some requests to another server than the hash selects.
    pub(super) fn ensure_hash_decides(&self) -> Result<()> {
        const REMEDY: &str = "remove it in a copy to see where the hash alone sends keys";
        const STATE_FILE: &str = "load-server-state-from-file";
        if let Some(line) = self.find_enabled(STATE_FILE, "none")? {
            let effect = "takes weights and states from outside the file";
            bail!(line_error(line, format!("`{STATE_FILE}` {effect}; {REMEDY}")));
        }
        let overrides = ["use-server", "cookie", "stick on", "stick match", "persist", "dispatch"];
        for name in overrides.into_iter().chain(["transparent", "option transparent"]) {
            if let Some(line) = self.find_line(name)? {
                bail!(line_error(line.number, format!("`{name}` overrides the hash; {REMEDY}")));
            }
        }
        Ok(())
    }
}
