//! What happens to a request before its backend hashes it.

use super::{
    balance::Balance,
    directives::Directives,
    syntax::{Line, Section},
    version::Version,
};

/// Returns `backend` and the sections that may send requests to it, in file order.
pub(super) fn find_request_path<'s, 'a>(
    sections: &'s [Section<'a>],
    backend: &Section,
) -> Vec<&'s Section<'a>> {
    let routes_to_backend = |line: &Line| match line.texts()[..] {
        ["default_backend" | "use_backend", target, ..] => {
            target == backend.name || target.contains("%[")
        }
        _ => false,
    };
    // A `defaults` section precedes those that inherit its `default_backend`.
    let mut is_routed: Vec<bool> = Vec::new();
    for section in sections {
        let has_default = section.lines.iter().any(|line| line.keyword() == "default_backend");
        let inherits = !has_default && section.parent.is_some_and(|parent| is_routed[parent]);
        is_routed.push(inherits || section.lines.iter().any(routes_to_backend));
    }
    let is_on_path = |section: &Section, is_routed: bool| {
        is_routed || section.heading.number == backend.heading.number
    };
    let sections = sections.iter().zip(is_routed);
    sections
        .filter_map(|(section, routed)| is_on_path(section, routed).then_some(section))
        .collect()
}

/// Returns the `http-request` rules among `lines` that modify what `balance` hashes, in file order.
pub(super) fn find_rewrites(mut lines: Vec<&Line>, balance: &Balance) -> Vec<String> {
    lines.retain(|line| {
        line.keyword() == "http-request" && balance.is_modified_by(&line.texts()[1..])
    });
    lines.sort_by_key(|line| line.number);
    lines.dedup_by_key(|line| line.number);
    lines.into_iter().map(Line::written).collect()
}

/// Returns the line number of the first `bind` on `path` that accepts HTTP/2 or HTTP/3.
pub(super) fn find_http2_bind(
    sections: &[Section],
    path: &[&Section],
    version: Option<Version>,
) -> Option<usize> {
    path.iter().find_map(|section| {
        let is_tcp = || {
            let is_http = Directives::new(sections, section).and_then(|lines| lines.is_http());
            matches!(is_http, Ok(false))
        };
        let mut binds = section.lines.iter().filter(|line| line.keyword() == "bind");
        let bind = binds.find(|bind| accepts_http2(&bind.texts(), version))?;
        (!is_tcp()).then_some(bind.number)
    })
}

fn accepts_http2(words: &[&str], version: Option<Version>) -> bool {
    let find_value = |name: &str| words.array_windows().rfind(|[word, _]| *word == name);
    match find_value("proto").or(find_value("alpn")) {
        Some([_, protocols]) => protocols.split(',').any(|name| matches!(name, "h2" | "h3")),
        None => {
            let negotiates = words.contains(&"ssl") && !words.contains(&"no-alpn");
            negotiates && version.is_none_or(Version::offers_http2_by_default)
        }
    }
}
