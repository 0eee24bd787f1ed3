//! The ClusterServiceVersion's own fields.

use crate::base::go::version;
use crate::kube::decode::is_zero;
use crate::kube::split_api_version;
use crate::kube::types::Shape;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::CONVERTING_WEBHOOK;
use crate::olm::bundle::CSV_KIND;

pub(crate) const RULES: &[Rule] = &[
    NAME_INVALID,
    REPLACES_INVALID,
    INSTALL_MODES_MISSING,
    CONVERSION_INSTALL_MODES,
    INSTALL_MODES_NONE_SUPPORTED,
    MIN_KUBE_VERSION_MISSING,
    MIN_KUBE_VERSION_INVALID,
    REQUIRED_FIELD_MISSING,
    ANNOTATION_CASE,
    PROPERTIES_ANNOTATION,
    API_VERSION_MISSING,
    INSTALL_MODES_DUPLICATE,
    INSTALL_MODE_UNKNOWN,
    MIN_KUBE_VERSION_ABOVE_TARGET,
    NAME_MISMATCH,
    IMAGE_INVALID,
];

fn check_csv_name(node: Node<'_>, role: &str, cx: &mut Context<'_>) {
    let form = if Form::Subdomain.accepts(&node.text()) {
        Form::LabelValue
    } else {
        Form::Subdomain
    };
    check_name(cx, node, role, form);
}

const NAME_INVALID: Rule = Rule {
    id: "csv/name-invalid",
    summary: "The CSV's name is malformed, or longer than 63 characters",
    reason: "The name is both an object's name and the value of the label `olm.owner`, so the install plan would fail.",
    help: "name it `<package>.v<version>`, in lower case, with `-` for any `+`",
    check: Check::Csv(|csv, cx| check_csv_name(csv.name(), "the CSV's name", cx)),
    fails: &[
        &[CSV.set("/metadata/name", "widget-operator.v1.2.0+build")],
        &[CSV.set(
            "/metadata/name",
            "a-widget-operator-whose-name-goes-on-for-rather-too-long-x.v1.2.0",
        )],
        &[CSV.remove("/metadata/name")],
    ],
    passes: &[&[CSV.set("/metadata/name", "widget-operator.v1.2.0-build")]],
    ..Rule::ERROR
};

const REPLACES_INVALID: Rule = Rule {
    id: "csv/replaces-invalid",
    summary: "`spec.replaces` cannot be the name of a CSV",
    reason: "No installed version could match it. operator-sdk refuses the bundle.",
    help: "give the `metadata.name` of the previous version's CSV",
    check: Check::Csv(|csv, cx| {
        if !csv.spec("replaces").text().is_empty() {
            check_csv_name(csv.spec("replaces"), "the replaced CSV's name", cx);
        }
    }),
    fails: &[&[CSV.set("/spec/replaces", "Widget-Operator.v1.1.0")]],
    passes: &[
        &[CSV.set("/spec/replaces", "widget-operator.v1.1.0")],
        &[CSV.set("/spec/replaces", "''")],
    ],
    ..Rule::ERROR
};

const INSTALL_MODES_MISSING: Rule = Rule {
    id: "csv/install-modes-missing",
    summary: "The CSV lists no install modes",
    reason: "No OperatorGroup would fit, and the CSV would fail with UnsupportedOperatorGroup.",
    help: "add `spec.installModes`, such as `[{type: AllNamespaces, supported: true}]`",
    check: Check::Csv(|csv, cx| {
        if csv.spec("installModes").items().len() == 0 {
            cx.report(
                csv.spec("installModes"),
                "the CSV has no `spec.installModes`",
            );
        }
    }),
    fails: &[
        &[CSV.remove("/spec/installModes")],
        &[CSV.set("/spec/installModes", "[]")],
    ],
    passes: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: true}]",
    )]],
    ..Rule::ERROR
};

