//! The kinds that OLM installs, but that Kubernetes itself does not serve.

use std::collections::BTreeSet;

use crate::kube::split_api_version;
use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::Api;
use crate::olm::bundle::DeclaredProperties;
use crate::olm::bundle::annotations::OPENSHIFT_VERSIONS;

pub(super) const RULES: &[Rule] = &[API_UNDECLARED];

/// A group of APIs that something must add to Kubernetes.
struct AddOnGroup {
    name: &'static str,
    provider: &'static str,
    comes_with_openshift: bool,
}

const ADD_ON_GROUPS: &[AddOnGroup] = &[
    AddOnGroup {
        name: "monitoring.coreos.com",
        provider: "the Prometheus operator",
        comes_with_openshift: true,
    },
    AddOnGroup {
        name: "console.openshift.io",
        provider: "OpenShift's console",
        comes_with_openshift: true,
    },
    AddOnGroup {
        name: "autoscaling.k8s.io",
        provider: "the vertical pod autoscaler",
        comes_with_openshift: false,
    },
];

const MONITOR: Edit = EXTRA.write(
    "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widgets}\n",
);

const FOR_OPENSHIFT: Edit = ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14");

const API_UNDECLARED: Rule = Rule {
    id: "object/api-undeclared",
    since: "0.1.1",
    summary: "A manifest needs an API that Kubernetes lacks, and the bundle does not say so",
    reason: "On a cluster without that API the install plan fails, and nothing has told users \
             what to install first.",
    help: "list the API in the CSV's `nativeAPIs`, or have the operator create the object where \
           it can; a bundle for OpenShift says so with `com.redhat.openshift.versions`",
    yields_to: &[
        "cluster/kind-not-served",
        "object/api-version",
        "object/kind",
        "object/kind-unsupported",
    ],
    check: Check::Content(api_undeclared),
    fails: &[
        &[MONITOR],
        &[
            FOR_OPENSHIFT,
            EXTRA.write(
                "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\n\
                 metadata: {name: widgets}\n",
            ),
        ],
    ],
    passes: &[
        &[
            MONITOR,
            CSV.set(
                "/spec/nativeAPIs",
                "[{group: monitoring.coreos.com, version: v1, kind: ServiceMonitor}]",
            ),
        ],
        &[
            MONITOR,
            DEPENDENCIES.write(
                "dependencies:\n- type: olm.gvk\n  \
                 value: {group: monitoring.coreos.com, version: v1, kind: Prometheus}\n",
            ),
        ],
        &[MONITOR, FOR_OPENSHIFT],
    ],
    ..Rule::OWN_WARNING
};

fn api_undeclared(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for group in ADD_ON_GROUPS {
        let mut objects = bundle.objects();
        let Some(object) =
            objects.find(|object| split_api_version(object.api_version()).0 == group.name)
        else {
            continue;
        };

        let is_on_platform = group.comes_with_openshift && is_for_openshift(bundle, csv);
        if !is_on_platform && !declared_groups(bundle, csv).contains(group.name) {
            let message = format!(
                "a {} installs only on a cluster with {}, which the bundle does not ask for",
                object.kind(),
                group.provider
            );
            cx.report(object.root().get("kind"), message);
        }
    }
}

fn is_for_openshift(bundle: &Bundle, csv: Csv<'_>) -> bool {
    let mut annotations = csv.annotations().entries();
    annotation(bundle, OPENSHIFT_VERSIONS).is_some()
        || annotations.any(|(key, _)| key.contains("operators.openshift.io/"))
}

/// The groups of the APIs that the bundle brings or asks for. A group's kinds come together.
fn declared_groups(bundle: &Bundle, csv: Csv<'_>) -> BTreeSet<String> {
    let native = csv.spec("nativeAPIs").items().map(Api::of_fields);
    let provided = csv.provided_apis().map(|(api, _)| api);
    let apis = csv.required_apis().chain(native).chain(provided);
    let mut groups: BTreeSet<String> = apis.map(|api| api.group).collect();

    let properties = DeclaredProperties::of(bundle);
    let dependencies = bundle.metadata().dependencies();
    let dependencies = dependencies.into_iter().flat_map(Node::items);
    for entry in dependencies.chain(properties.entries()) {
        for path in ["value.group", "value.gvk.group"] {
            groups.insert(entry.fields(path).text().into_owned());
        }
    }
    groups
}
