//! Holds a whole custom resource to its schema.

use super::StatusSubresource;
use super::cel_values::{RuleOccasion, RuleResults, RuleRunner};
use super::conform::{self, ValueRole};
use super::effort::Effort;
use super::instance::{Instance, Preparation, ValueLevel};
use crate::kube::cel::RunBudget;
use crate::kube::metadata::Fault;
use crate::yaml::Node;

/// What the API server makes of a new custom resource.
pub(crate) struct Admission<'a> {
    /// The fields that are dropped, since the schema lacks them.
    pub(crate) pruned: Vec<Node<'a>>,
    pub(crate) schema_faults: Vec<Fault<'a>>,
    instance: Instance<'a>,
    schema: Node<'a>,
}

impl<'a> Admission<'a> {
    /// Finds nothing if there are schema faults: the server runs CEL only on a value that fits.
    pub(crate) fn run_rules(&self, budget: &mut RunBudget) -> RuleResults<'a> {
        if !self.schema_faults.is_empty() {
            return RuleResults::default();
        }
        RuleRunner::new(self.schema, RuleOccasion::Creation, budget)
            .run(&self.instance, self.schema)
    }
}

/// Takes a resource through the steps of its creation, up to its CEL rules. Fails, and says why, if
/// that is too much work.
pub(crate) fn admit<'a>(
    resource: Node<'a>,
    schema: Node<'a>,
    status: StatusSubresource,
    effort: &mut Effort,
) -> Result<Admission<'a>, &'static str> {
    let mut preparation = Preparation::with_defaults(effort);
    let mut instance = preparation.prepare(resource, schema, ValueLevel::Resource);
    if status == StatusSubresource::Enabled {
        // It can be written only through the subresource.
        instance.fields.retain(|field| field.name != "status");
    }

    let pruned = preparation.pruned;
    let schema_faults = conform::faults(&instance, schema, ValueRole::Resource, effort);
    effort.finish_value()?;

    Ok(Admission {
        pruned,
        schema_faults,
        instance,
        schema,
    })
}

/// What OLM finds when it holds a stored object to a new schema. It applies no defaults, and runs
/// no CEL.
pub(crate) fn faults_of_stored<'a>(
    resource: Node<'a>,
    schema: Node<'a>,
) -> Result<Vec<Fault<'a>>, &'static str> {
    let mut effort = Effort::default();
    let instance =
        Preparation::without_defaults(&mut effort).prepare(resource, schema, ValueLevel::Resource);
    let faults = conform::faults(&instance, schema, ValueRole::Resource, &mut effort);
    effort.finish_value()?;
    Ok(faults)
}
