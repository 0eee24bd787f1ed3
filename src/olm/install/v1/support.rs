//! What OLM v1 itself demands of a bundle that it has read.

use std::collections::BTreeSet;

use super::render::{InstallSettings, converted_crd_names, is_conversion};
use super::{LoadedBundle, Refusal, RefusalKind};
use crate::base::duplicates::{Duplicate, duplicates};
use crate::base::location::Location;
use crate::base::wording::{list, quote};
use crate::kube::names::Form;
use crate::olm::bundle::{Bundle, Csv, DeclaredProperties, SUPPORTED_KINDS};
use crate::olm::catalog::property;
use crate::olm::install::prediction::Fate;
use crate::yaml::Node;

/// What a bundle with an `olm.constraint` requires.
pub(super) const A_CONSTRAINT: &str = "that a constraint is met";

/// Every refusal, but for those of reading.
pub(super) fn refusals(loaded: &LoadedBundle<'_>, settings: &InstallSettings) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    check_dependencies(loaded.written(), &mut refusals);
    check_kinds(loaded, &mut refusals);

    if let Some(csv) = loaded.csv() {
        for service in csv.owned_api_services() {
            let at = service.field("group").location();
            refusals.push(owns_api_service("the CSV", at));
        }

        let modes = csv.spec("installModes").location();
        let supports = |mode: &str| csv.supports_install_mode(mode);
        refusals.extend(unfit_install_modes("the CSV", modes, supports, settings));

        check_crds(loaded, csv, &mut refusals);
        check_deployments(csv, &mut refusals);
        check_webhooks(csv, &mut refusals);
        check_conversion(loaded, csv, &mut refusals);
    }
    refusals
}

pub(super) fn has_dependency(subject: &str, needed: &str, at: Location) -> Refusal {
    let message = format!("{subject} requires {needed}, and OLM v1 takes no dependencies");
    Refusal::new(RefusalKind::Dependency, Some(at), message)
}

pub(super) fn owns_api_service(subject: &str, at: Location) -> Refusal {
    let message = format!("{subject} owns an API service, which OLM v1 does not install");
    Refusal::new(RefusalKind::ApiService, Some(at), message)
}

/// `None` if a supported mode fits the namespaces that the operator is to watch.
pub(super) fn unfit_install_modes(
    subject: &str,
    at: Location,
    supports: impl Fn(&str) -> bool,
    settings: &InstallSettings,
) -> Option<Refusal> {
    let fitting: &[&str] = match (&settings.watch_namespace, &settings.namespace) {
        (None, _) => &["AllNamespaces"],
        (Some(_), None) => &["OwnNamespace", "SingleNamespace"],
        (Some(watched), Some(own)) if watched == own => &["OwnNamespace"],
        (Some(_), Some(_)) => &["SingleNamespace"],
    };
    if fitting.iter().any(|mode| supports(mode)) {
        return None;
    }

    let modes = list(fitting, "or");
    let purpose = match &settings.watch_namespace {
        Some(watched) => format!("to watch the namespace {}", quote(watched)),
        None => "unless it is given a namespace to watch".to_owned(),
    };
    let message = format!("{subject} does not support {modes}, which OLM v1 needs {purpose}");

    let mut refusal = Refusal::new(RefusalKind::InstallMode, Some(at), message);
    if settings.watch_namespace.is_some() {
        refusal = refusal.with_help(format!("support {modes}, or watch other namespaces"));
        refusal.fate = Some(Fate::InvalidConfiguration);
    }
    Some(refusal)
}

