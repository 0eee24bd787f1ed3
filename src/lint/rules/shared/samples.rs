//! Edits that the examples of several groups start from.

use crate::lint::rule::example::*;

/// Replaces the CRD with a valid one of the removed API `v1beta1`.
pub(crate) const BETA_CRD: Edit = CRD.write(
    "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata:\n  \
     name: widgets.acme.example\nspec:\n  group: acme.example\n  \
     names: {kind: Widget, plural: widgets}\n  version: v1\n",
);

/// Gives the CSV a valid admission webhook.
pub(crate) const WEBHOOK: Edit = CSV.set(
    "/spec/webhookdefinitions",
    "[{type: ValidatingAdmissionWebhook, generateName: check.acme.example, \
     deploymentName: widget-operator, sideEffects: None, admissionReviewVersions: [v1], \
     rules: [{apiGroups: [acme.example], apiVersions: [v1], resources: [widgets], \
     operations: [CREATE]}]}]",
);

/// Gives the CSV a valid conversion webhook.
pub(crate) const CONVERTING_WEBHOOK: Edit = CSV.set(
    "/spec/webhookdefinitions",
    "[{type: ConversionWebhook, generateName: convert.acme.example, \
     deploymentName: widget-operator, sideEffects: None, admissionReviewVersions: [v1], \
     conversionCRDs: [widgets.acme.example]}]",
);

/// Sets a field of the webhook that [`WEBHOOK`] or [`CONVERTING_WEBHOOK`] added.
pub(crate) const fn webhook(field: &'static str, yaml: &'static str) -> Edit {
    CSV.at("/spec/webhookdefinitions/0").set(field, yaml)
}

/// Gives the CSV a valid API service.
pub(crate) const API_SERVICE: Edit = CSV.set(
    "/spec/apiservicedefinitions",
    "{owned: [{name: gears, group: gears.acme.example, version: v1, kind: Gear, \
     deploymentName: widget-operator}]}",
);

/// Sets a field of the API service that [`API_SERVICE`] added.
pub(crate) const fn api_service(field: &'static str, yaml: &'static str) -> Edit {
    CSV.at("/spec/apiservicedefinitions/owned/0")
        .set(field, yaml)
}

/// Adds a deployment with the name of the fixture's, and another pod.
pub(crate) const SECOND_DEPLOYMENT: Edit = CSV.set(
    "/spec/install/spec/deployments/-",
    "{name: widget-operator, spec: {selector: {matchLabels: &labels {app: widget-operator}}, \
     template: {metadata: {labels: *labels}, spec: {containers: [{name: gears, image: gears}]}}}}",
);

/// Gives that webhook a port, without which it is valid for OLM v0 alone.
pub(crate) const WEBHOOK_PORT: Edit = webhook("containerPort", "443");
