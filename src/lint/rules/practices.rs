//! The Operator Framework's good practices.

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
    check: Check::Csv(|csv, cx| {
        if !csv.spec("install.spec.deployments").is_set() {
            cx.report(
                csv.spec("install.spec.deployments"),
                "the CSV has no list of deployments",
            );
        }
    }),
    fails: &[&[Edit::OperatorSdkProfile, CSV.remove("/spec/install/spec")]],
    passes: &[&[CSV.set("/spec/install/spec/deployments", "[]")]],
    ..PRACTICE
};

const RESOURCE_REQUESTS: Rule = Rule {
    id: "practices/resource-requests",
    summary: "A container does not request CPU and memory",
    reason: "A namespace with a quota refuses the pod, and elsewhere it is the first to be evicted. operator-sdk is content with an empty `requests`.",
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
        let missing: Vec<&str> = ["cpu", "memory"]
            .into_iter()
            .filter(|name| !requests.get(name).is_set())
            .collect();
        let is_enough = missing.is_empty() || (cx.as_operator_sdk() && requests.is_set());
        if !is_enough {
            let place = if container.field("resources").is_present() {
                requests
            } else {
                container.field("name")
            };
            cx.report(
                place,
                format!(
                    "the container {} requests no {}",
                    quote(&container.field("name").text()),
                    list(missing, "or")
                ),
            );
        }
    }
}

const CRD_DESCRIPTION: Rule = Rule {
    id: "practices/crd-description",
    summary: "An owned or required CRD has no description",
    reason: "Consoles show it when users choose an API.",
    help: "add a `description` to the entry",
    check: Check::Csv(|csv, cx| {
        for entry in csv
            .owned_crds()
            .chain(csv.required_crds())
            .filter(|entry| entry.field("description").text().is_empty())
        {
            cx.report(
                entry.field("name"),
                format!("{} has no description", quote(&entry.field("name").text())),
            );
        }
    }),
    fails: &[&[OWNED.remove("description")]],
    passes: &[&[OWNED.set("description", "One toothed wheel.")]],
    ..PRACTICE
};

const CHANNEL_NAME: Rule = Rule {
    id: "practices/channel-name",
    summary: "A channel's name starts with none of `candidate`, `fast` and `stable`",
    reason: "With the usual names, users can tell how mature a channel is. operator-sdk has this rule, but never sees the channels in `metadata/`.",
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
    let stray = || {
        bundle
            .stray_annotation_files()
            .filter_map(|manifest| Annotations::of(manifest.document()))
            .last()
    };
    let Some(found) = (if cx.as_operator_sdk() {
        stray()
    } else {
        bundle.annotations()
    }) else {
        return;
    };
    let unusual = |key| {
        let mut names = found.value(key)?.split(',').map(str::trim);
        Some((
            found.get(key),
            names.find(|name| {
                !name.is_empty()
                    && !["candidate", "fast", "stable"]
                        .iter()
                        .any(|usual| name.starts_with(usual))
            })?,
        ))
    };
    if let Some((node, name)) =
        unusual(annotations::CHANNELS).or_else(|| unusual(annotations::DEFAULT_CHANNEL))
    {
        cx.report(
            node,
            format!(
                "the channel {} starts with none of `candidate`, `fast` and `stable`",
                quote(name)
            ),
        );
    }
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
    let lists_any = |list: Node<'_>, wanted: &[&str]| {
        wanted
            .iter()
            .chain(&["*", "[*]"])
            .any(|item| list.lists(item))
    };
    for rule in csv
        .policy_rules()
        .filter(|rule| rule.field("apiGroups").lists("apiextensions.k8s.io"))
    {
        if lists_any(rule.field("resources"), &["customresourcedefinitions"])
            && lists_any(rule.field("verbs"), &["create", "patch"])
        {
            cx.report(
                rule.field("verbs"),
                "this rule lets the operator create CRDs, which is OLM's job",
            );
        }
    }
}

/// The longest ending of a name that has the shape `N.N.N[-pre][+build]`.
pub(super) fn version_ending(name: &str) -> Option<&str> {
    let is_identifier = |part: &str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let has_shape = |text: &&str| {
        let (text, build) = text.split_once('+').unwrap_or((text, "0"));
        let (core, pre) = text.split_once('-').unwrap_or((text, "0"));
        let numbers: Vec<&str> = core.splitn(4, '.').collect();
        numbers.len() == 3
            && numbers.iter().all(|number| {
                !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
            })
            && pre.split('.').chain(build.split('.')).all(is_identifier)
    };
    // A longer name is an error anyway, and the search is quadratic.
    let starts = name
        .match_indices(|character: char| character.is_ascii_digit())
        .take(253);
    starts.map(|(start, _)| &name[start..]).find(has_shape)
}

const NAME_VERSION: Rule = Rule {
    id: "practices/name-version",
    summary: "The CSV's name does not end in a semantic version",
    reason: "Users and tools tell versions apart by the name.",
    help: "name it `<package>.v<version>`",
    check: Check::Csv(|csv, cx| {
        if version_ending(&csv.name().text())
            .and_then(version::strict)
            .is_none()
        {
            cx.report(
                csv.name(),
                "the CSV's name does not end in a semantic version",
            );
        }
    }),
    fails: &[
        &[CSV.set("/metadata/name", "widget-operator.v1.2")],
        &[CSV.set("/metadata/name", "widget-operator.v01.2.0")],
    ],
    passes: &[&[CSV.set("/metadata/name", "widget-operator.v1.2.0-rc.1")]],
    ..PRACTICE
};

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
    let mut after_marks = name.split(".v").skip(1);
    // A CSV with a release must have another form of name.
    let follows = if cx.as_operator_sdk() {
        after_marks.count() == 1
    } else {
        csv.spec("release").is_set()
            || after_marks.any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    if !follows {
        cx.report(
            csv.name(),
            "the CSV's name is not of the form `<package>.v<version>`",
        );
    }
}
