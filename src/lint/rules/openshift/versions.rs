//! The OpenShift versions that a bundle claims, against each other and against its manifests.

use super::releases::{OfferedReleases, OpenShiftRelease};
use crate::base::go::version;
use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::removed_apis::{RemovedManifest, removed_manifests};
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::annotations::{OPENSHIFT_VERSIONS, as_typed};
use crate::olm::bundle::{DeclaredProperties, MAX_OPENSHIFT_VERSION};

pub(super) const RULES: &[Rule] = &[
    VERSIONS_INVALID,
    MIN_KUBE_VERSION,
    REMOVED_API,
    KIND_TOO_NEW,
    MAX_VERSION,
    MAX_VERSION_INVALID,
];

const VERSIONS_INVALID: Rule = Rule {
    id: "openshift/versions-invalid",
    summary: "`com.redhat.openshift.versions` is malformed",
    reason: "Red Hat's pipelines choose a bundle's catalogs by it.",
    help: "write `v4.14` for that release and later ones, `v4.14-v4.18` for a range, or `=v4.14` \
           for one release",
    check: Check::Layout(versions_invalid),
    fails: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "'>=v4.14'")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.18-v4.14")],
    ],
    passes: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14-v4.18")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "=v4.14")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "'v4.8,v4.9'")],
    ],
    ..Rule::OWN_WARNING
};

fn versions_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(node) = annotation(bundle, OPENSHIFT_VERSIONS)
        && OfferedReleases::parse(node).is_none()
    {
        let text = quote(as_typed(node));
        cx.report(node, format!("{text} is not a range of OpenShift versions"));
    }
}

const MIN_KUBE_VERSION: Rule = Rule {
    id: "openshift/min-kube-version",
    summary: "The bundle is offered on an OpenShift whose Kubernetes is below `minKubeVersion`",
    reason: "Users of that release see the bundle in their catalog, and its CSV stays Pending.",
    help: "start the range at a later release, or lower `minKubeVersion`",
    check: Check::Content(min_kube_version),
    for_v1: ForV1::Silent,
    fails: &[&[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.7")]],
    passes: &[&[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8")]],
    ..Rule::OWN_WARNING
};

fn min_kube_version(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    let needed = csv.spec("minKubeVersion");
    if let Some(least) = version::lenient(&needed.text())
        && let Some(minor) = offered.first.kubernetes_minor()
        && (1, minor) < (least.major, least.minor)
    {
        let message = format!(
            "OpenShift {} has Kubernetes 1.{minor}, but the CSV needs {least}",
            offered.first
        );
        cx.report(offered.annotation, message)
            .related(needed, "needed here");
    }
}

const REMOVED_API: Rule = Rule {
    id: "openshift/removed-api",
    summary: "The bundle is offered on an OpenShift that has removed one of its APIs",
    reason: "Users of that release see the bundle in their catalog, and its install plan fails.",
    help: "move to the API's current version, or end the range before that release",
    check: Check::Layout(removed_api),
    fails: &[
        &[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8")],
        &[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8-v4.9")],
    ],
    passes: &[&[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "=v4.8")]],
    ..Rule::OWN_WARNING
};

fn removed_api(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };
    let earliest = removed_manifests(bundle)
        .filter(RemovedManifest::fails_to_install)
        .min_by_key(|removed| removed.minor);
    let Some(RemovedManifest { manifest, minor }) = earliest else {
        return;
    };

    let removal = OpenShiftRelease::with_kubernetes(minor);
    if offered.last.is_none_or(|last| last >= removal) {
        let message = format!(
            "the range reaches OpenShift {removal} or later, where `{} {}` is gone",
            manifest.api_version(),
            manifest.kind()
        );
        cx.report(offered.annotation, message)
            .related(manifest.root().get("apiVersion"), "used here");
    }
}

/// An API that only the later releases of OpenShift 4 install.
struct LateApi {
    api_version: &'static str,
    kind: &'static str,
    first_minor: u64,
}

const LATE_APIS: &[LateApi] = &[
    // OLM learnt the kind then. Some earlier releases have it as a backport.
    LateApi {
        api_version: "networking.k8s.io/v1",
        kind: "NetworkPolicy",
        first_minor: 20,
    },
    // These came with Kubernetes 1.21 and 1.16.
    LateApi {
        api_version: "policy/v1",
        kind: "PodDisruptionBudget",
        first_minor: 8,
    },
    LateApi {
        api_version: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        first_minor: 3,
    },
];

const NETWORK_POLICY: Edit = EXTRA.write(
    "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: widgets}\n\
     spec: {podSelector: {}}\n",
);

const KIND_TOO_NEW: Rule = Rule {
    id: "openshift/kind-too-new",
    since: "0.1.1",
    summary: "The bundle is offered on an OpenShift that is older than one of its kinds",
    reason: "Users of that release see the bundle in their catalog, and its install plan fails \
             unless their patch release has learnt the kind.",
    help: "start the range at a later release, or have the operator create the object",
    check: Check::Layout(kind_too_new),
    for_v1: ForV1::Silent,
    fails: &[&[NETWORK_POLICY, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.16")]],
    passes: &[
        &[NETWORK_POLICY, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.20")],
        &[NETWORK_POLICY],
    ],
    ..Rule::OWN_WARNING
};

fn kind_too_new(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    for late in LATE_APIS {
        let first = OpenShiftRelease {
            major: 4,
            minor: late.first_minor,
        };
        let mut manifests = bundle.manifests();
        if offered.first < first
            && let Some(manifest) = manifests.find(|manifest| {
                manifest.kind() == late.kind && manifest.api_version() == late.api_version
            })
        {
            let message = format!(
                "`{} {}` is sure to install from OpenShift {first} on, but the range starts at {}",
                late.api_version, late.kind, offered.first
            );
            cx.report(manifest.root().get("kind"), message)
                .related(offered.annotation, "offered here");
        }
    }
}

const CAPPED: Edit =
    PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: '4.14'}\n");

const MAX_VERSION: Rule = Rule {
    id: "openshift/max-version",
    summary: "The bundle is offered on OpenShift releases above its own `olm.maxOpenShiftVersion`",
    reason: "It says that it does not run on them, and it blocks the upgrades of each such \
             cluster that installs it.",
    help: "raise the property or remove it, or end the range with that release",
    check: Check::Layout(max_version),
    fails: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.16"), CAPPED],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.12-v4.16"), CAPPED],
    ],
    passes: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14"), CAPPED],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.12-v4.14"), CAPPED],
    ],
    ..Rule::OWN_WARNING
};

