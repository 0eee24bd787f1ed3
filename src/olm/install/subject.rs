//! One bundle, about to be installed in one namespace.

use serde_json::Value;

use super::{Answers, CRDS, Known};
use crate::olm::bundle::{Bundle, Csv};

/// What a cluster rule judges: a bundle, where it is to go, and what is known of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Install<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) csv: Csv<'a>,
    pub(crate) facts: &'a Answers,
    pub(crate) namespace: &'a str,
    /// Whether the CSV is applied with no Subscription, so that OLM creates nothing for it.
    pub(crate) by_hand: bool,
    /// The start of a command that reaches this cluster.
    pub(crate) kubectl: &'a str,
}

impl<'a> Install<'a> {
    /// The same install, with these answers from the cluster.
    pub(crate) fn knowing(self, facts: &'a Answers) -> Self {
        Self { facts, ..self }
    }

    /// The namespace's own object, if it exists.
    pub(crate) fn live_namespace(&self) -> Known<Option<&'a Value>> {
        self.facts.object("v1", None, "namespaces", self.namespace)
    }

    /// The cluster's CRD of this name.
    pub(crate) fn live_crd(&self, name: &str) -> Known<Option<&'a Value>> {
        self.facts
            .object(CRDS, None, "customresourcedefinitions", name)
    }

    /// An object in the install's namespace.
    pub(crate) fn live_object(
        &self,
        api: &str,
        plural: &str,
        name: &str,
    ) -> Known<Option<&'a Value>> {
        self.facts.object(api, Some(self.namespace), plural, name)
    }
}
