//! All that changes for a cluster, in terms that people know.

use std::collections::{BTreeMap, BTreeSet};

use super::values::{differences, plain};
use super::{Effect, Side, Upgrade};
use crate::bundle::images::RELATED_IMAGE_PREFIX;
use crate::bundle::{Crd, annotations};
use crate::kube::rbac::{self, Rights};
use crate::syntax::version;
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

/// The value of an empty list.
const NONE: &str = "none";

/// Named things, each with a value or with `""`.
type Table = BTreeMap<String, String>;
type Tabulate = fn(Side<'_>) -> Table;

#[derive(Default)]
struct Changes(Vec<Change>);

impl Upgrade<'_> {
    /// In the order of the sections.
    pub(crate) fn changes(&self) -> Vec<Change> {
        let mut changes = Changes::default();
        let tables: [(Section, Tabulate); 6] = [
            (Section::Release, release),
            (Section::Channels, channels),
            (Section::InstallModes, |side| names(side.csv.install_modes())),
            (Section::Apis, apis),
            (Section::Images, images),
            (Section::Dependencies, dependencies),
        ];
        for (section, table) in tables {
            changes.of_tables(section, &table(self.old), &table(self.new));
        }
        changes.0.extend(self.fields.iter().map(|field| Change {
            section: Section::Fields,
            kind: match field.effect {
                Effect::Added => Kind::Added,
                Effect::Removed => Kind::Removed,
                _ => Kind::Changed,
            },
            subject: format!("{} {} {}", field.crd.kind(), field.version, field.path).trim_end().to_owned(),
            old: None,
            new: None,
            detail: Some(field.detail.clone()),
            is_risky: !matches!(field.effect, Effect::Added | Effect::Harmless),
        }));
        changes.of_permissions(self);
        let (old, new) = (self.old.csv, self.new.csv);
        let is_image = |key: &str, path: &str| {
            key == "image" || (key == "value" && path.contains(&format!("[{RELATED_IMAGE_PREFIX}")))
        };
        let deployments = "install.spec.deployments";
        changes.of_values(Section::Deployments, "", old.spec(deployments), new.spec(deployments), &is_image);
        changes.of_values(
            Section::Webhooks,
            "",
            old.spec("webhookdefinitions"),
            new.spec("webhookdefinitions"),
            &|_, _| false,
        );
        changes.of_objects(self);
        changes.of_values(Section::Listing, "", old.root(), new.root(), &|_, path| SHOWN_ELSEWHERE.contains(&path));
        changes.0.sort_by_key(|change| change.section);
        changes.0
    }
}

impl Changes {
    fn add(&mut self, section: Section, subject: String, old: Option<String>, new: Option<String>) {
        let kind = match (&old, &new) {
            (None, _) => Kind::Added,
            (_, None) => Kind::Removed,
            _ => Kind::Changed,
        };
        let [was, is] = [&old, &new].map(|value| value.as_deref().unwrap_or_default());
        let is_risky = match (section, kind) {
            (Section::Channels | Section::InstallModes | Section::Apis, Kind::Removed) => true,
            (Section::Permissions | Section::Dependencies, Kind::Added) => true,
            (Section::Apis, Kind::Changed) => {
                let is_list = subject.starts_with("subresources ") || subject.starts_with("short names ");
                subject.starts_with("scope ") || (is_list && loses_an_item(was, is))
            }
            (Section::Release, Kind::Added | Kind::Changed) if subject == "minKubeVersion" => {
                version::lenient(is) > version::lenient(was)
            }
            (Section::Deployments, _) => subject.contains(".spec.selector.") || touches_the_sandbox(&subject),
            _ => false,
        };
        let [old, new] = [old, new].map(|value| value.filter(|text| !text.is_empty()));
        self.0.push(Change { section, kind, subject, old, new, detail: None, is_risky });
    }

    fn of_tables(&mut self, section: Section, old: &Table, new: &Table) {
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (old.get(name), new.get(name));
            // A CRD's scope and storage come and go with the CRD.
            let is_implied = section == Section::Apis && was.xor(is).is_some_and(|value| !value.is_empty());
            if was != is && !is_implied {
                self.add(section, name.clone(), was.cloned(), is.cloned());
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
        for (path, old, new) in differences(old, new, &|key, path| is_churn(key) || ignores(key, path)) {
            let path = path.strip_prefix('[').map_or_else(|| path.clone(), |rest| rest.replacen(']', "", 1));
            let subject = format!("{owner}{}", path.replace(".spec.template.spec.", " "));
            // Examples are JSON in a string, and tools indent it anew.
            let as_json = |value: Option<Node<'_>>| {
                serde_json::from_str::<serde_json::Value>(value?.as_str()?).ok().filter(|json| json.is_array())
            };
            if as_json(old).is_none() || as_json(old) != as_json(new) {
                self.add(section, subject, old.map(plain), new.map(plain));
            }
        }
    }

