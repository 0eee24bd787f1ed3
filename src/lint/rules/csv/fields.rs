//! What a CSV needs in order to run anything: required fields, a strategy and images.

use crate::kube::decode::is_zero;
use crate::kube::split_api_version;
use crate::kube::types::Shape;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::image_references::{has_ipv6_host, reference_fault};
use crate::lint::rules::shared::prelude::*;

pub(super) const REQUIRED_FIELD_MISSING: Rule = Rule {
    id: "csv/required-field-missing",
    summary: "The CSV lacks its display name, its install strategy or its deployments",
    reason: "operator-sdk refuses the bundle, and without a strategy and deployments OLM has \
             nothing to run.",
    help: "add the field",
    check: Check::Csv(required_field_missing),
    fails: &[
        &[CSV.remove("/spec/displayName")],
        &[CSV.set("/spec/install", "{spec: {}}")],
        &[CSV.remove("/spec/install/strategy")],
        &[CSV.remove("/spec/install/spec/deployments")],
    ],
    passes: &[
        &[CSV.set("/spec/displayName", "Widgets")],
        &[CSV.set("/spec/install/spec/deployments", "[]")],
    ],
    ..ERROR_UNLESS_CHART
};

/// As operator-sdk does, this reports nothing under a value that is all zero.
fn required_field_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    require(csv, "metadata", "ObjectMeta", cx);
    if !require(csv, "spec", "CsvSpec", cx) {
        return;
    }

    require(csv, "spec.displayName", "string", cx);
    if !require(csv, "spec.install", "Install", cx) {
        return;
    }

    require(csv, "spec.install.strategy", "string", cx);
    if !is_zero(csv.spec("install.spec"), &Shape::named("InstallSpec")) {
        require(csv, "spec.install.spec.deployments", "[any]", cx);
    }
}

/// Reports a field that decodes to the zero value of its Go type. Returns whether it has another.
fn require(csv: Csv<'_>, path: &str, type_name: &'static str, cx: &mut Context<'_>) -> bool {
    let node = csv.root().fields(path);
    if !is_zero(node, &Shape::named(type_name)) {
        return true;
    }

    let state = if node.is_present() {
        "empty"
    } else {
        "missing"
    };
    cx.report(node, format!("`{path}` is {state}"));
    false
}

pub(super) const API_VERSION_MISSING: Rule = Rule {
    id: "csv/api-version-missing",
    summary: "The CSV has no `apiVersion`",
    reason: "operator-sdk refuses the bundle.",
    help: "write `apiVersion: operators.coreos.com/v1alpha1`",
    check: Check::Csv(api_version_missing),
    fails: &[
        &[CSV.remove("apiVersion")],
        &[CSV.set("apiVersion", "operators.coreos.com/")],
    ],
    passes: &[&[CSV.set("apiVersion", "operators.coreos.com/v1alpha1")]],
    ..ERROR_UNLESS_CHART
};

fn api_version_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.root().field("apiVersion");
    let (_, version) = split_api_version(node.str());
    if version.is_empty() {
        cx.report(node, "the CSV's `apiVersion` names no version");
    }
}

pub(super) const IMAGE_INVALID: Rule = Rule {
    id: "csv/image-invalid",
    summary: "A container's image is not an image reference",
    reason: "The API server stores the Deployment, but no node can pull the image, so the CSV \
             stays Installing.",
    fate: Some(Fate::InstallWaiting),
    help: "write HOST/PATH:TAG or HOST/PATH@sha256:DIGEST",
    check: Check::Csv(image_invalid),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[CONTAINER.set("image", "REPLACE_IMAGE")]],
    passes: &[&[CONTAINER.set("image", "registry.example/acme/widget-operator:v1.2.0")]],
    ..Rule::OWN_ERROR
};

fn image_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    for container in csv.containers() {
        let image = container.field("image");
        let name = image.text();

        // Nodes take an IPv6 address for a host, though operator-sdk does not.
        if has_ipv6_host(&name) {
            continue;
        }

        if let Some(fault) = reference_fault(&name) {
            let finding = cx.report(image, fault);
            if name.trim() != name {
                finding.yields_to(&["pod/image-whitespace"]);
            }
        }
    }
}

pub(super) const INSTALL_STRATEGY: Rule = Rule {
    id: "csv/install-strategy",
    summary: "The install strategy is not `deployment`",
    reason: "OLM knows no other.",
    fate: Some(Fate::NoPlan),
    help: "write `deployment`",
    check: Check::Csv(install_strategy),
    for_v1: ForV1::Silent,
    fails: &[&[CSV.set("/spec/install/strategy", "Deployment")]],
    passes: &[&[CSV.set("/spec/install/strategy", "deployment")]],
    ..Rule::OWN_ERROR
};

fn install_strategy(csv: Csv<'_>, cx: &mut Context<'_>) {
    check_optional_choice(cx, csv.spec("install.strategy"), &["deployment"]);
}