/// OLM v1 finds dependencies in the catalog's entry, which opm makes from these places.
fn check_dependencies(bundle: &Bundle, refusals: &mut Vec<Refusal>) {
    let mut refuse = |needed: String, place: Node<'_>| {
        refusals.push(has_dependency("the bundle", &needed, place.location()));
    };

    let listed = bundle.metadata().dependencies().into_iter();
    for dependency in listed.flat_map(Node::items) {
        let type_name = dependency.field("type");
        let as_property = match type_name.str() {
            property::PACKAGE => property::PACKAGE_REQUIRED,
            property::GVK => property::GVK_REQUIRED,
            other => other,
        };
        if let Some(needed) = required_by(as_property, dependency.field("value")) {
            refuse(needed, type_name);
        }
    }

    for property in DeclaredProperties::of(bundle).entries() {
        let type_name = property.field("type");
        if let Some(needed) = required_by(type_name.str(), property.field("value")) {
            refuse(needed, type_name);
        }
    }

    if let Some(csv) = bundle.csv() {
        for entry in csv.required_crds().chain(csv.required_api_services()) {
            let kind = entry.field("kind");
            refuse(format!("the API {}", quote(&kind.text())), kind);
        }
    }
}

/// What a property requires, in words. `None` if it is no dependency.
fn required_by(type_name: &str, value: Node<'_>) -> Option<String> {
    let quoted = |field| quote(&value.field(field).text());
    match type_name {
        property::PACKAGE_REQUIRED => Some(format!("the package {}", quoted("packageName"))),
        property::GVK_REQUIRED => Some(format!("the API {}", quoted("kind"))),
        property::CONSTRAINT => Some(A_CONSTRAINT.to_owned()),
        _ => None,
    }
}

fn check_kinds(loaded: &LoadedBundle<'_>, refusals: &mut Vec<Refusal>) {
    for object in loaded.shipped() {
        if !SUPPORTED_KINDS.contains(&object.kind()) {
            let kind = object.root().get("kind");
            let message = format!("OLM v1 installs no object of kind {}", quote(kind.str()));
            refusals.push(Refusal::of(RefusalKind::ObjectKind, kind, message));
        }
    }
}

/// OLM v1 goes by the names of CRDs alone.
fn check_crds(loaded: &LoadedBundle<'_>, csv: Csv<'_>, refusals: &mut Vec<Refusal>) {
    let names: Vec<Node<'_>> = loaded
        .crds()
        .map(|crd| crd.metadata().get("name"))
        .collect();
    for Duplicate { first, again } in duplicates(names.iter().copied(), Node::text) {
        let message = format!("two CRDs are named {}", quote(&again.text()));
        refusals.push(Refusal::of(RefusalKind::CrdDuplicate, again, message).with_rival(first));
    }

    let shipped: BTreeSet<_> = names.into_iter().map(Node::text).collect();
    for owned in csv.owned_crds().map(|entry| entry.field("name")) {
        let name = owned.text();
        // A broken file is a refusal of its own, and may hold the CRD.
        let may_be_unread =
            !loaded.refusals.is_empty() && loaded.bundle().broken_file_mentions(&name);
        if !shipped.contains(&name) && !may_be_unread {
            let message = format!("the CSV owns {}, but no CRD has that name", quote(&name));
            refusals.push(Refusal::of(RefusalKind::OwnedCrdMissing, owned, message));
        }
    }
}

fn check_deployments(csv: Csv<'_>, refusals: &mut Vec<Refusal>) {
    let names = csv.deployments().map(|deployment| deployment.field("name"));
    for name in names.clone() {
        let kind = RefusalKind::DeploymentName;
        refusals.extend(unless_subdomain(kind, "the deployment's name", name));
    }

    for Duplicate { first, again } in duplicates(names, Node::text) {
        let message = format!("two deployments are named {}", quote(&again.text()));
        let refusal = Refusal::of(RefusalKind::DeploymentDuplicate, again, message);
        refusals.push(refusal.with_rival(first));
    }
}

fn unless_subdomain(kind: RefusalKind, role: &str, node: Node<'_>) -> Option<Refusal> {
    let name = node.text();
    let fault = Form::Subdomain.fault(&name)?;
    let message = format!("{role} {} {fault}", quote(&name));
    Some(Refusal::of(kind, node, message))
}