fn max_version(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    for property in DeclaredProperties::of(bundle).entries() {
        let Some(cap) = release_capped_at(property) else {
            continue;
        };

        // An open range is meant to end where the cap says.
        let excess = match offered.last {
            _ if cap < offered.first => format!("from {} on", offered.first),
            Some(last) if cap < last => format!("up to {last}"),
            _ => continue,
        };
        let message =
            format!("`olm.maxOpenShiftVersion` is {cap}, but the bundle is offered {excess}");
        cx.report(property.field("value"), message)
            .related(offered.annotation, "offered here");
    }
}

/// The release that a property names, if it is a valid `olm.maxOpenShiftVersion`.
fn release_capped_at(property: Node<'_>) -> Option<OpenShiftRelease> {
    if property.field("type").str() != MAX_OPENSHIFT_VERSION {
        return None;
    }

    let cap = version::lenient(property.field("value").as_written()?)?;
    Some(OpenShiftRelease {
        major: cap.major,
        minor: cap.minor,
    })
}

const MAX_VERSION_INVALID: Rule = Rule {
    id: "openshift/max-version-invalid",
    since: "0.1.1",
    summary: "`olm.maxOpenShiftVersion` has two values, a patch number or a pre-release",
    reason: "OLM takes it for invalid, and then blocks the cluster's upgrade to any later minor \
             release.",
    help: "give it once, as a major and a minor version",
    check: Check::Bundle(max_version_invalid),
    fails: &[
        &[CAPPED, PROPERTIES.set("/properties/0/value", "4.14.2")],
        &[CAPPED, PROPERTIES.set("/properties/0/value", "4.14.0-rc.1")],
        &[
            CAPPED,
            CSV_ANNOTATIONS.set(
                "olm.properties",
                r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.16"}]'"#,
            ),
        ],
    ],
    passes: &[
        &[CAPPED],
        &[CAPPED, PROPERTIES.set("/properties/0/value", "4.14.0")],
        &[
            CAPPED,
            PROPERTIES.set(
                "/properties/-",
                "{type: olm.maxOpenShiftVersion, value: '4.14'}",
            ),
        ],
    ],
    ..Rule::OWN_WARNING
};

fn max_version_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    let properties = DeclaredProperties::of(bundle);
    let values: Vec<Node<'_>> = properties
        .entries()
        .filter(|property| property.field("type").str() == MAX_OPENSHIFT_VERSION)
        .map(|property| property.field("value"))
        .collect();
    let Some((&first, others)) = values.split_first() else {
        return;
    };

    // opm keeps one of several equal properties.
    if let Some(&other) = others.iter().find(|other| !other.same_value(first)) {
        cx.report(
            other,
            "this is a second `olm.maxOpenShiftVersion`, and OLM allows only one",
        )
        .related(first, "the first");
    } else if let Some(cap) = version::lenient(&first.text())
        && (cap.patch > 0 || !cap.pre.is_empty())
    {
        cx.report(
            first,
            format!(
                "`olm.maxOpenShiftVersion` is {cap}, but OLM takes only a major and a minor version"
            ),
        )
        .help(format!("write \"{}.{}\"", cap.major, cap.minor));
    }
}
