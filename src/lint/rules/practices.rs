//! `practices/*`: the Operator Framework's good practices.

use super::shared::csv_names::version_ending;
use super::shared::prelude::*;
use crate::base::go::version;
use crate::lint::report::Severity;
use crate::olm::bundle::annotations::{self, Annotations};

pub(super) const RULES: &[Rule] = &[
    DEPLOYMENTS_MISSING,
    RESOURCE_REQUESTS,
    CRD_DESCRIPTION,
    CHANNEL_NAME,
    CRD_RBAC,
    NAME_VERSION,
    NAME_CONVENTION,
];

/// The base of this group's rules.
const PRACTICE: Rule = Rule {
    when: When::Selected(&[Optional::GoodPractices]),
    ..Rule::WARNING
};

const DEPLOYMENTS_MISSING: Rule = Rule {
    id: "practices/deployments-missing",
    severity: Severity::Error,
    summary: "The CSV has no list of deployments",
    reason: "OLM has nothing to run.",
    help: "add `spec.install.spec.deployments`",
    yields_to: &["csv/required-field-missing"],
    check: Check::Csv(deployments_missing),
    fails: &[&[Edit::OperatorSdkProfile, CSV.remove("/spec/install/spec")]],
    passes: &[&[CSV.set("/spec/install/spec/deployments", "[]")]],
    ..PRACTICE
};

fn deployments_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let deployments = csv.spec("install.spec.deployments");
    if !deployments.is_set() {
        cx.report(deployments, "the CSV has no list of deployments");
    }
}

const RESOURCE_REQUESTS: Rule = Rule {
    id: "practices/resource-requests",
    summary: "A container does not request CPU and memory",
    reason: "A namespace with a quota refuses the pod, and elsewhere it is the first to be \
             evicted. operator-sdk is content with an empty `requests`.",
    help: "set `resources.requests.cpu` and `resources.requests.memory`",
    check: Check::Csv(resource_requests),
    fails: &[
        &[CONTAINER.remove("resources")],
        &[CONTAINER.set("resources", "{requests: {cpu: 10m}}")],
    ],
    passes: &[
        &[CONTAINER.set("resources", "{requests: {cpu: 10m, memory: 64Mi}}")],
        &[
            Edit::OperatorSdkProfile,
            CONTAINER.set("resources", "{requests: {}}"),
        ],
    ],
    ..PRACTICE
};

fn resource_requests(csv: Csv<'_>, cx: &mut Context<'_>) {
    for container in csv.pods().flat_map(|pod| pod.field("containers").items()) {
        let requests = container.fields("resources.requests");

        // operator-sdk is content with any `requests`.
        if cx.as_operator_sdk() && requests.is_set() {
            continue;
        }

        let missing: Vec<&str> = ["cpu", "memory"]
            .into_iter()
            .filter(|resource| !requests.get(resource).is_set())
            .collect();
        if missing.is_empty() {
            continue;
        }

        let name = container.field("name");
        let place = if container.field("resources").is_present() {
            requests
        } else {
            name
        };
        let message = format!(
            "the container {} requests no {}",
            quote(&name.text()),
            list(missing, "or")
        );
        cx.report(place, message);
    }
}

const CRD_DESCRIPTION: Rule = Rule {
    id: "practices/crd-description",
    summary: "An owned or required CRD has no description",
    reason: "Consoles show it when users choose an API.",
    help: "add a `description` to the entry",
    check: Check::Csv(crd_description),
    fails: &[&[OWNED.remove("description")]],
    passes: &[&[OWNED.set("description", "One toothed wheel.")]],
    ..PRACTICE
};

fn crd_description(csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.owned_crds().chain(csv.required_crds()) {
        if entry.field("description").text().is_empty() {
            let name = entry.field("name");
            cx.report(name, format!("{} has no description", quote(&name.text())));
        }
    }
}

const CHANNEL_NAME: Rule = Rule {
    id: "practices/channel-name",
    summary: "A channel's name starts with none of `candidate`, `fast` and `stable`",
    reason: "With the usual names, users can tell how mature a channel is. operator-sdk has this \
             rule, but never sees the channels in `metadata/`.",
    help: "name channels such as `stable`, `fast-v2` and `candidate`",
    check: Check::Bundle(channel_name),
    fails: &[&[ANNOTATIONS.set(annotations::CHANNELS, "'stable,alpha'")]],
    passes: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable,candidate-v2'")],
        &[
            Edit::OperatorSdkProfile,
            ANNOTATIONS.set(annotations::CHANNELS, "alpha"),
        ],
    ],
    ..PRACTICE
};

