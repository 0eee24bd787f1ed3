//! OLM v1's check before it replaces a CRD, which it calls CRD upgrade safety.

use std::collections::BTreeSet;

use super::release::HelmRelease;
use super::render::converted_crd_names;
use super::schema_changes::{self, AbsentNodes, SchemaChange};
use super::{LoadedBundle, Refusal, RefusalKind, SchemaChangeKind};
use crate::base::wording::quote;
use crate::olm::bundle::{Crd, Manifest};
use crate::olm::install::{Install, Known, as_document, items, name_of, text};

/// Each pair of served versions is compared, which with more of them would take too long.
const MOST_SERVED_VERSIONS: usize = 24;

/// Helm leaves an object with this annotation and value alone when a release drops it.
const KEEP_POLICY: (&str, &str) = ("helm.sh/resource-policy", "keep");

/// What comes of comparing a bundle's CRDs with those that they replace.
#[derive(Default)]
pub(crate) struct CrdCheck {
    /// The CRDs that the CSV gives a conversion webhook.
    converted: BTreeSet<String>,
    pub(crate) refusals: Vec<Refusal>,
    /// The CRDs that the bundle no longer ships. They pass the check, and then Helm deletes them.
    pub(crate) dropped: Vec<String>,
    /// Why a part of the check could not be made.
    pub(crate) gaps: Vec<String>,
}

impl CrdCheck {
    /// For a cluster that has had only the previous version, and so has stored only its storage
    /// versions.
    pub(crate) fn after(previous: &LoadedBundle<'_>, loaded: &LoadedBundle<'_>) -> Self {
        let mut check = Self::new(loaded);
        let (key, keep) = KEEP_POLICY;

        for old in previous.bundle().crds() {
            let name = old.name().text();
            if let Some(new) = loaded.bundle().crd(&name) {
                let stored = old.storage_version();
                check.compare(old, stored.as_deref().as_slice(), new);
            } else if old.manifest.metadata().get("annotations").get(key).str() != keep {
                check.note_dropped(&name, loaded);
            }
        }
        check
    }

    /// For the CRDs that a cluster has.
    pub(crate) fn on_cluster(install: &Install<'_>, loaded: &LoadedBundle<'_>) -> Self {
        let mut check = Self::new(loaded);
        for new in loaded.bundle().crds() {
            if let Err(why) = check.compare_with_live(install, new) {
                check.gaps.push(format!("unknown, since {why}"));
            }
        }
        if let Err(why) = check.find_dropped(install, loaded) {
            check.gaps.push(format!("unknown, since {why}"));
        }
        check
    }

    fn new(loaded: &LoadedBundle<'_>) -> Self {
        let names = loaded.csv().into_iter().flat_map(converted_crd_names);
        Self {
            converted: names.map(|name| name.text().into_owned()).collect(),
            ..Self::default()
        }
    }

    fn note_dropped(&mut self, name: &str, loaded: &LoadedBundle<'_>) {
        let bundle = loaded.bundle();
        if bundle.crd(name).is_none() && !bundle.broken_file_mentions(name) {
            self.dropped.push(name.to_owned());
        }
    }

    fn find_dropped(&mut self, install: &Install<'_>, loaded: &LoadedBundle<'_>) -> Known<()> {
        let (key, keep) = KEEP_POLICY;
        for crd in HelmRelease::find(install)?.crds()? {
            if crd["metadata"]["annotations"][key] != keep {
                self.note_dropped(name_of(crd), loaded);
            }
        }
        Ok(())
    }

    fn compare_with_live(&mut self, install: &Install<'_>, new: Crd<'_>) -> Known<()> {
        let name = new.name().text();
        let Some(live) = install.live_crd(&name)? else {
            return Ok(());
        };

        let manifest = as_document(live, install.bundle.files().limits()).map(Manifest::new);
        let Some(manifest) = &manifest else {
            return Err(format!("the CRD {name} is beyond a limit on input"));
        };
        let old = Crd {
            manifest,
            is_beta: false,
        };

        let stored = items(&live["status"]["storedVersions"]).iter().map(text);
        self.compare(old, &Vec::from_iter(stored), new);
        Ok(())
    }

