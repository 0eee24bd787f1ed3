//! The rights that installing a bundle hands out.

use super::{Bundle, Manifest};
use crate::kube::rbac::{PolicyRule, Rights};
use crate::yaml::Node;

pub(crate) struct Grant<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) rule: PolicyRule,
    pub(crate) is_cluster_wide: bool,
}

impl Grant<'_> {
    /// What this gives that none of `others` does, to whichever account.
    pub(crate) fn beyond(&self, others: &[Grant<'_>]) -> Rights<'_> {
        let as_wide = others
            .iter()
            .filter(|other| other.is_cluster_wide || !self.is_cluster_wide);
        self.rule.uncovered(as_wide.map(|other| &other.rule))
    }
}

impl Bundle {
    /// The CSV's permissions, and the rules of the roles that the bundle both ships and binds.
    pub(crate) fn grants(&self) -> Vec<Grant<'_>> {
        let asked = self.csv().into_iter().flat_map(|csv| csv.permissions());
        let bindings = self
            .objects()
            .filter(|object| matches!(object.kind(), "RoleBinding" | "ClusterRoleBinding"));
        let bound = bindings.filter_map(|binding| {
            Some((
                self.role_of(binding)?.root(),
                binding.kind() == "ClusterRoleBinding",
            ))
        });
        let rules = asked.chain(bound).flat_map(|(holder, is_cluster_wide)| {
            holder.field("rules").items().map(move |node| Grant {
                node,
                rule: PolicyRule::of(node),
                is_cluster_wide,
            })
        });
        rules.collect()
    }

    /// The role that a binding names, if the bundle ships it.
    pub(crate) fn role_of(&self, binding: &Manifest) -> Option<&Manifest> {
        let named = |field| binding.root().field("roleRef").field(field).str();
        self.object(named("kind"), named("name"))
    }

    pub(crate) fn object(&self, kind: &str, name: &str) -> Option<&Manifest> {
        self.objects()
            .find(|object| object.kind() == kind && object.metadata().name() == name)
    }
}
