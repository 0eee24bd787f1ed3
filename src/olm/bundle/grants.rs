//! The rights that installing a bundle hands out.

use std::collections::BTreeSet;

use super::{Bundle, Csv, Manifest};
use crate::kube::rbac::{GrantedRights, PolicyRule, Rights};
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

    /// What this gives that the others do not, to whichever account.
    pub(crate) fn beyond(&self, others: &HeldRights<'_>) -> Rights<'_> {
        let as_wide = if self.is_cluster_wide {
            &others.cluster_wide
        } else {
            &others.in_namespace
        };
        self.rule.uncovered(as_wide)
    }
}

/// What some grants give together.
pub(crate) struct HeldRights<'a> {
    cluster_wide: GrantedRights<'a>,
    in_namespace: GrantedRights<'a>,
}

impl<'a> HeldRights<'a> {
    pub(crate) fn of(grants: &'a [Grant<'_>]) -> Self {
        let cluster_wide = grants.iter().filter(|grant| grant.is_cluster_wide);
        Self {
            cluster_wide: GrantedRights::by(cluster_wide.map(|grant| &grant.rule)),
            in_namespace: GrantedRights::by(grants.iter().map(|grant| &grant.rule)),
        }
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

        let mut bound = BTreeSet::new();
        for object in self.objects() {
            let is_cluster_wide = match object.kind() {
                "ClusterRoleBinding" => true,
                "RoleBinding" => false,
                _ => continue,
            };
            if let Some(role) = self.role_of(object)
                && bound.insert((role.path(), is_cluster_wide))
            {
                for rule in role.root().field("rules").items() {
                    grants.push(Grant::new(rule, is_cluster_wide));
                }
            }
        }
        grants
    }

    /// How many rights the rules of the CSV and of all roles stand for.
    pub(super) fn count_rights(&self) -> u64 {
        let of_csvs = self.csvs().flat_map(Csv::policy_rules);
        let of_objects = self
            .objects()
            .flat_map(|object| object.root().field("rules").items());
        of_csvs
            .chain(of_objects)
            .map(PolicyRule::count_rights)
            .fold(0, u64::saturating_add)
    }

    /// The role that a binding names, if the bundle ships it.
    pub(crate) fn role_of(&self, binding: &Manifest) -> Option<&Manifest> {
        let role = binding.root().field("roleRef");
        self.object(role.field("kind").str(), role.field("name").str())
    }
}
