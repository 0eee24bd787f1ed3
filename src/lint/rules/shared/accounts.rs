//! The service accounts that a bundle brings, and what it lets each of them do.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::prelude::*;
use super::workloads::account_of;

/// The service accounts in the namespace of the install.
pub(crate) struct Accounts<'a> {
    bundle: &'a Bundle,
    csv: Csv<'a>,
    with_permissions: BTreeSet<Cow<'a, str>>,
}

impl<'a> Accounts<'a> {
    pub(crate) fn of(bundle: &'a Bundle, csv: Csv<'a>) -> Self {
        let with_permissions = csv
            .permission_entries()
            .map(|entry| entry.account().text())
            .collect();
        Self {
            bundle,
            csv,
            with_permissions,
        }
    }

    /// Whether OLM creates this one for the bundle.
    pub(crate) fn is_created(&self, name: &str) -> bool {
        self.with_permissions.contains(name) || self.bundle.object("ServiceAccount", name).is_some()
    }

    /// Those that the bundle may bind to a role, with a binding that passes a test.
    pub(crate) fn bound_by(&self, is_wanted: impl Fn(&'a Manifest) -> bool) -> SomeAccounts {
        let mut accounts = SomeAccounts::default();
        for object in self.bundle.objects() {
            if is_binding(object) && is_wanted(object) {
                for subject in object.root().field("subjects").items() {
                    accounts.add_subject(subject);
                }
            }
        }
        accounts
    }

    /// Those that get a rule, in their own namespace, which grants a verb on some of a resource.
    pub(crate) fn that_may(&self, verb: &str, group: &str, resource: &str) -> SomeAccounts {
        let grants = |rules: Node<'_>| {
            rules.items().any(|rule| {
                covers(rule.field("verbs"), verb)
                    && covers(rule.field("apiGroups"), group)
                    && covers(rule.field("resources"), resource)
            })
        };

        let roles = self
            .bundle
            .objects()
            .filter(|role| grants(role.root().field("rules")));
        let role_files: BTreeSet<&str> = roles.map(Manifest::path).collect();
        let mut accounts = self.bound_by(|binding| {
            let role = self.bundle.role_of(binding);
            role.is_some_and(|role| role_files.contains(role.path()))
        });

        for entry in self
            .csv
            .permission_entries()
            .filter(|entry| grants(entry.rules()))
        {
            accounts.names.insert(entry.account().text().into_owned());
        }
        accounts
    }
}

/// A set of service accounts.
#[derive(Default)]
pub(crate) struct SomeAccounts {
    names: BTreeSet<String>,
    /// A group may hold any of them.
    has_all: bool,
}

impl SomeAccounts {
    pub(crate) fn include_that_of(&self, pod: Node<'_>) -> bool {
        self.has_all || self.names.contains(&*account_name(pod))
    }

    fn add_subject(&mut self, subject: Node<'_>) {
        let name = subject.field("name").text();
        match subject.field("kind").str() {
            "ServiceAccount" => {
                self.names.insert(name.into_owned());
            }
            "User" => self
                .names
                .extend(name.rsplit(':').next().map(str::to_owned)),
            _ => {
                self.has_all |=
                    name.starts_with("system:serviceaccounts") || name == "system:authenticated"
            }
        }
    }
}

/// The account that a pod runs as.
pub(crate) fn account_name(pod: Node<'_>) -> Cow<'_, str> {
    account_of(pod).map_or("default".into(), Node::text)
}

pub(crate) fn is_binding(object: &Manifest) -> bool {
    matches!(object.kind(), "RoleBinding" | "ClusterRoleBinding") && !object.is_namesake()
}

fn covers(list: Node<'_>, item: &str) -> bool {
    list.lists(item) || list.lists("*")
}