fn channel_name(bundle: &Bundle, cx: &mut Context<'_>) {
    // operator-sdk looks for the channels only in a manifest that is named like annotations.
    let found = if cx.as_operator_sdk() {
        bundle
            .stray_annotation_files()
            .filter_map(|manifest| Annotations::of(manifest.document()))
            .last()
    } else {
        bundle.annotations()
    };
    let Some(found) = found else {
        return;
    };

    // The default channel is usually among the channels, so one finding is enough.
    for key in [annotations::CHANNELS, annotations::DEFAULT_CHANNEL] {
        if let Some(name) = found.value(key).and_then(first_unusual_channel) {
            let message = format!(
                "the channel {} starts with none of `candidate`, `fast` and `stable`",
                quote(name)
            );
            cx.report(found.get(key), message);
            return;
        }
    }
}

fn first_unusual_channel(channels: &str) -> Option<&str> {
    const USUAL_STARTS: [&str; 3] = ["candidate", "fast", "stable"];

    channels
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .find(|name| !USUAL_STARTS.iter().any(|start| name.starts_with(start)))
}

const CRD_RBAC: Rule = Rule {
    id: "practices/crd-rbac",
    summary: "The operator may create CRDs",
    reason: "OLM checks upgrades and conflicts only for the CRDs that it installs itself.",
    help: "ship the CRDs in the bundle, and drop `create` and `patch` from the rule",
    check: Check::Csv(crd_rbac),
    fails: &[&[
        POLICY_RULE.set("apiGroups", "[apiextensions.k8s.io]"),
        POLICY_RULE.set("resources", "['*']"),
        POLICY_RULE.set("verbs", "[create]"),
    ]],
    passes: &[&[
        POLICY_RULE.set("apiGroups", "[apiextensions.k8s.io]"),
        POLICY_RULE.set("resources", "['*']"),
        POLICY_RULE.set("verbs", "[get]"),
    ]],
    ..PRACTICE
};

fn crd_rbac(csv: Csv<'_>, cx: &mut Context<'_>) {
    for rule in csv.policy_rules() {
        let verbs = rule.field("verbs");
        if rule.field("apiGroups").lists("apiextensions.k8s.io")
            && covers(rule.field("resources"), "customresourcedefinitions")
            && (covers(verbs, "create") || covers(verbs, "patch"))
        {
            let message = "this rule lets the operator create CRDs, which is OLM's job";
            cx.report(verbs, message);
        }
    }
}

/// Whether a list has an item, or what operator-sdk takes for a wildcard.
fn covers(list: Node<'_>, item: &str) -> bool {
    list.lists(item) || list.lists("*") || list.lists("[*]")
}

const NAME_VERSION: Rule = Rule {
    id: "practices/name-version",
    summary: "The CSV's name does not end in a semantic version",
    reason: "Users and tools tell versions apart by the name.",
    help: "name it `<package>.v<version>`",
    check: Check::Csv(name_version),
    fails: &[
        &[CSV.set("/metadata/name", "widget-operator.v1.2")],
        &[CSV.set("/metadata/name", "widget-operator.v01.2.0")],
    ],
    passes: &[&[CSV.set("/metadata/name", "widget-operator.v1.2.0-rc.1")]],
    ..PRACTICE
};

fn name_version(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    if version_ending(&name).and_then(version::strict).is_none() {
        let message = "the CSV's name does not end in a semantic version";
        cx.report(csv.name(), message);
    }
}

const NAME_CONVENTION: Rule = Rule {
    id: "practices/name-convention",
    summary: "The CSV's name does not have `.v` before its version",
    check: Check::Csv(name_convention),
    fails: &[
        &[CSV.set("/metadata/name", "widget-operator.1.2.0")],
        &[
            Edit::OperatorSdkProfile,
            CSV.set("/metadata/name", "widget.vault.v1.2.0"),
        ],
    ],
    passes: &[&[CSV.set("/metadata/name", "widget.vault.v1.2.0")]],
    ..NAME_VERSION
};

fn name_convention(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    let is_conventional = if cx.as_operator_sdk() {
        // operator-sdk counts the `.v` of `widget.vault` too.
        name.matches(".v").count() == 1
    } else {
        // A CSV with a release must have another form of name.
        csv.spec("release").is_set() || has_v_before_digit(&name)
    };

    if !is_conventional {
        let message = "the CSV's name is not of the form `<package>.v<version>`";
        cx.report(csv.name(), message);
    }
}

fn has_v_before_digit(name: &str) -> bool {
    name.split(".v")
        .skip(1)
        .any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}
