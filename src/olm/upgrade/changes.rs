//! All that changes for a cluster, in terms that people know.

use std::collections::{BTreeMap, BTreeSet};

use super::tables::{self, Cell, Table, names};
use super::values::{differences, plain};
use super::{Effect, Side, Upgrade};
use crate::kube::rbac::{self};
use crate::olm::bundle::images::RELATED_IMAGE_PREFIX;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Section {
    Release,
    Channels,
    InstallModes,
    Apis,
    Fields,
    Permissions,
    Images,
    Dependencies,
    Deployments,
    Webhooks,
    Objects,
    Listing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Added,
    Removed,
    Changed,
}

pub(crate) struct Change {
    pub(crate) section: Section,
    pub(crate) kind: Kind,
    pub(crate) subject: String,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
    /// For a schema's field: what happens to it, in words.
    pub(crate) detail: Option<String>,
    /// Whether it can break those who run the old version, or gives the operator more power.
    pub(crate) is_risky: bool,
}

/// What tools stamp anew on each run.
fn is_churn(key: &str) -> bool {
    matches!(
        key,
        "createdAt"
            | "creationTimestamp"
            | "operators.operatorframework.io/builder"
            | "controller-gen.kubebuilder.io/version"
    )
}

/// The CSV's fields that another section shows.
const SHOWN_ELSEWHERE: [&str; 16] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.annotations.containerImage",
    "metadata.annotations.olm.skipRange",
    "spec.version",
    "spec.release",
    "spec.replaces",
    "spec.skips",
    "spec.minKubeVersion",
    "spec.installModes",
    "spec.customresourcedefinitions",
    "spec.apiservicedefinitions",
    "spec.install",
    "spec.relatedImages",
    "spec.webhookdefinitions",
    "status",
];

#[derive(Default)]
struct Changes(Vec<Change>);

impl Upgrade<'_> {
    /// In the order of the sections.
    pub(crate) fn changes(&self) -> Vec<Change> {
        let mut changes = Changes::default();
        let mut compare = |section, table: fn(Side<'_>) -> Table| {
            changes.of_tables(section, &table(self.old), &table(self.new))
        };
        compare(Section::Release, tables::release);
        compare(Section::Channels, tables::channels);
        compare(Section::InstallModes, tables::install_modes);
        compare(Section::Apis, tables::apis);
        compare(Section::Images, tables::images);
        compare(Section::Dependencies, tables::dependencies);
        changes.0.extend(self.fields.iter().map(|field| {
            Change {
                section: Section::Fields,
                kind: match field.effect {
                    Effect::Added => Kind::Added,
                    Effect::Removed => Kind::Removed,
                    _ => Kind::Changed,
                },
                subject: format!("{} {} {}", field.crd.kind(), field.version, field.path)
                    .trim_end()
                    .to_owned(),
                old: None,
                new: None,
                detail: Some(field.detail.clone()),
                is_risky: !matches!(field.effect, Effect::Added | Effect::Harmless),
            }
        }));
        changes.of_permissions(self);
        let (old, new) = (self.old.csv, self.new.csv);
        let is_image = |key: &str, path: &str| {
            key == "image" || (key == "value" && path.contains(&format!("[{RELATED_IMAGE_PREFIX}")))
        };
        let deployments = "install.spec.deployments";
        changes.of_values(
            Section::Deployments,
            "",
            old.spec(deployments),
            new.spec(deployments),
            &is_image,
        );
        changes.of_values(
            Section::Webhooks,
            "",
            old.spec("webhookdefinitions"),
            new.spec("webhookdefinitions"),
            &|_, _| false,
        );
        changes.of_objects(self);
        changes.of_values(Section::Listing, "", old.root(), new.root(), &|_, path| {
            SHOWN_ELSEWHERE.contains(&path)
        });
        changes.0.sort_by_key(|change| change.section);
        changes.0
    }
}

