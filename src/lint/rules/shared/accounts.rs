//! The service accounts that a bundle brings, and what it lets each of them do.

use std::borrow::Cow;

use super::prelude::*;
use super::workloads::account_of;

/// A service account in the namespace of the install.
pub(crate) struct ServiceAccount<'a> {
    bundle: &'a Bundle,
    csv: Csv<'a>,
    pub(crate) name: Cow<'a, str>,
}

impl<'a> ServiceAccount<'a> {
    pub(crate) fn named(bundle: &'a Bundle, csv: Csv<'a>, name: Cow<'a, str>) -> Self {
        Self { bundle, csv, name }
    }

    pub(crate) fn of_pod(bundle: &'a Bundle, csv: Csv<'a>, pod: Node<'a>) -> Self {
        let name = account_of(pod).map_or("default".into(), Node::text);
        Self::named(bundle, csv, name)
    }

    /// Whether OLM creates it for this bundle.
    pub(crate) fn is_created(&self) -> bool {
        let mut entries = self.csv.permission_entries();
        entries.any(|entry| entry.account().text() == self.name)
            || self.bundle.object("ServiceAccount", &self.name).is_some()
    }

    /// The bundle's bindings that may be for it.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &'a Manifest> {
        self.bundle.objects().filter(|object| {
            let mut subjects = object.root().field("subjects").items();
            is_binding(object) && subjects.any(|subject| self.may_be(subject))
        })
    }

    fn may_be(&self, subject: Node<'_>) -> bool {
        let name = subject.field("name").text();
        match subject.field("kind").str() {
            "ServiceAccount" => name == self.name,
            "User" => name.rsplit(':').next() == Some(&self.name),
            _ => name.starts_with("system:serviceaccounts") || name == "system:authenticated",
        }
    }

    /// Whether a rule that it gets in its own namespace grants a verb on some of a resource.
    pub(crate) fn may(&self, verb: &str, group: &str, resource: &str) -> bool {
        let asked_for = self
            .csv
            .permission_entries()
            .filter(|entry| entry.account().text() == self.name)
            .map(|entry| entry.rules());
        let shipped = self
            .bindings()
            .filter_map(|binding| self.bundle.role_of(binding))
            .map(|role| role.root().field("rules"));

        asked_for.chain(shipped).flat_map(Node::items).any(|rule| {
            covers(rule.field("verbs"), verb)
                && covers(rule.field("apiGroups"), group)
                && covers(rule.field("resources"), resource)
        })
    }
}

pub(crate) fn is_binding(object: &Manifest) -> bool {
    matches!(object.kind(), "RoleBinding" | "ClusterRoleBinding") && !object.is_namesake()
}

fn covers(list: Node<'_>, item: &str) -> bool {
    list.lists(item) || list.lists("*")
}
