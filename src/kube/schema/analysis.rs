//! What the API server would say of a CRD's schemas.

use super::effort::Effort;
use crate::kube::cel::{CelRefusal, DatedFunction, RunBudget};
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
    /// The rules that could not be run on a default, each with the reason.
    pub(crate) undecided_defaults: Vec<(NodeId, &'static str)>,
    /// Each default that was not held to its schema, and why.
    pub(crate) unchecked_defaults: Vec<(NodeId, &'static str)>,
    /// The estimated cost of all the expressions in the schema that was added last.
    pub(crate) total_cost: u64,
    /// What is left for running rules on defaults.
    pub(super) budget: RunBudget,
    pub(super) effort: Effort,
    /// Whether one of the refusals is certain.
    pub(super) has_invalid_expression: bool,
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
    pub(crate) refusal: CelRefusal,
}

/// An expression, and the newest function that it calls.
#[derive(Debug)]
pub(crate) struct VersionNeed {
    pub(crate) expression: NodeId,
    pub(crate) function: DatedFunction,
}

impl Analysis {
    /// Whether nothing was found for which every API server refuses the CRD.
    pub(crate) fn is_sound(&self) -> bool {
        self.faults.is_empty() && !self.has_invalid_expression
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