    fn of_permissions(&mut self, upgrade: &Upgrade<'_>) {
        let (old, new) = (upgrade.old.bundle.grants(), upgrade.new.bundle.grants());
        for (is_cluster_wide, scope) in [(true, "cluster-wide"), (false, "in the namespace")] {
            for (own, others, is_new) in [(&new, &old, true), (&old, &new, false)] {
                let mut rights = Rights::new();
                for (subject, verbs) in own
                    .iter()
                    .filter(|grant| grant.is_cluster_wide == is_cluster_wide)
                    .flat_map(|grant| grant.beyond(others))
                {
                    rights.entry(subject).or_default().extend(verbs);
                }
                for line in rbac::describe(&rights) {
                    self.add(
                        Section::Permissions,
                        format!("{line}, {scope}"),
                        (!is_new).then(String::new),
                        is_new.then(String::new),
                    );
                }
            }
        }
    }

    fn of_objects<'a>(&mut self, upgrade: &Upgrade<'a>) {
        let objects = |side: Side<'a>| -> BTreeMap<String, Node<'a>> {
            side.bundle
                .objects()
                .map(|object| (format!("{} {}", object.kind(), object.metadata().name()), object.root()))
                .collect()
        };
        let (old, new) = (objects(upgrade.old), objects(upgrade.new));
        self.of_tables(Section::Objects, &names(old.keys()), &names(new.keys()));
        for (name, after) in &new {
            let Some(before) = old.get(name) else { continue };
            let first = self.0.len();
            self.of_values(Section::Objects, &format!("{name} "), *before, *after, &|_, path| path == "status");
            // A diff is pasted into pull requests.
            if name.starts_with("Secret ") {
                self.0[first..].iter_mut().for_each(|change| (change.old, change.new) = (None, None));
            }
        }
    }
}

fn loses_an_item(old: &str, new: &str) -> bool {
    old != NONE && old.split(", ").any(|item| !new.split(", ").any(|kept| kept == item))
}

/// Whether a deployment's field decides what its pods may do on the node. A change in either direction is for review.
fn touches_the_sandbox(path: &str) -> bool {
    path.split(['.', ' ', '[']).any(|key| {
        matches!(key, "securityContext" | "hostPID" | "hostIPC" | "hostNetwork" | "hostPath" | "serviceAccountName")
    })
}

fn names(items: impl IntoIterator<Item = impl ToString>) -> Table {
    items.into_iter().map(|name| (name.to_string(), String::new())).collect()
}

fn release(Side { bundle, csv }: Side<'_>) -> Table {
    let fields = ["version", "release", "replaces", "minKubeVersion"].map(|field| (field, csv.spec(field).text()));
    let skips: BTreeSet<_> = csv.spec("skips").items().map(Node::text).collect();
    let openshift = bundle.annotations().and_then(|found| found.value("com.redhat.openshift.versions"));
    let others = [
        ("package", bundle.package().unwrap_or_default().into()),
        ("name", csv.name().text()),
        ("skips", Vec::from_iter(skips).join(", ").into()),
        ("skipRange", csv.annotations().get("olm.skipRange").text()),
        ("OpenShift versions", openshift.unwrap_or_default().into()),
    ];
    let given = fields.into_iter().chain(others).filter(|(_, value)| !value.is_empty());
    given.map(|(name, value)| (name.to_owned(), value.into_owned())).collect()
}

fn channels(Side { bundle, .. }: Side<'_>) -> Table {
    let mut table = names(bundle.channels());
    let default = bundle.annotations().and_then(|found| found.value(annotations::DEFAULT_CHANNEL));
    table.extend(default.map(|name| ("default channel".to_owned(), name.to_owned())));
    table
}

fn apis(side: Side<'_>) -> Table {
    let traits = |crd: Crd<'_>| {
        let values = [
            ("scope", crd.scope()),
            ("storage version", crd.storage_version().unwrap_or_default()),
            ("conversion", crd.conversion().strategy),
        ];
        let mut table =
            Table::from(values.map(|(name, value)| (format!("{name} of {}", crd.name().text()), value.into_owned())));
        let mut add = |subject: String, items: Vec<&str>| {
            table.insert(subject, if items.is_empty() { NONE.to_owned() } else { items.join(", ") });
        };
        for version in crd.version_names().map(Node::text) {
            add(format!("subresources of {} {version}", crd.name().text()), crd.subresources(&version));
        }
        let short_names: BTreeSet<&str> = crd.spec("names.shortNames").items().map(Node::str).collect();
        add(format!("short names of {}", crd.name().text()), Vec::from_iter(short_names));
        table
    };
    names(side.served_apis().keys()).into_iter().chain(side.bundle.crds().flat_map(traits)).collect()
}

fn images(Side { csv, .. }: Side<'_>) -> Table {
    let mut places: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for used in csv.images() {
        places.entry(used.place()).or_default().insert(used.reference.into_owned());
    }
    places.into_iter().map(|(place, images)| (place, Vec::from_iter(images).join(", "))).collect()
}

fn dependencies(Side { bundle, csv }: Side<'_>) -> Table {
    let declared = bundle.metadata().dependencies().into_iter().flat_map(Node::items);
    let described = declared.map(|entry| {
        let value = entry.field("value");
        match &*entry.field("type").text() {
            "olm.package" => {
                (format!("package {}", value.field("packageName").text()), value.field("version").text().into_owned())
            }
            "olm.gvk" => (crate::bundle::Api::of_fields(value).to_string(), String::new()),
            other => (format!("{other} {}", serde_json::to_value(value).unwrap_or_default()), String::new()),
        }
    });
    names(csv.required_apis()).into_iter().chain(described).collect()
}
