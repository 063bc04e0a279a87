//! `--algo` and `--current`: the algorithms that a command takes.

use std::{ffi::OsStr, marker::PhantomData, str::FromStr};

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use ringlab_catalog::{Algorithm, Error, Spec};

/// Parses algorithm specifications, and offers their names to shell completion. Use it with
/// `hide_possible_values`, since the list is too long for `--help`.
#[derive(Clone)]
pub(crate) struct AlgorithmParser<T>(PhantomData<T>);

impl<T> AlgorithmParser<T> {
    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: FromStr<Err = Error> + Clone + Send + Sync + 'static> TypedValueParser
    for AlgorithmParser<T>
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        text: &OsStr,
    ) -> Result<T, clap::Error> {
        StringValueParser::new()
            .try_map(|text| text.parse::<T>())
            .parse_ref(command, argument, text)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Algorithm::all().map(|algo| PossibleValue::new(algo.name))))
    }
}

/// Comma-separated algorithms, each with the text that named it. A comma before `setting=value`
/// continues the previous algorithm, as in `haproxy-map:function=djb2,avalanche=on,jump`.
#[derive(Clone)]
pub(crate) struct SpecList(pub(crate) Vec<(String, Spec)>);

impl FromStr for SpecList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts: Vec<&str> = text.split(',').collect();
        let is_setting = |part: &str| part.split(':').next().is_some_and(|head| head.contains('='));
        let texts = parts.chunk_by(|_, next| is_setting(next)).map(|parts| parts.join(","));
        texts.map(|text| text.parse().map(|spec| (text, spec))).collect::<Result<_, _>>().map(Self)
    }
}

impl SpecList {
    /// Returns the algorithms of every occurrence of `--algo`.
    pub(crate) fn flatten(lists: &[Self]) -> Vec<Spec> {
        lists.iter().flat_map(|list| &list.0).map(|(_, spec)| spec.clone()).collect()
    }
}

#[derive(clap::Args)]
pub(crate) struct CurrentArgs {
    /// The algorithm in use now, to learn whether to keep it; a configuration names its own
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    pub(crate) current: Option<Spec>,
}