const CONVERSION_INSTALL_MODES: Rule = Rule {
    id: "csv/conversion-install-modes",
    summary: "A CSV with a conversion webhook supports a mode other than AllNamespaces",
    reason: "A CRD has one converter for the whole cluster, so OLM installs such an operator only for all namespaces.",
    help: "support AllNamespaces, and no other mode",
    check: Check::Csv(conversion_install_modes),
    fails: &[&[
        CONVERTING_WEBHOOK,
        CSV.set("/spec/installModes/0/supported", "true"),
    ]],
    passes: &[&[CONVERTING_WEBHOOK]],
    ..Rule::ERROR
};

fn conversion_install_modes(csv: Csv<'_>, cx: &mut Context<'_>) {
    let is_wrong = |mode: &Node<'_>| {
        (mode.field("type").text() == "AllNamespaces") != mode.field("supported").is_true()
    };
    let Some(mode) = csv.spec("installModes").items().find(is_wrong) else {
        return;
    };
    let lists = csv
        .spec("webhookdefinitions")
        .items()
        .map(|webhook| webhook.field("conversionCRDs"));
    for converted in lists.filter(|converted| converted.items().len() > 0) {
        cx.report(
            converted,
            "a conversion webhook needs AllNamespaces to be the only supported install mode",
        )
        .related(mode.field("supported"), "this does not fit");
    }
}

const INSTALL_MODES_NONE_SUPPORTED: Rule = Rule {
    id: "csv/install-modes-none-supported",
    summary: "No install mode is supported",
    reason: "No OperatorGroup would fit, and the CSV would fail with UnsupportedOperatorGroup.",
    help: "set `supported: true` on at least one mode",
    check: Check::Csv(|csv, cx| {
        let modes = csv.spec("installModes");
        let is_off = |flag: Node<'_>| !flag.is_set() || flag.as_bool() == Some(false);
        if modes.items().len() > 0 && modes.items().all(|mode| is_off(mode.field("supported"))) {
            cx.report(modes, "no install mode is supported");
        }
    }),
    fails: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: false}]",
    )]],
    passes: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: true}]",
    )]],
    ..Rule::ERROR
};

const MIN_KUBE_VERSION_MISSING: Rule = Rule {
    id: "csv/min-kube-version-missing",
    summary: "The CSV does not say which Kubernetes it needs",
    reason: "OLM will try to install it on a cluster of any age.",
    help: "set `spec.minKubeVersion` to the oldest version that you test, such as `1.30.0`",
    check: Check::Csv(|csv, cx| {
        let text = csv.spec("minKubeVersion").text();
        if text.is_empty() || (text.trim().is_empty() && cx.as_operator_sdk()) {
            cx.report(
                csv.spec("minKubeVersion"),
                "the CSV has no `spec.minKubeVersion`",
            );
        }
    }),
    fails: &[&[CSV.remove("/spec/minKubeVersion")]],
    passes: &[&[CSV.set("/spec/minKubeVersion", "1.30.0")]],
    ..Rule::WARNING
};

const MIN_KUBE_VERSION_INVALID: Rule = Rule {
    id: "csv/min-kube-version-invalid",
    summary: "`spec.minKubeVersion` is not a full semantic version",
    reason: "With fewer than three parts the CSV would stay Pending. With a leading `v` it installs, but operator-sdk refuses it.",
    help: "write three numbers, such as `1.30.0`",
    check: Check::Csv(min_kube_version_invalid),
    fails: &[
        &[CSV.set("/spec/minKubeVersion", "'1.30'")],
        &[CSV.set("/spec/minKubeVersion", "v1.30.0")],
        &[CSV.set("/spec/minKubeVersion", "' '")],
    ],
    passes: &[
        &[CSV.set("/spec/minKubeVersion", "1.30.0")],
        &[CSV.set("/spec/minKubeVersion", "1.30.0-0")],
    ],
    ..Rule::ERROR
};

