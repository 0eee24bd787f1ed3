//! Holds a whole custom resource to its schema.

use super::StatusSubresource;
use super::cel_values::{self, RuleResults};
use super::conform::{self, ValueRole};
use super::instance::{Preparation, ValueLevel};
use crate::kube::metadata::Fault;
use crate::yaml::Node;

/// What the API server makes of a new custom resource.
pub(crate) struct Admission<'a> {
    /// The fields that are dropped, since the schema lacks them.
    pub(crate) pruned: Vec<Node<'a>>,
    pub(crate) schema_faults: Vec<Fault<'a>>,
    /// Empty if there are schema faults: the server runs CEL only on a value that fits.
    pub(crate) rules: RuleResults<'a>,
}

/// Takes a resource through the steps of its creation.
pub(crate) fn admit<'a>(
    resource: Node<'a>,
    schema: Node<'a>,
    status: StatusSubresource,
) -> Admission<'a> {
    let mut preparation = Preparation::with_defaults();
    let mut instance = preparation.prepare(resource, schema, ValueLevel::Resource);
    if status == StatusSubresource::Enabled {
        // It can be written only through the subresource.
        instance.fields.retain(|field| field.name != "status");
    }

    let schema_faults = conform::faults(&instance, schema, ValueRole::Resource);
    let rules = if schema_faults.is_empty() {
        cel_values::run_rules(&instance, schema)
    } else {
        RuleResults::default()
    };
    Admission {
        pruned: preparation.pruned,
        schema_faults,
        rules,
    }
}

/// What OLM finds when it holds a stored object to a new schema. It applies no defaults, and runs
/// no CEL.
pub(crate) fn faults_of_stored<'a>(resource: Node<'a>, schema: Node<'a>) -> Vec<Fault<'a>> {
    let instance = Preparation::without_defaults().prepare(resource, schema, ValueLevel::Resource);
    conform::faults(&instance, schema, ValueRole::Resource)
}
