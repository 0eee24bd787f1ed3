//! The rights that installing a bundle hands out.

use super::{Bundle, Manifest};
use crate::kube::rbac::{PolicyRule, Rights};
use crate::yaml::Node;

/// One rule of a role that some account gets.
pub(crate) struct Grant<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) rule: PolicyRule,
    pub(crate) is_cluster_wide: bool,
}

impl<'a> Grant<'a> {
    fn new(node: Node<'a>, is_cluster_wide: bool) -> Self {
        Self {
            node,
            rule: PolicyRule::of(node),
            is_cluster_wide,
        }
    }

    /// What this gives that none of `others` does, to whichever account.
    pub(crate) fn beyond(&self, others: &[Grant<'_>]) -> Rights<'_> {
        let as_wide = others
            .iter()
            .filter(|other| other.is_cluster_wide || !self.is_cluster_wide);
        self.rule.uncovered(as_wide.map(|other| &other.rule))
    }
}

/// Where a right holds, for a message.
pub(crate) fn scope_in_words(is_cluster_wide: bool) -> &'static str {
    if is_cluster_wide {
        "cluster-wide"
    } else {
        "in the namespace"
    }
}

impl Bundle {
    /// The CSV's permissions, and the rules of the roles that the bundle both ships and binds.
    pub(crate) fn grants(&self) -> Vec<Grant<'_>> {
        let mut grants = Vec::new();
        if let Some(csv) = self.csv() {
            for entry in csv.permission_entries() {
                for rule in entry.rules().items() {
                    grants.push(Grant::new(rule, entry.is_cluster_wide));
                }
            }
        }

        for object in self.objects() {
            let is_cluster_wide = match object.kind() {
                "ClusterRoleBinding" => true,
                "RoleBinding" => false,
                _ => continue,
            };
            if let Some(role) = self.role_of(object) {
                for rule in role.root().field("rules").items() {
                    grants.push(Grant::new(rule, is_cluster_wide));
                }
            }
        }
        grants
    }

    /// The role that a binding names, if the bundle ships it.
    pub(crate) fn role_of(&self, binding: &Manifest) -> Option<&Manifest> {
        let role = binding.root().field("roleRef");
        self.object(role.field("kind").str(), role.field("name").str())
    }
}