fn check_webhooks(csv: Csv<'_>, refusals: &mut Vec<Refusal>) {
    for webhook in csv.webhooks() {
        let name = webhook.field("generateName");
        let kind = RefusalKind::WebhookName;
        refusals.extend(unless_subdomain(kind, "the webhook's name", name));

        let deployment = webhook.field("deploymentName");
        if csv.deployment(&deployment.text()).is_none() {
            let message = format!("the CSV has no deployment {}", quote(&deployment.text()));
            let kind = RefusalKind::WebhookDeployment;
            refusals.push(Refusal::of(kind, deployment, message));
        }

        if !is_conversion(webhook) {
            for rule in webhook.field("rules").items() {
                check_targets(rule, refusals);
            }
        }
    }

    let namesakes = duplicates(csv.webhooks(), |webhook| {
        ["type", "generateName"].map(|field| webhook.field(field).text())
    });
    for Duplicate { first, again } in namesakes {
        let name = again.field("generateName");
        let message = format!("two webhooks of one type are named {}", quote(&name.text()));
        let refusal = Refusal::of(RefusalKind::WebhookDuplicate, name, message)
            .with_rival(first.field("generateName"))
            .with_help("give each its own name");
        refusals.push(refusal);
    }
}

/// A broken webhook on these could not be removed again.
fn check_targets(rule: Node<'_>, refusals: &mut Vec<Refusal>) {
    let groups = rule.field("apiGroups");
    let mut forbidden: Vec<Node<'_>> = groups
        .items()
        .filter(|group| matches!(group.str(), "*" | "olm.operatorframework.io"))
        .collect();
    if groups.lists("admissionregistration.k8s.io") {
        let resources = rule.field("resources").items();
        forbidden.extend(resources.filter(|resource| covers_webhooks(resource.str())));
    }

    for target in forbidden {
        let message = format!("OLM v1 lets no webhook intercept {}", quote(target.str()));
        refusals.push(Refusal::of(RefusalKind::WebhookTarget, target, message));
    }
}

fn covers_webhooks(resource: &str) -> bool {
    let lower_case = resource.to_lowercase();
    let singular = lower_case.strip_suffix('s').unwrap_or(&lower_case);
    resource == "*"
        || singular == "mutatingwebhookconfiguration"
        || singular == "validatingwebhookconfiguration"
}

fn check_conversion(loaded: &LoadedBundle<'_>, csv: Csv<'_>, refusals: &mut Vec<Refusal>) {
    let refusal = |node, message| Refusal::of(RefusalKind::Conversion, node, message);

    let modes: BTreeSet<_> = csv.install_modes().collect();
    if let Some(webhook) = csv.webhooks().find(|webhook| is_conversion(*webhook))
        && !modes.iter().eq(["AllNamespaces"].iter())
    {
        let message = "a conversion webhook needs AllNamespaces to be the only supported mode";
        refusals.push(refusal(webhook.field("type"), message.to_owned()));
    }

    for Duplicate { first, again } in duplicates(converted_crd_names(csv), Node::text) {
        let message = format!("the CRD {} is converted twice", quote(&again.text()));
        let twice = refusal(again, message).with_rival(first);
        refusals.push(twice.with_help("list each CRD once, in one webhook"));
    }

    for node in converted_crd_names(csv) {
        let name = node.text();
        if csv.owned_entries_of(&name).is_empty() {
            refusals.push(refusal(
                node,
                format!("the CSV does not own {}", quote(&name)),
            ));
        }

        let crd = loaded.bundle().crd(&name);
        if crd.is_some_and(|crd| crd.spec("preserveUnknownFields").is_true()) {
            let message = "a CRD that preserves unknown fields cannot be converted".to_owned();
            let help = "set the CRD's `spec.preserveUnknownFields` to `false`";
            refusals.push(refusal(node, message).with_help(help));
        }
    }
}
