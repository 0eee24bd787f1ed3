//! Whether a service account has the rights that a CSV asks for, as OLM works that out.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::kube::rbac::{self, PolicyRule, Rights};
use crate::olm::bundle::PermissionEntry;
use crate::olm::install::{Install, Known, RBAC, items, name_of, namespace_of, shell, text};

/// The rights that an account has on the cluster.
#[derive(Default)]
pub(super) struct Granted<'a> {
    pub(super) rules: Vec<PolicyRule>,
    /// Why there may be more.
    pub(super) unknown: Option<String>,
    /// Bindings to groups of service accounts. Kubernetes honours them, and OLM does not.
    pub(super) group_bindings: BTreeSet<&'a str>,
}

impl<'a> Install<'a> {
    /// What the entry's account may do within the entry's scope.
    pub(super) fn granted(&self, entry: PermissionEntry<'_>) -> Granted<'a> {
        let mut lists = vec![self.facts.list(RBAC, None, "clusterrolebindings")];
        if !entry.is_cluster_wide {
            lists.push(self.facts.list(RBAC, Some(self.namespace), "rolebindings"));
        }

        let mut granted = Granted::default();
        let mut bindings = Vec::new();
        for list in lists {
            match list {
                Ok(found) => bindings.extend(found),
                Err(why) => granted.unknown = Some(why),
            }
        }

        let account = entry.account().text();
        for binding in bindings {
            if self.foreign_owner(binding).is_some() {
                continue;
            }
            if self.binds_account(binding, &account) {
                match self.rules_bound_by(binding) {
                    Ok(rules) => granted.rules.extend(rules),
                    Err(why) => granted.unknown = Some(why),
                }
            } else if self.binds_all_accounts(binding) {
                granted.group_bindings.insert(name_of(binding));
            }
        }
        granted
    }

    /// Whether a binding names the account, as such or as a user.
    fn binds_account(&self, binding: &Value, account: &str) -> bool {
        let user = format!("system:serviceaccount:{}:{account}", self.namespace);

        let mut subjects = items(&binding["subjects"]).iter();
        subjects.any(|subject| match text(&subject["kind"]) {
            "ServiceAccount" => {
                let namespace = subject["namespace"].as_str().or(namespace_of(binding));
                subject["name"] == account && namespace == Some(self.namespace)
            }
            "User" => subject["name"] == user,
            _ => false,
        })
    }

    /// Whether a binding names the group of all the namespace's accounts.
    fn binds_all_accounts(&self, binding: &Value) -> bool {
        let group = format!("system:serviceaccounts:{}", self.namespace);
        let subjects = items(&binding["subjects"]);
        subjects.iter().any(|subject| subject["name"] == group)
    }

    /// The rules of a binding's role. A role that is absent, or another CSV's, gives none.
    fn rules_bound_by(&self, binding: &Value) -> Known<Vec<PolicyRule>> {
        let name = text(&binding["roleRef"]["name"]);
        let role = if binding["roleRef"]["kind"] == "Role" {
            self.live_object(RBAC, "roles", name)?
        } else {
            self.facts.object(RBAC, None, "clusterroles", name)?
        };

        let Some(role) = role.filter(|role| self.foreign_owner(role).is_none()) else {
            return Ok(Vec::new());
        };
        let rules = items(&role["rules"]).iter();
        Ok(rules
            .filter_map(|rule| PolicyRule::deserialize(rule).ok())
            .collect())
    }

    /// Creates a role with these rights and binds it to the entry's account. Its name follows from
    /// the rights, so it replaces no earlier one.
    pub(super) fn command_to_grant(
        &self,
        entry: PermissionEntry<'_>,
        rights: &Rights<'_>,
    ) -> String {
        let namespace = self.namespace;
        let account = entry.account().text();
        let rules = json!(rbac::rules_for(rights));
        let name = format!("{namespace}-{account}-{:08x}", checksum(&rules.to_string()));

        let mut kind = "ClusterRole";
        let mut metadata = json!({"name": name});
        if !entry.is_cluster_wide {
            kind = "Role";
            metadata["namespace"] = json!(namespace);
        }

        let role = json!({"apiVersion": RBAC, "kind": kind, "metadata": metadata, "rules": rules});
        let binding = json!({
            "apiVersion": RBAC,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
        });
        shell::apply(self.kubectl, &[role, binding])
    }
}

/// A short number that tells texts apart, and is the same in every run.
fn checksum(text: &str) -> u32 {
    let mut sum: u32 = 0;
    for byte in text.bytes() {
        sum = sum.wrapping_mul(31).wrapping_add(byte.into());
    }
    sum
}