impl Changes {
    fn add(
        &mut self,
        section: Section,
        subject: String,
        [old, new]: [Option<String>; 2],
        is_risky: bool,
    ) {
        let kind = match (&old, &new) {
            (None, _) => Kind::Added,
            (_, None) => Kind::Removed,
            _ => Kind::Changed,
        };
        let [old, new] = [old, new].map(|value| value.filter(|text| !text.is_empty()));
        self.0.push(Change {
            section,
            kind,
            subject,
            old,
            new,
            detail: None,
            is_risky,
        });
    }

    fn of_tables(&mut self, section: Section, old: &Table, new: &Table) {
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (old.get(name), new.get(name));
            if was != is && !was.xor(is).is_some_and(Cell::belongs_to_crd) {
                self.add(
                    section,
                    name.clone(),
                    [was, is].map(|cell| cell.map(Cell::text)),
                    tables::is_risky(was, is),
                );
            }
        }
    }

    fn of_values(
        &mut self,
        section: Section,
        owner: &str,
        old: Node<'_>,
        new: Node<'_>,
        ignores: &dyn Fn(&str, &str) -> bool,
    ) {
        for (path, old, new) in
            differences(old, new, &|key, path| is_churn(key) || ignores(key, path))
        {
            let path = path
                .strip_prefix('[')
                .map_or_else(|| path.clone(), |rest| rest.replacen(']', "", 1));
            let subject = format!("{owner}{}", path.replace(".spec.template.spec.", " "));
            // Examples are JSON in a string, and tools indent it anew.
            let as_json = |value: Option<Node<'_>>| {
                serde_json::from_str::<serde_json::Value>(value?.as_str()?)
                    .ok()
                    .filter(|json| json.is_array())
            };
            if as_json(old).is_none() || as_json(old) != as_json(new) {
                let is_risky = section == Section::Deployments && is_sensitive(&path);
                self.add(section, subject, [old.map(plain), new.map(plain)], is_risky);
            }
        }
    }

    fn of_permissions(&mut self, upgrade: &Upgrade<'_>) {
        let (old, new) = (upgrade.old.bundle.grants(), upgrade.new.bundle.grants());
        for (is_cluster_wide, scope) in [(true, "cluster-wide"), (false, "in the namespace")] {
            for (own, others, is_new) in [(&new, &old, true), (&old, &new, false)] {
                let in_scope = own
                    .iter()
                    .filter(|grant| grant.is_cluster_wide == is_cluster_wide);
                for line in
                    rbac::describe(&rbac::joined(in_scope.map(|grant| grant.beyond(others))))
                {
                    self.add(
                        Section::Permissions,
                        format!("{line}, {scope}"),
                        [!is_new, is_new].map(|has| has.then(String::new)),
                        is_new,
                    );
                }
            }
        }
    }

    fn of_objects<'a>(&mut self, upgrade: &Upgrade<'a>) {
        let objects = |side: Side<'a>| -> BTreeMap<String, Node<'a>> {
            side.bundle
                .objects()
                .map(|object| {
                    (
                        format!("{} {}", object.kind(), object.metadata().name()),
                        object.root(),
                    )
                })
                .collect()
        };
        let (old, new) = (objects(upgrade.old), objects(upgrade.new));
        self.of_tables(
            Section::Objects,
            &names(old.keys(), Cell::Plain),
            &names(new.keys(), Cell::Plain),
        );
        for (name, after) in &new {
            let Some(before) = old.get(name) else {
                continue;
            };
            let first = self.0.len();
            self.of_values(
                Section::Objects,
                &format!("{name} "),
                *before,
                *after,
                &|_, path| path == "status",
            );
            // A diff is pasted into pull requests.
            if name.starts_with("Secret ") {
                self.0[first..]
                    .iter_mut()
                    .for_each(|change| (change.old, change.new) = (None, None));
            }
        }
    }
}

/// Whether a deployment's field cannot change, or decides what its pods may do on the node.
fn is_sensitive(path: &str) -> bool {
    let confines = |key| {
        matches!(
            key,
            "securityContext"
                | "hostPID"
                | "hostIPC"
                | "hostNetwork"
                | "hostPath"
                | "serviceAccountName"
        )
    };
    path.contains(".spec.selector.") || path.split(['.', '[']).any(confines)
}