fn min_kube_version_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("minKubeVersion");
    let text = node.text();
    // operator-sdk takes blank for absent, except in the validators that look for removed APIs.
    let blank_is_absent = cx.as_operator_sdk()
        && !cx
            .options
            .selects_any(crate::lint::rules::removed_api::VALIDATORS);
    let passed_over = text.is_empty() || (text.trim().is_empty() && blank_is_absent);
    if passed_over || version::strict(&text).is_some() {
        return;
    }
    let (fault, fate) = match text.strip_prefix('v').and_then(version::strict) {
        Some(_) => (
            "has a leading `v`; that installs, but operator-sdk refuses it",
            None,
        ),
        None => (
            "is not a version of three parts",
            Some(Fate::RequirementsNotMet),
        ),
    };
    let written = node.as_written().unwrap_or_default();
    let finding = cx
        .report(node, format!("`minKubeVersion` {} {fault}", quote(written)))
        .ends_in(fate);
    if let Some(meant) = version::lenient(written) {
        finding.help(format!("write `{meant}`"));
    }
}

const REQUIRED_FIELD_MISSING: Rule = Rule {
    id: "csv/required-field-missing",
    summary: "The CSV lacks its display name, its install strategy or its deployments",
    reason: "operator-sdk refuses the bundle, and without a strategy and deployments OLM has nothing to run.",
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
    ..Rule::ERROR
};

fn required_field_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    // A path, its Go type, and whether it is required. Nothing is reported under a value that is all zero.
    const FIELDS: [(&str, &str, bool); 7] = [
        ("metadata", "ObjectMeta", true),
        ("spec", "CsvSpec", true),
        ("spec.displayName", "string", true),
        ("spec.install", "Install", true),
        ("spec.install.strategy", "string", true),
        ("spec.install.spec", "InstallSpec", false),
        ("spec.install.spec.deployments", "[any]", true),
    ];
    let mut zero: Vec<String> = Vec::new();
    for (path, type_name, required) in FIELDS {
        let node = csv.root().fields(path);
        if !zero.iter().any(|parent| path.starts_with(parent))
            && is_zero(node, &Shape::named(type_name))
        {
            zero.push(format!("{path}."));
            if required {
                cx.report(
                    node,
                    format!(
                        "`{path}` is {}",
                        if node.is_present() {
                            "empty"
                        } else {
                            "missing"
                        }
                    ),
                );
            }
        }
    }
}

