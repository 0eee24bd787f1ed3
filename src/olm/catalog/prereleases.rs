//! The pre-releases that a range passes over, which its bounds do not show.

use std::collections::BTreeSet;

use super::filter::Versions;
use super::object::Channel;
use super::outline::Package;
use crate::base::wording::{first_few, list};

/// A warning, if the channel has entries between the bounds that are not `kept`.
pub(super) fn left_out(
    channel: &Channel,
    package: &Package<'_>,
    versions: &Versions,
    kept: &BTreeSet<String>,
) -> Option<String> {
    let bounds = Versions {
        skips_prereleases: false,
        ..versions.clone()
    };

    let mut names = Vec::new();
    for name in channel.entries.iter().map(|entry| entry.name.as_str()) {
        let version = package
            .bundles
            .get(name)
            .and_then(|bundle| bundle.version());
        let is_passed_over =
            version.is_some_and(|it| bounds.contains(it) && !versions.contains(it));
        if is_passed_over && !kept.contains(name) {
            names.push(name);
        }
    }
    if names.is_empty() {
        return None;
    }

    Some(format!(
        "the range leaves out {}, since it takes pre-releases only if a bound is one, as in 1.2.0-0",
        list(first_few(names, 3), "and")
    ))
}
