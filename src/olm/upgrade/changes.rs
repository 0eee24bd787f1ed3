//! All that changes for a cluster, in terms that people know.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::fields::FieldChange;
use super::tables::{self, Cell, Table};
use super::values::{ValueDifference, ValueStep, differences, dotted, plain};
use super::{Effect, Side, Upgrade};
use crate::base::go::json;
use crate::kube::rbac;
use crate::olm::bundle::HeldRights;
use crate::olm::bundle::images::RELATED_IMAGE_PREFIX;
use crate::olm::bundle::{Grant, Manifest, scope_in_words};
use crate::yaml::Node;

/// The CSV's fields that a section other than the listing shows.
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

/// The fields that decide what a pod may do on its node and in the cluster.
const CONFINING_FIELDS: [&str; 6] = [
    "securityContext",
    "hostPID",
    "hostIPC",
    "hostNetwork",
    "hostPath",
    "serviceAccountName",
];

/// A heading under which changes are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Section {
    Release,
    Channels,
    InstallModes,
    Apis,
    /// The fields of the CRDs' schemas.
    Fields,
    Permissions,
    Images,
    Dependencies,
    Deployments,
    Webhooks,
    /// The manifests that are neither CSV nor CRD.
    Objects,
    /// The rest of the CSV, which is what catalogs show to people.
    Listing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    fn between<T>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// One line of a diff.
pub(crate) struct Change {
    pub(crate) section: Section,
    pub(crate) kind: ChangeKind,
    pub(crate) subject: String,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
    /// For a schema's field: what happens to it, in words.
    pub(crate) detail: Option<String>,
    /// Whether it can break those who run the old version, or gives the operator more power.
    pub(crate) is_risky: bool,
}

impl Change {
    /// A change that shows no values, and is not risky.
    fn new(section: Section, kind: ChangeKind, subject: String) -> Self {
        Self {
            section,
            kind,
            subject,
            old: None,
            new: None,
            detail: None,
            is_risky: false,
        }
    }

    /// Sets the values to show. An empty one shows nothing.
    fn with_values(self, old: Option<String>, new: Option<String>) -> Self {
        Self {
            old: old.filter(|text| !text.is_empty()),
            new: new.filter(|text| !text.is_empty()),
            ..self
        }
    }

    fn risky_if(self, is_risky: bool) -> Self {
        Self { is_risky, ..self }
    }

    fn of_field(field: &FieldChange<'_>) -> Self {
        let kind = match field.effect {
            Effect::Added => ChangeKind::Added,
            Effect::Removed => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        let subject = format!("{} {} {}", field.crd.kind(), field.version, field.path);

        Self {
            detail: Some(field.detail.clone()),
            is_risky: field.effect.is_risky(),
            ..Self::new(Section::Fields, kind, subject.trim_end().to_owned())
        }
    }

    /// `None` if the two values are the same JSON.
    fn of_value(section: Section, difference: &ValueDifference<'_>) -> Option<Self> {
        let ValueDifference { path, old, new } = difference;

        // Examples are JSON in a string, and tools indent it anew.
        if let Some(list) = old.and_then(json_list_in)
            && Some(list) == new.and_then(json_list_in)
        {
            return None;
        }

        let change = Self::new(section, ChangeKind::between(*old, *new), subject_of(path));
        Some(change.with_values(old.map(plain), new.map(plain)))
    }
}

impl Upgrade<'_> {
    /// In the order of the sections.
    pub(crate) fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        changes.extend(self.table_changes(Section::Release, tables::release));
        changes.extend(self.table_changes(Section::Channels, tables::channels));
        changes.extend(self.table_changes(Section::InstallModes, tables::install_modes));
        changes.extend(self.table_changes(Section::Apis, tables::apis));
        changes.extend(self.unserved_version_changes());
        changes.extend(self.fields.iter().map(Change::of_field));
        changes.extend(self.permission_changes());
        changes.extend(self.table_changes(Section::Images, tables::images));
        changes.extend(self.table_changes(Section::Dependencies, tables::dependencies));
        changes.extend(self.deployment_changes());
        changes.extend(self.webhook_changes());
        changes.extend(self.object_changes());
        changes.extend(self.listing_changes());
        changes
    }

    fn table_changes(&self, section: Section, table_of: fn(Side<'_>) -> Table) -> Vec<Change> {
        let old_table = table_of(self.old);
        let new_table = table_of(self.new);
        let names: BTreeSet<&String> = old_table.keys().chain(new_table.keys()).collect();

        let mut changes = Vec::new();
        for name in names {
            let old = old_table.get(name);
            let new = new_table.get(name);
            let comes_or_goes_with_crd = old.xor(new).is_some_and(Cell::belongs_to_crd);
            if old == new || comes_or_goes_with_crd {
                continue;
            }

            let change = Change::new(section, ChangeKind::between(old, new), name.clone())
                .with_values(old.and_then(Cell::text), new.and_then(Cell::text))
                .risky_if(tables::is_risky(old, new));
            changes.push(change);
        }
        changes
    }

    /// The table of APIs has only the versions that are served.
    fn unserved_version_changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for crds in self.crds() {
            for version in crds.dropped_unserved_versions() {
                let subject = format!("unserved version {version} of {}", crds.new.name().text());
                let change = Change::new(Section::Apis, ChangeKind::Removed, subject);
                changes.push(change.risky_if(true));
            }
        }
        changes
    }

    fn permission_changes(&self) -> Vec<Change> {
        let old = self.old.bundle.grants();
        let new = self.new.bundle.grants();

        let mut changes = Vec::new();
        for is_cluster_wide in [true, false] {
            for gained in rights_beyond(&new, &old, is_cluster_wide) {
                let change = Change::new(Section::Permissions, ChangeKind::Added, gained);
                changes.push(change.risky_if(true));
            }
            for lost in rights_beyond(&old, &new, is_cluster_wide) {
                changes.push(Change::new(Section::Permissions, ChangeKind::Removed, lost));
            }
        }
        changes
    }

    fn deployment_changes(&self) -> Vec<Change> {
        let old = self.old.csv.spec("install.spec.deployments");
        let new = self.new.csv.spec("install.spec.deployments");

        let mut changes = Vec::new();
        for difference in differences(old, new, is_image) {
            if let Some(change) = Change::of_value(Section::Deployments, &difference) {
                changes.push(change.risky_if(is_sensitive(&difference.path)));
            }
        }
        changes
    }

    fn webhook_changes(&self) -> Vec<Change> {
        let old = self.old.csv.spec("webhookdefinitions");
        let new = self.new.csv.spec("webhookdefinitions");
        value_changes(Section::Webhooks, &differences(old, new, |_| false))
    }

    /// The objects that come and go, and then the changes within those that stay.
    fn object_changes(&self) -> Vec<Change> {
        let old_objects = objects_by_title(self.old);
        let new_objects = objects_by_title(self.new);
        let titles: BTreeSet<&String> = old_objects.keys().chain(new_objects.keys()).collect();

        let mut changes = Vec::new();
        let mut within = Vec::new();
        for title in titles {
            match (old_objects.get(title), new_objects.get(title)) {
                (Some(old), Some(new)) => within.extend(changes_within(title, old, new)),
                (old, new) => {
                    let kind = ChangeKind::between(old, new);
                    changes.push(Change::new(Section::Objects, kind, title.clone()));
                }
            }
        }
        changes.extend(within);
        changes
    }

    fn listing_changes(&self) -> Vec<Change> {
        let found = differences(self.old.csv.root(), self.new.csv.root(), is_shown_elsewhere);
        value_changes(Section::Listing, &found)
    }
}

