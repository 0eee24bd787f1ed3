//! What the API server would say of a CRD's schemas.

use super::conform::{self, ValueRole};
use super::instance::{Preparation, ValueLevel};
use super::structure::{self, PlacedSchema};
use super::{StatusSubresource, cel_rules, cel_values};
use crate::kube::cel::{DatedFunction, Refusal};
use crate::kube::metadata::Fault;
use crate::yaml::{Node, NodeId};

/// What is wrong with a CRD's schemas. It depends on no option, so bundles that share the file
/// share this too.
#[derive(Debug, Default)]
pub(crate) struct Analysis {
    pub(crate) faults: Vec<SchemaFault>,
    /// The CEL expressions that did not compile here.
    pub(crate) refusals: Vec<RefusedExpression>,
    /// The expressions that older versions of Kubernetes refuse.
    pub(crate) needs: Vec<VersionNeed>,
    /// The expressions for which only a least cost is known.
    pub(crate) uncertain_costs: Vec<NodeId>,
}

/// Something for which every API server refuses the CRD.
#[derive(Debug)]
pub(crate) struct SchemaFault {
    pub(crate) topic: Topic,
    pub(crate) node: NodeId,
    pub(crate) message: String,
}

/// Which rule reports a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Type,
    ArrayItems,
    ForbiddenKeyword,
    AdditionalProperties,
    RootMetadata,
    RootKeywords,
    Junctor,
    Extension,
    Default,
    ListType,
    ListMapKey,
    Pattern,
    CelCompile,
    CelCost,
    CelOldSelf,
    CelFields,
}

#[derive(Debug)]
pub(crate) struct RefusedExpression {
    pub(crate) expression: NodeId,
    pub(crate) refusal: Refusal,
}

/// An expression, and the newest function that it calls.
#[derive(Debug)]
pub(crate) struct VersionNeed {
    pub(crate) expression: NodeId,
    pub(crate) function: DatedFunction,
}

impl Analysis {
    /// Judges the schema of one version.
    pub(crate) fn add_schema(&mut self, root: Node<'_>, status: StatusSubresource) {
        let structure = structure::check(root, status);
        // As on the server, defaults and CEL are looked at only if the structure is sound.
        if !structure.faults.is_empty() {
            self.faults.extend(structure.faults);
            return;
        }

        cel_rules::check(root, &structure.notable, self);
        for schema in &structure.notable {
            for fault in faults_of_default(schema) {
                let message = format!("the default does not fit its schema: {}", fault.message);
                self.fault(Topic::Default, fault.node, message);
            }
        }
    }

    /// Whether nothing was found for which every API server refuses the CRD.
    pub(crate) fn is_sound(&self) -> bool {
        let has_invalid_expression = self
            .refusals
            .iter()
            .any(|refused| matches!(refused.refusal, Refusal::Invalid(_)));
        self.faults.is_empty() && !has_invalid_expression
    }

    pub(super) fn fault(&mut self, topic: Topic, node: Node<'_>, message: impl Into<String>) {
        self.faults.push(SchemaFault::new(topic, node, message));
    }
}

impl SchemaFault {
    pub(super) fn new(topic: Topic, node: Node<'_>, message: impl Into<String>) -> Self {
        Self {
            topic,
            node: node.id(),
            message: message.into(),
        }
    }
}

/// A default must fit its own schema, without the help of its children's defaults.
fn faults_of_default<'a>(schema: &PlacedSchema<'a>) -> Vec<Fault<'a>> {
    let default = schema.node.get("default");
    if !default.is_set() || schema.position.is_under_map {
        return Vec::new();
    }

    let level = if schema.position.is_root {
        ValueLevel::Resource
    } else {
        ValueLevel::Inner
    };
    let mut preparation = Preparation::without_defaults();
    let instance = preparation.prepare(default, schema.node, level);

    let mut faults = conform::faults(&instance, schema.node, ValueRole::Default);
    if faults.is_empty() {
        faults = cel_values::run_rules(&instance, schema.node).broken;
    }
    for field in preparation.pruned {
        faults.push(Fault::new(field.key(), "this field is not in the schema"));
    }
    faults
}
