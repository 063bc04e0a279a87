//! `track`, by which a server inherits another's `disabled`.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ringlab_core::MAX_NODES;

use super::{
    directives::Directives,
    server::{Server, parse_servers},
    syntax::{Section, SectionKind},
};
use crate::proxy::parse_options::ParseOptions;

/// Marks as disabled each of `servers`, which are those of the backend `backend_name`, that tracks a
/// disabled server, directly or through others.
pub(super) fn inherit_disabled(
    servers: &mut [Server],
    backend_name: &str,
    sections: &[Section],
    options: &ParseOptions,
) -> Result<()> {
    let backends = sections.iter().filter(|section| section.kind == SectionKind::Backend);
    let mut unread: HashMap<&str, &Section> = backends.map(|it| (&*it.name, it)).collect();
    unread.remove(backend_name);

    // Servers are named `backend/server`.
    let mut trackers: HashMap<String, Vec<String>> = HashMap::new();
    let (mut pending, mut capacity) = (Vec::new(), MAX_NODES);
    let mut backends = vec![(backend_name, servers.to_vec())];
    while let Some((backend, servers)) = backends.pop() {
        for server in &servers {
            let name = format!("{backend}/{}", server.name);
            pending.extend(server.parameters.disabled.then(|| name.clone()));
            let Some(target) = &server.parameters.track else { continue };
            let (target_backend, target) = target.split_once('/').unwrap_or((backend, target));
            trackers.entry(format!("{target_backend}/{target}")).or_default().push(name);
            if let Some(section) = unread.remove(target_backend) {
                let tracked =
                    parse_servers(&Directives::new(sections, section)?, capacity, options)?;
                capacity -= tracked.len();
                backends.push((&section.name, tracked));
            }
        }
    }

    let mut disabled = HashSet::new();
    while let Some(name) = pending.pop() {
        pending.extend(trackers.remove(&name).into_iter().flatten());
        disabled.insert(name);
    }
    for server in servers {
        server.parameters.disabled = disabled.contains(&format!("{backend_name}/{}", server.name));
    }
    Ok(())
}