fn value_changes(section: Section, differences: &[ValueDifference<'_>]) -> Vec<Change> {
    differences
        .iter()
        .filter_map(|difference| Change::of_value(section, difference))
        .collect()
}

/// One line for each subject on which `grants`, within one scope, give more than `others`.
fn rights_beyond(grants: &[Grant<'_>], others: &[Grant<'_>], is_cluster_wide: bool) -> Vec<String> {
    let in_scope = grants
        .iter()
        .filter(|grant| grant.is_cluster_wide == is_cluster_wide);
    let held = HeldRights::of(others);
    let rights = rbac::joined(in_scope.map(|grant| grant.beyond(&held)));

    let scope = scope_in_words(is_cluster_wide);
    rbac::describe(&rights)
        .into_iter()
        .map(|line| format!("{line}, {scope}"))
        .collect()
}

/// By kind and name, as in "Service metrics".
fn objects_by_title(side: Side<'_>) -> BTreeMap<String, &Manifest> {
    let mut objects = BTreeMap::new();
    for object in side.bundle.objects() {
        let title = format!("{} {}", object.kind(), object.metadata().name());
        objects.insert(title, object);
    }
    objects
}

fn changes_within(title: &str, old: &Manifest, new: &Manifest) -> Vec<Change> {
    let found = differences(old.root(), new.root(), is_status);
    let mut changes = value_changes(Section::Objects, &found);

    for change in &mut changes {
        change.subject = format!("{title} {}", change.subject);
        // A diff is pasted into pull requests.
        if new.kind() == "Secret" {
            change.old = None;
            change.new = None;
        }
    }
    changes
}

/// A path for people: a deployment or webhook goes by its bare name, and the long way to a pod's
/// spec is left out.
fn subject_of(path: &[ValueStep<'_>]) -> String {
    let mut steps = path.to_vec();
    if let Some(&ValueStep::Item(name)) = path.first() {
        steps[0] = ValueStep::Key(name);
    }
    dotted(&steps).replace(".spec.template.spec.", " ")
}

/// The list that a string holds as JSON.
fn json_list_in(value: Node<'_>) -> Option<Vec<Value>> {
    let text = value.as_str()?;
    // A list that is too long to parse is compared as text.
    json::check_record(text.as_bytes(), "the list").ok()?;
    serde_json::from_str(text).ok()
}

fn is_status(path: &[ValueStep<'_>]) -> bool {
    path == [ValueStep::Key("status")]
}

fn is_shown_elsewhere(path: &[ValueStep<'_>]) -> bool {
    SHOWN_ELSEWHERE.contains(&dotted(path).as_str())
}

/// Whether a deployment's field names an image, which has a section of its own.
fn is_image(path: &[ValueStep<'_>]) -> bool {
    match path {
        [.., ValueStep::Key("image")] => true,
        [.., ValueStep::Item(variable), ValueStep::Key("value")] => {
            variable.starts_with(RELATED_IMAGE_PREFIX)
        }
        _ => false,
    }
}

/// Whether a deployment's field cannot change, or decides what its pods may do on the node.
fn is_sensitive(path: &[ValueStep<'_>]) -> bool {
    use ValueStep::Key;

    let is_in_selector = matches!(path, [_, Key("spec"), Key("selector"), _, ..]);
    let confines = path
        .iter()
        .any(|step| matches!(step, Key(key) if CONFINING_FIELDS.contains(key)));
    is_in_selector || confines
}