    fn compare(&mut self, old: Crd<'_>, stored_versions: &[&str], new: Crd<'_>) {
        let name = new.name().text();

        if old.scope() != new.scope() {
            let message = format!("the scope of {name} was {}", quote(&old.scope()));
            self.refusals
                .push(Refusal::of(RefusalKind::Scope, new.spec("scope"), message));
        }

        for stored in stored_versions {
            if !new.has_version(stored) {
                let stored = quote(stored);
                let message = format!("{name} is stored as {stored}, which this CRD no longer has");
                let kind = RefusalKind::StoredVersion;
                self.refusals
                    .push(Refusal::of(kind, new.spec("versions"), message));
            }
        }

        let versions = BTreeSet::from_iter(old.version_names().map(|name| name.text()));
        for version in versions {
            self.compare_version(old, new, &version);
        }
        if new.conversion().strategy != "Webhook" && !self.converted.contains(&*name) {
            self.compare_served_versions(old, new);
        }
    }

    fn compare_version(&mut self, old: Crd<'_>, new: Crd<'_>, version: &str) {
        let (Some(before), Some(after)) = (old.schema_of(version), new.schema_of(version)) else {
            return;
        };

        for change in schema_changes::between(before, after, AbsentNodes::AreRemoved) {
            let message = format!("in {} {version}, {}", new.kind(), told(&change));
            let kind = RefusalKind::Schema(change.kind);
            self.refusals.push(Refusal::of(kind, change.place, message));
        }
    }

    /// Without a webhook, one stored object is served as each version. So a later version must
    /// take whatever an earlier one does.
    fn compare_served_versions(&mut self, old: Crd<'_>, new: Crd<'_>) {
        let versions = served_in_order(new);
        if versions.len() > MOST_SERVED_VERSIONS {
            self.gaps.push(format!(
                "{} serves more than {MOST_SERVED_VERSIONS} versions, so they are not compared \
                 with each other",
                new.name().text()
            ));
            return;
        }

        for (position, earlier) in versions.iter().enumerate() {
            for later in &versions[position + 1..] {
                self.compare_pair(old, new, earlier, later);
            }
        }
    }

    fn compare_pair(&mut self, old: Crd<'_>, new: Crd<'_>, earlier: &str, later: &str) {
        // A difference that the cluster has already does not count.
        let known: BTreeSet<_> = differences_within(old, earlier, later)
            .iter()
            .map(identity_of)
            .collect();

        let mut told_gone = BTreeSet::new();
        for change in differences_within(new, earlier, later) {
            if known.contains(&identity_of(&change)) {
                continue;
            }

            let difference = match &change.removed_with {
                Some(path) if !told_gone.insert(path.clone()) => continue,
                Some(path) => format!("{} is gone", quote(path)),
                None => told(&change),
            };
            let message = format!("from {} {earlier} to {later}, {difference}", new.kind());
            let kind = RefusalKind::ServedVersions;
            self.refusals.push(Refusal::of(kind, change.place, message));
        }
    }
}

fn told(change: &SchemaChange<'_>) -> String {
    if change.path.is_empty() {
        return format!("the root {}", change.description);
    }
    format!("{} {}", quote(&change.path), change.description)
}

fn identity_of(change: &SchemaChange<'_>) -> (String, SchemaChangeKind, String) {
    (change.path.clone(), change.kind, change.values.clone())
}

/// None unless the CRD serves both versions.
fn differences_within<'a>(crd: Crd<'a>, earlier: &str, later: &str) -> Vec<SchemaChange<'a>> {
    match (crd.schema_of(earlier), crd.schema_of(later)) {
        (Some(before), Some(after)) if crd.serves(earlier) && crd.serves(later) => {
            schema_changes::between(before, after, AbsentNodes::AreEmpty)
        }
        _ => Vec::new(),
    }
}

/// From the least mature to the most.
fn served_in_order(crd: Crd<'_>) -> Vec<String> {
    let mut versions: Vec<String> = crd.served_apis().map(|api| api.version).collect();
    // Kubernetes puts names of no known form first, in the reverse of the alphabet's order.
    versions.sort_by(|a, b| maturity(a).cmp(&maturity(b)).then(b.cmp(a)));
    versions.dedup();
    versions
}

/// The stage, major and minor number of a name such as `v2beta1`. `None` for any other name.
fn maturity(version: &str) -> Option<(u8, u64, u64)> {
    let numbers = version.strip_prefix('v')?;
    for (stage, word) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = numbers.split_once(word) {
            return Some((stage, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, numbers.parse().ok()?, 0))
}

#[cfg(test)]
mod tests {
    use super::maturity;

    #[test]
    fn the_stage_counts_before_the_number() {
        let rising = [
            "next", "v1alpha1", "v2alpha1", "v1beta2", "v1beta10", "v1", "v2",
        ];
        assert!(rising.map(maturity).is_sorted_by(|a, b| a < b));
    }
}
