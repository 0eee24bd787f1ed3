//! One bundle, about to be installed in one namespace.

use serde_json::Value;

use super::paths::{API_SERVICES, escaped};
use super::{Answers, CRDS, Known, OlmVersion, Query, list_path, text};
use crate::olm::bundle::{Bundle, Csv, Manifest};
use crate::yaml::Node;

/// What a cluster rule judges: a bundle, where it is to go, and what is known of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Install<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) csv: Csv<'a>,
    pub(crate) facts: &'a Answers,
    pub(crate) olm: OlmVersion,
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

    pub(crate) fn is_on_openshift(&self) -> Known<bool> {
        Ok(self.facts.resources("security.openshift.io/v1")?.is_some())
    }

    /// The cluster's CRD of this name.
    pub(crate) fn live_crd(&self, name: &str) -> Known<Option<&'a Value>> {
        self.facts
            .object(CRDS, None, "customresourcedefinitions", name)
    }

    pub(crate) fn live_api_service(&self, name: &str) -> Known<Option<&'a Value>> {
        self.facts.object(API_SERVICES, None, "apiservices", name)
    }

    /// The object that has a manifest's kind and name, where the install would put that.
    pub(crate) fn live_counterpart(&self, manifest: &Manifest) -> Known<Option<&'a Value>> {
        let api = manifest.sent_as();
        let Some(resource) = self.facts.resource(api, manifest.kind())? else {
            return Ok(None);
        };

        let namespace = (resource["namespaced"] == true).then_some(self.namespace);
        let name = manifest.metadata().name();
        self.facts
            .object(api, namespace, text(&resource["name"]), &name)
    }

    /// The namespace's pods that have all these labels. Without labels, no pod is meant.
    pub(crate) fn pods_labelled(&self, labels: Node<'_>) -> Known<&'a [Value]> {
        let terms: Vec<String> = labels
            .entries()
            .map(|(key, value)| format!("{key}={}", value.text()))
            .collect();
        if terms.is_empty() {
            return Ok(&[]);
        }

        let list = list_path("v1", Some(self.namespace), "pods");
        let path = format!("{list}?labelSelector={}", escaped(&terms.join(",")));
        self.facts.listed(Query::List(path))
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
