//! The APIs that Kubernetes itself defines, read from the table `built_in.txt`.

use super::split_api_version;

const TABLE: &str = include_str!("built_in.txt");

/// The minor version of Kubernetes 1 that the table is of.
pub(crate) const KNOWN_MINOR: u64 = 36;

/// Whether a cluster serves an API, as far as Kubernetes decides that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Availability {
    Stable,
    /// An alpha or beta API, which some releases serve, or serve if told to.
    Prerelease,
    /// Kubernetes has the group but not this API, which a later release may bring.
    NotYet,
    /// A misplaced or misspelt kind, or a group that nothing can add.
    Never,
    /// The group is not Kubernetes' own, so a CRD or an API service may add it.
    Extension,
}

/// One line of the table.
struct GroupVersion {
    api_version: &'static str,
    kinds: &'static str,
}

impl GroupVersion {
    fn all() -> impl Iterator<Item = Self> {
        TABLE
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(' '))
            .map(|(api_version, kinds)| Self { api_version, kinds })
    }

    fn kinds(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.kinds.split(' ')
    }

    fn is_stable(&self) -> bool {
        !self.api_version.contains("alpha") && !self.api_version.contains("beta")
    }
}

pub(crate) fn availability(api_version: &str, kind: &str) -> Availability {
    let defining = GroupVersion::all()
        .find(|known| known.api_version == api_version && known.kinds().any(|own| own == kind));
    let (group, _) = split_api_version(api_version);

    match defining {
        Some(known) if known.is_stable() => Availability::Stable,
        Some(_) => Availability::Prerelease,
        None if has_group(group) && stable_api(kind).is_none() => Availability::NotYet,
        // The group of a CRD must have a dot.
        None if has_group(group) || !group.contains('.') => Availability::Never,
        None => Availability::Extension,
    }
}

/// Whether the group is Kubernetes' own. The core group's name is `""`.
pub(crate) fn has_group(group: &str) -> bool {
    GroupVersion::all().any(|known| split_api_version(known.api_version).0 == group)
}

/// Whether every current cluster serves this `apiVersion`.
pub(crate) fn is_stable(api_version: &str) -> bool {
    GroupVersion::all().any(|known| known.api_version == api_version && known.is_stable())
}

/// The `apiVersion` and the proper spelling of a stable kind, which may be given in another case
/// or with a plural's `s`.
pub(crate) fn stable_api(kind: &str) -> Option<(&'static str, &'static str)> {
    let singular = kind.strip_suffix('s').unwrap_or(kind);

    // The later line wins, which is the core group or the higher version.
    let mut found = None;
    for known in GroupVersion::all().filter(GroupVersion::is_stable) {
        for own in known.kinds() {
            if own.eq_ignore_ascii_case(kind) || own.eq_ignore_ascii_case(singular) {
                found = Some((known.api_version, own));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_what_a_cluster_can_serve() {
        for (api_version, kind, expected) in [
            ("v1", "Pod", Availability::Stable),
            ("apps/v1", "Scale", Availability::Stable),
            ("batch/v1beta1", "CronJob", Availability::Prerelease),
            ("apps/v1", "Fleet", Availability::NotYet),
            ("apps/v1", "Pod", Availability::Never),
            ("apps/v1", "deployments", Availability::Never),
            ("core/v1", "Pod", Availability::Never),
            ("acme.example/v1", "Pod", Availability::Extension),
        ] {
            let found = availability(api_version, kind);
            assert_eq!(found, expected, "{api_version} {kind}");
        }
    }
}
