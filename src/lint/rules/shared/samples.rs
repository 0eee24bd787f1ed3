//! Edits that the examples of several groups start from.

use crate::lint::rule::example::*;
pub(crate) use crate::lint::rules::crd::names::BETA_CRD;
pub(crate) use crate::lint::rules::webhook::{WEBHOOK, webhook};

pub(crate) const CONVERTING_WEBHOOK: Edit = CSV.set(
    "/spec/webhookdefinitions",
    "[{type: ConversionWebhook, generateName: convert.acme.example, deploymentName: widget-operator, sideEffects: None, \
     admissionReviewVersions: [v1], conversionCRDs: [widgets.acme.example]}]",
);
