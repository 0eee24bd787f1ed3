//! Folds the roles of the operator's service accounts into the CSV's permissions.
//!
//! OLM makes these accounts, roles and bindings itself. All others are shipped as files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::input::{InputKind, InputObject, ProjectInput};
use super::remarks::Remarks;
use crate::base::wording::list;

/// A role's kind and name. As in a bundle, namespaces do not count.
type RoleKey<'a> = (&'a str, &'a str);

/// The rules of each account, by its name.
type RulesByAccount<'a> = BTreeMap<&'a str, Vec<&'a Value>>;

/// The project's RBAC objects, divided between the CSV and files.
#[derive(Default)]
pub(crate) struct Permissions<'a> {
    namespaced: RulesByAccount<'a>,
    cluster_wide: RulesByAccount<'a>,
    /// The roles, bindings and accounts that get files, in that order.
    pub(super) shipped: Vec<&'a InputObject>,
}

impl<'a> Permissions<'a> {
    pub(crate) fn divide(
        input: &'a ProjectInput,
        extra_accounts: &'a [String],
        remarks: &mut Remarks,
    ) -> Self {
        let accounts = operators_accounts(input, extra_accounts);
        let roles = roles_by_key(input, remarks);

        let mut permissions = Self::default();
        let mut folded = BTreeSet::new();
        let mut shipped_bindings = Vec::new();
        for binding in input
            .all(InputKind::RoleBinding)
            .chain(input.all(InputKind::ClusterRoleBinding))
        {
            let Some(role) = roles.get(&role_of(binding)) else {
                shipped_bindings.push(binding);
                continue;
            };

            let subjects = items(&binding.value["subjects"]);
            let ours: Vec<&str> = subjects
                .iter()
                .filter_map(account_name)
                .filter(|name| accounts.contains(name))
                .collect();
            for account in &ours {
                permissions.grant(account, role, binding);
                folded.insert(role_of(binding));
            }
            if ours.len() < subjects.len() {
                shipped_bindings.push(binding);
            }
        }

        for (key, role) in roles {
            if folded.contains(&key) {
                tell_of_aggregation(role, remarks);
            } else {
                permissions.shipped.push(role);
            }
        }
        for binding in shipped_bindings {
            if folded.contains(&role_of(binding)) {
                tell_of_lost_role(binding, remarks);
            }
            permissions.shipped.push(binding);
        }
        for account in input.all(InputKind::ServiceAccount) {
            if accounts.contains(account.name()) {
                tell_of_lost_content(account, remarks);
            } else {
                permissions.shipped.push(account);
            }
        }
        permissions
    }

    /// The binding decides the scope, so a RoleBinding narrows even a ClusterRole.
    fn grant(&mut self, account: &'a str, role: &'a InputObject, binding: &InputObject) {
        let scope = match binding.kind {
            InputKind::ClusterRoleBinding => &mut self.cluster_wide,
            _ => &mut self.namespaced,
        };
        let rules = scope.entry(account).or_default();
        rules.extend(items(&role.value["rules"]));
    }

    pub(super) fn namespaced_entries(&self) -> Vec<Value> {
        entries(&self.namespaced)
    }

    pub(super) fn cluster_wide_entries(&self) -> Vec<Value> {
        entries(&self.cluster_wide)
    }
}

fn entries(scope: &RulesByAccount<'_>) -> Vec<Value> {
    scope
        .iter()
        .filter(|(_, rules)| !rules.is_empty())
        .map(|(account, rules)| json!({"serviceAccountName": account, "rules": rules}))
        .collect()
}

fn operators_accounts<'a>(input: &'a ProjectInput, extra: &'a [String]) -> BTreeSet<&'a str> {
    let of_deployments = input.all(InputKind::Deployment).map(|deployment| {
        let pod = &deployment.value["spec"]["template"]["spec"];
        pod["serviceAccountName"].as_str().unwrap_or("default")
    });
    of_deployments
        .chain(extra.iter().map(String::as_str))
        .collect()
}

/// Of several roles with one name, the last counts.
fn roles_by_key<'a>(
    input: &'a ProjectInput,
    remarks: &mut Remarks,
) -> BTreeMap<RoleKey<'a>, &'a InputObject> {
    let mut roles = BTreeMap::new();
    for role in [
        input.distinct(InputKind::Role),
        input.distinct(InputKind::ClusterRole),
    ]
    .concat()
    {
        if let Some(earlier) = roles.insert((role.manifest.kind(), role.name()), role) {
            let message = format!(
                "{} is left out, since a later one has the same name",
                earlier.described()
            );
            remarks.loss(earlier.place(), message);
        }
    }
    roles
}

fn role_of(binding: &InputObject) -> RoleKey<'_> {
    let reference = &binding.value["roleRef"];
    let text = |field: &str| reference[field].as_str().unwrap_or_default();
    (text("kind"), text("name"))
}

fn account_name(subject: &Value) -> Option<&str> {
    if subject["kind"] != "ServiceAccount" {
        return None;
    }
    subject["name"].as_str()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn tell_of_aggregation(role: &InputObject, remarks: &mut Remarks) {
    if let Some(rule) = role.root().field("aggregationRule").set() {
        let message = format!(
            "the `aggregationRule` of {} is left out, since a CSV holds only rules; list them",
            role.described()
        );
        remarks.loss(rule, message);
    }
}

fn tell_of_lost_role(binding: &InputObject, remarks: &mut Remarks) {
    let (kind, name) = role_of(binding);
    let message = format!(
        "{} refers to the {kind} `{name}`, which goes into the CSV and will not exist under that \
         name; give the other subjects a role of their own",
        binding.described()
    );
    remarks.loss(binding.root().fields("roleRef.name"), message);
}

/// Labels are not told, since every scaffolded account has some.
fn tell_of_lost_content(account: &InputObject, remarks: &mut Remarks) {
    let lost: Vec<String> = [
        "imagePullSecrets",
        "secrets",
        "automountServiceAccountToken",
        "metadata/annotations",
    ]
    .into_iter()
    .filter(|path| account.value.pointer(&format!("/{path}")).is_some())
    .map(|path| format!("`{}`", path.replace('/', ".")))
    .collect();

    if !lost.is_empty() {
        let message = format!(
            "{} loses {}, since OLM makes the operator's accounts itself",
            account.described(),
            list(lost, "and")
        );
        remarks.loss(account.place(), message);
    }
}