const ANNOTATION_CASE: Rule = Rule {
    id: "csv/annotation-case",
    summary: "One of OLM's annotations is spelt in the wrong case",
    reason: "OLM ignores it. operator-sdk refuses the bundle.",
    help: "spell the key exactly as OLM does",
    check: Check::File(annotation_case),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skiprange", "'<1.2.0'")],
        &[EXTRA.write("kind: OperatorGroup\nmetadata: {annotations: {olm.providedapis: ''}}")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")]],
    ..Rule::ERROR
};

/// The annotations of an object that OLM reads them from. operator-sdk's command looks only at the CSV's.
fn olm_annotations<'a>(manifest: &'a Manifest, cx: &Context<'_>) -> Option<Node<'a>> {
    let is_read = manifest.kind() == CSV_KIND
        || (manifest.kind() == "OperatorGroup" && !cx.as_operator_sdk());
    is_read.then(|| manifest.metadata().get("annotations"))
}

fn annotation_case(manifest: &Manifest, cx: &mut Context<'_>) {
    let Some(annotations) = olm_annotations(manifest, cx) else {
        return;
    };
    const KEYS: [&str; 5] = [
        "olm.operatorGroup",
        "olm.operatorNamespace",
        "olm.targetNamespaces",
        "olm.providedAPIs",
        "olm.skipRange",
    ];
    for (key, value) in annotations.entries() {
        if let Some(right) = KEYS
            .iter()
            .find(|right| key != **right && key.eq_ignore_ascii_case(right))
        {
            cx.report(
                value.key(),
                format!(
                    "OLM ignores the annotation {}, because of its case",
                    quote(key)
                ),
            )
            .help(format!("write `{right}`"));
        }
    }
}

const PROPERTIES_ANNOTATION: Rule = Rule {
    id: "csv/properties-annotation",
    summary: "The CSV declares properties in an annotation",
    reason: "It works, but `metadata/properties.yaml` is their proper place.",
    help: "move the list to `metadata/properties.yaml`, under `properties:`",
    check: Check::File(|manifest, cx| {
        let value =
            olm_annotations(manifest, cx).map(|annotations| annotations.get("olm.properties"));
        if let Some(value) = value.filter(|value| value.is_present()) {
            cx.report(
                value.key(),
                "properties are declared in the annotation `olm.properties`",
            );
        }
    }),
    fails: &[&[CSV_ANNOTATIONS.set(
        "olm.properties",
        r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.20"}]'"#,
    )]],
    passes: &[&[Edit::Write(
        "metadata/properties.yaml",
        "properties:\n- {type: olm.maxOpenShiftVersion, value: '4.20'}\n",
    )]],
    ..Rule::WARNING
};

const API_VERSION_MISSING: Rule = Rule {
    id: "csv/api-version-missing",
    summary: "The CSV has no `apiVersion`",
    reason: "operator-sdk refuses the bundle.",
    help: "write `apiVersion: operators.coreos.com/v1alpha1`",
    check: Check::Csv(|csv, cx| {
        let node = csv.root().field("apiVersion");
        if split_api_version(node.str()).1.is_empty() {
            cx.report(node, "the CSV's `apiVersion` names no version");
        }
    }),
    fails: &[
        &[CSV.remove("apiVersion")],
        &[CSV.set("apiVersion", "operators.coreos.com/")],
    ],
    passes: &[&[CSV.set("apiVersion", "operators.coreos.com/v1alpha1")]],
    ..Rule::ERROR
};

const INSTALL_MODES_DUPLICATE: Rule = Rule {
    id: "csv/install-modes-duplicate",
    summary: "An install mode is listed twice",
    reason: "The CSV would fail with InvalidInstallModes.",
    fate: Some(Fate::InvalidInstallModes),
    help: "keep one entry for each mode",
    check: Check::Csv(|csv, cx| {
        for (mode, first) in repeats(
            csv.spec("installModes")
                .items()
                .map(|mode| mode.field("type")),
            Node::text,
        ) {
            cx.report(
                mode,
                format!("the mode {} is listed twice", quote(&mode.text())),
            )
            .related(first, "first listed here");
        }
    }),
    fails: &[&[CSV.set(
        "/spec/installModes/-",
        "{type: AllNamespaces, supported: true}",
    )]],
    passes: INSTALL_MODES_MISSING.passes,
    ..Rule::OWN_ERROR
};

const INSTALL_MODE_UNKNOWN: Rule = Rule {
    id: "csv/install-mode-unknown",
    summary: "An install mode's type is none of OLM's four",
    reason: "OLM ignores the entry. It is an error if no known mode is left supported, since no OperatorGroup would fit.",
    help: "use one of the four types",
    check: Check::Csv(install_mode_unknown),
    fails: &[&[CSV.set("/spec/installModes/0/type", "OwnNamespaces")]],
    passes: &[&[CSV.set("/spec/installModes/0/type", "OwnNamespace")]],
    ..Rule::OWN_WARNING
};

fn install_mode_unknown(csv: Csv<'_>, cx: &mut Context<'_>) {
    const TYPES: [&str; 4] = [
        "OwnNamespace",
        "SingleNamespace",
        "MultiNamespace",
        "AllNamespaces",
    ];
    let is_supported = |mode: Node<'_>| mode.field("supported").is_true();
    let (known, unknown): (Vec<_>, Vec<_>) = csv
        .spec("installModes")
        .items()
        .partition(|mode| TYPES.contains(&mode.field("type").str()));
    for mode in unknown {
        let is_fatal = is_supported(mode) && !known.iter().copied().any(is_supported);
        let name = mode.field("type").text();
        cx.report(
            mode.field("type"),
            format!("OLM knows no install mode {}", quote(&name)),
        )
        .help(closest(&name, TYPES).map_or_else(
            || format!("use {}", list(TYPES, "or")),
            |meant| format!("write `{meant}`"),
        ))
        .error_if(is_fatal)
        .ends_in(is_fatal.then_some(Fate::UnsupportedOperatorGroup));
    }
}

const MIN_KUBE_VERSION_ABOVE_TARGET: Rule = Rule {
    id: "csv/min-kube-version-above-target",
    summary: "`spec.minKubeVersion` is above the version given as `--k8s-version`",
    reason: "On that cluster the CSV would stay Pending. A target with no patch number stands for the release's newest patch.",
    fate: Some(Fate::RequirementsNotMet),
    help: "lower `minKubeVersion`, or validate for a newer cluster",
    check: Check::Csv(min_kube_version_above_target),
    fails: &[
        &[Edit::K8sVersion("1.20")],
        &[
            Edit::K8sVersion("1.21.0"),
            CSV.set("/spec/minKubeVersion", "1.21.1"),
        ],
    ],
    passes: &[
        &[Edit::K8sVersion("1.21")],
        &[Edit::K8sVersion("v1.21.0-eks-1")],
        &[
            Edit::K8sVersion("1.21"),
            CSV.set("/spec/minKubeVersion", "1.21.1"),
        ],
    ],
    ..Rule::OWN_ERROR
};

fn min_kube_version_above_target(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("minKubeVersion");
    let (Some(given), Some(target), Some(least)) = (
        &cx.options.k8s_version,
        cx.options.target_version(),
        version::lenient(&node.text()),
    ) else {
        return;
    };
    let patch = if given.matches('.').count() < 2 {
        u64::MAX
    } else {
        target.patch
    };
    // OLM drops the cluster's pre-release, where vendors put their name.
    if least
        .cmp_precedence(&version::Version::new(target.major, target.minor, patch))
        .is_gt()
    {
        cx.report(
            node,
            format!("the CSV needs Kubernetes {least}, and the cluster has {given}"),
        );
    }
}

const NAME_MISMATCH: Rule = Rule {
    id: "csv/name-version-mismatch",
    summary: "The CSV's name has another version in it than `spec.version`",
    reason: "Upgrade edges go by the name and version ranges by `spec.version`. One of the two was likely not bumped.",
    help: "name the CSV `<package>.v<version>`",
    check: Check::Csv(name_mismatch),
    fails: &[
        &[CSV.set("/spec/version", "1.3.0")],
        &[CSV.remove("/spec/version")],
    ],
    passes: &[
        &[CSV.set("/spec/version", "1.2.0+build.1")],
        &[CSV.set("/metadata/name", "widget-operator")],
    ],
    ..Rule::OWN_WARNING
};

fn name_mismatch(csv: Csv<'_>, cx: &mut Context<'_>) {
    let (name, stated) = (csv.name().text(), csv.spec("version"));
    if crate::lint::rules::practices::version_ending(&name).is_none()
        || (stated.is_present() && csv.version().is_none())
    {
        return;
    }
    match csv.version() {
        Some(version)
            if name.contains(&format!(
                "{}.{}.{}",
                version.major, version.minor, version.patch
            )) => {}
        Some(version) => {
            _ = cx
                .report(
                    stated,
                    format!(
                        "the version is {version}, but the CSV is named {}",
                        quote(&name)
                    ),
                )
                .related(csv.name(), "the name")
        }
        None => {
            _ = cx
                .report(
                    stated,
                    "the CSV has no `spec.version`, so it counts as 0.0.0",
                )
                .help("set `spec.version`")
        }
    }
}

const IMAGE_INVALID: Rule = Rule {
    id: "csv/image-invalid",
    summary: "A container's image is not an image reference",
    reason: "The API server stores the Deployment, but no node can pull the image, so the CSV stays Installing.",
    fate: Some(Fate::InstallWaiting),
    help: "write HOST/PATH:TAG or HOST/PATH@sha256:DIGEST",
    check: Check::Csv(|csv, cx| {
        let images = csv
            .containers()
            .map(|container| container.field("image"))
            // Nodes take an IPv6 address for a host, though operator-sdk does not.
            .filter(|image| image.str().trim() == image.str() && !image.str().starts_with('['));
        images
            .for_each(|image| crate::lint::rules::bundle::consistency::check_reference(image, cx));
    }),
    fails: &[&[CONTAINER.set("image", "REPLACE_IMAGE")]],
    passes: &[&[CONTAINER.set("image", "registry.example/acme/widget-operator:v1.2.0")]],
    ..Rule::OWN_ERROR
};
