//! Whether a service account has the rights that a CSV asks for, as OLM works that out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::answers::{items, name_of, namespace_of, text};
use super::{Install, RBAC, shell};
use crate::kube::rbac::{self, PolicyRule, Rights};

pub(super) struct Granted<'a> {
    pub(super) rules: Vec<PolicyRule>,
    /// Why there may be more.
    pub(super) unknown: Option<String>,
    /// Bindings to groups of service accounts. Kubernetes honours them, and OLM does not.
    pub(super) group_bindings: BTreeSet<&'a str>,
}

impl<'a> Install<'a> {
    pub(super) fn granted(&self, account: &str, is_cluster_wide: bool) -> Granted<'a> {
        let mut granted = Granted {
            rules: Vec::new(),
            unknown: None,
            group_bindings: BTreeSet::new(),
        };
        let lists = [self.facts.list(RBAC, "", "clusterrolebindings")].into_iter();
        let lists = lists.chain(
            (!is_cluster_wide).then(|| self.facts.list(RBAC, self.namespace, "rolebindings")),
        );
        let bindings: Vec<&Value> = lists
            .flat_map(|list| {
                list.map_err(|why| granted.unknown = Some(why))
                    .unwrap_or_default()
            })
            .collect();
        let (user, group) = (
            format!("system:serviceaccount:{}:{account}", self.namespace),
            format!("system:serviceaccounts:{}", self.namespace),
        );
        for binding in bindings
            .into_iter()
            .filter(|binding| self.foreign_owner(binding).is_none())
        {
            let names_account = |subject: &Value| match text(&subject["kind"]) {
                "ServiceAccount" => {
                    subject["name"] == account
                        && subject["namespace"]
                            .as_str()
                            .unwrap_or(namespace_of(binding))
                            == self.namespace
                }
                kind => kind == "User" && subject["name"] == user,
            };
            let subjects = items(&binding["subjects"]);
            if !subjects.iter().any(names_account) {
                granted.group_bindings.extend(
                    subjects
                        .iter()
                        .any(|subject| subject["name"] == group)
                        .then(|| name_of(binding)),
                );
                continue;
            }
            let (namespace, plural) = if binding["roleRef"]["kind"] == "Role" {
                (self.namespace, "roles")
            } else {
                ("", "clusterroles")
            };
            match self
                .facts
                .object(RBAC, namespace, plural, text(&binding["roleRef"]["name"]))
                .known()
            {
                Ok(Some(role)) if self.foreign_owner(role).is_none() => {
                    granted.rules.extend(
                        items(&role["rules"])
                            .iter()
                            .filter_map(|rule| serde_json::from_value(rule.clone()).ok()),
                    );
                }
                Ok(_) => {}
                Err(why) => granted.unknown = Some(why),
            }
        }
        granted
    }

    /// Creates a role with these rights and binds it. Its name follows from them, so it replaces no earlier one.
    pub(super) fn command_to_grant(
        &self,
        account: &str,
        is_cluster_wide: bool,
        rights: &Rights<'_>,
    ) -> String {
        let rules = json!(rbac::rules_for(rights));
        let checksum = rules.to_string().bytes().fold(0_u32, |sum, byte| {
            sum.wrapping_mul(31).wrapping_add(byte.into())
        });
        let (name, kind) = (
            format!("{}-{account}-{checksum:08x}", self.namespace),
            if is_cluster_wide {
                "ClusterRole"
            } else {
                "Role"
            },
        );
        let metadata = if is_cluster_wide {
            json!({"name": name})
        } else {
            json!({"name": name, "namespace": self.namespace})
        };
        let binding = json!({
            "apiVersion": RBAC,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}],
        });
        shell::apply(
            self.kubectl,
            &[
                json!({"apiVersion": RBAC, "kind": kind, "metadata": metadata, "rules": rules}),
                binding,
            ],
        )
    }
}
