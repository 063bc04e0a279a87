/// The format of a node file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[expect(missing_docs, reason = "clap would print a line of help for each variant")]
pub enum Format {
    Envoy,
    Haproxy,
    Nginx,
    Twemproxy,
    #[cfg_attr(feature = "clap", value(aliases = ["csv", "json", "table"]))]
    List,
}
