//! The other manifests, as OLM submits them.

use crate::kube::decode::Difference;
use crate::kube::metadata::{MOST_ANNOTATION_BYTES, annotation_faults, label_faults};
use crate::lint::rules::deployment::count_or_percentage;
use crate::lint::rules::pod::container::check_port;
use crate::lint::rules::rbac;
use crate::lint::rules::shared::decoding::{described, report_mismatches, subject};
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::CSV_KIND;

pub(crate) const RULES: &[Rule] = &[
    KIND,
    KIND_COLLISION,
    DECODE,
    RESOURCE_VERSION,
    NAME,
    LABELS,
    SERVICE_RULE,
    SPEC,
];

/// A namesake of a built-in kind is reported by `object/kind-collision` alone.
fn unless_namesake(
    object: &Manifest,
    check: fn(&Manifest, &mut Context<'_>),
    cx: &mut Context<'_>,
) {
    if !object.is_namesake() {
        check(object, cx);
    }
}

const KIND: Rule = Rule {
    id: "object/kind",
    summary: "A manifest is a PodMonitor",
    reason: "operator-sdk and opm accept the kind, but OLM does not install it.",
    help: "use a ServiceMonitor, or have the operator create it",
    check: Check::Object(|object, cx| {
        if object.kind() == "PodMonitor" {
            cx.report(
                object.root().get("kind"),
                "OLM does not install PodMonitors",
            );
        }
    }),
    fails: &[&[EXTRA.write(
        "apiVersion: monitoring.coreos.com/v1\nkind: PodMonitor\nmetadata: {name: widgets}\n",
    )]],
    passes: &[&[EXTRA.write(
        "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widgets}\n",
    )]],
    ..PLAN_FAILS
};

const KIND_COLLISION: Rule = Rule {
    id: "object/kind-collision",
    summary: "A manifest of another group has the kind of a built-in object",
    reason: "OLM goes by the kind alone, and creates the built-in object. It is an error if that one is invalid.",
    help: "remove the file; a sample resource belongs in `alm-examples`",
    check: Check::Object(kind_collision),
    fails: &[
        &[EXTRA.write("apiVersion: acme.example/v1\nkind: Service\nmetadata: {name: sample}\n")],
        &[EXTRA.write("apiVersion: acme.example/v1\nkind: Role\nmetadata: {name: sample}\n")],
    ],
    passes: &[&[SERVICE.remove("apiVersion")]],
    ..Rule::OWN_WARNING
};

fn kind_collision(object: &Manifest, cx: &mut Context<'_>) {
    if object.is_namesake() {
        let fault = cx.first_finding_of(|cx| {
            [
                decode,
                name,
                service,
                spec,
                rbac::check_role,
                rbac::check_binding,
            ]
            .iter()
            .for_each(|check| check(object, cx))
        });
        let detail = fault
            .as_ref()
            .map_or(String::new(), |fault| format!(", in which {fault}"));
        cx.report(
            object.root().get("apiVersion"),
            format!(
                "OLM would submit this as a built-in {}{detail}",
                object.kind()
            ),
        )
        .error_if(fault.is_some())
        .ends_in(fault.map(|_| Fate::PlanFails));
    }
}

const DECODE: Rule = Rule {
    id: "object/decode",
    summary: "A field of a built-in object has the wrong type",
    help: "give the field a value of the right type",
    check: Check::Object(|object, cx| unless_namesake(object, decode, cx)),
    fails: &[
        &[EXTRA.write(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: widgets}\ndata: {teeth: 12}\n",
        )],
        &[EXTRA.write(
            "apiVersion: v1\nkind: Secret\nmetadata: {name: widgets}\ndata: {token: not base64}\n",
        )],
        &[SERVICE.set("/spec/ports/0/port", "'8443'")],
    ],
    passes: &[&[EXTRA.write(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: widgets}\ndata: {teeth: '12'}\n",
    )]],
    ..PLAN_FAILS
};

fn decode(object: &Manifest, cx: &mut Context<'_>) {
    report_mismatches(object.differences(), cx);
    // `opm/strict-types` has those in the metadata.
    for (node, _) in object.differences().filter(|(node, found)| {
        *found == Difference::Converted && !node.path().starts_with("metadata.")
    }) {
        cx.report(
            node,
            format!(
                "{} is {}, but must be a string",
                subject(node),
                described(node)
            ),
        )
        .help("put it in quotes");
    }
}

const RESOURCE_VERSION: Rule = Rule {
    id: "object/resource-version",
    summary: "A manifest has a `resourceVersion`",
    help: "remove it; it is left over from a copy taken off a cluster",
    check: Check::File(|manifest, cx| {
        if !manifest.kind().is_empty()
            && !manifest.metadata().get("resourceVersion").text().is_empty()
        {
            cx.report(
                manifest.metadata().get("resourceVersion"),
                "a new object cannot have a `resourceVersion`",
            );
        }
    }),
    fails: &[&[CRD.set("/metadata/resourceVersion", "'4711'")]],
    passes: &[&[CRD.remove("/metadata/resourceVersion")]],
    ..PLAN_FAILS
};

const NAME: Rule = Rule {
    id: "object/name",
    summary: "A manifest's name is malformed",
    help: "use lower-case letters, digits and `-`",
    yields_to: &["object/kind-unsupported"],
    check: Check::Object(|object, cx| unless_namesake(object, name, cx)),
    fails: &[
        &[SERVICE.set("/metadata/name", "widget.metrics")],
        &[EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: Widgets}\n")],
        &[EXTRA.write("kind: Role\nmetadata: {name: a/b}\n")],
    ],
    passes: &[&[SERVICE.set("/metadata/name", "widget-metrics")]],
    ..PLAN_FAILS
};

fn name(object: &Manifest, cx: &mut Context<'_>) {
    let node = object.metadata().get("name");
    match object.kind() {
        "Service" => check_optional_name(cx, node, Form::LetterLabel),
        // These names only have to fit into a URL.
        "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding" | "PodDisruptionBudget" => {
            if node.str().contains(['/', '%']) || matches!(node.str(), "." | "..") {
                cx.report(node, "the name cannot have a `/` or a `%`");
            }
        }
        _ => check_optional_name(cx, node, Form::Subdomain),
    }
}

const LABELS: Rule = Rule {
    id: "object/labels",
    summary: "A label or annotation of the CSV, a deployment or its pods is malformed",
    help: "mend the label; free text belongs in an annotation, and all of the CSV's annotations must fit in 256 KiB",
    check: Check::Csv(labels),
    fails: &[
        &[DEPLOYMENT.set("/spec/template/metadata/labels/version", "1.2.0+build")],
        &[DEPLOYMENT.set("label", "{a b: c}")],
        &[POD.set("nodeSelector", "{disk: very fast}")],
        &[CSV.set("/metadata/labels", "{team: a b}")],
        &[CSV_ANNOTATIONS.set("created at", "noon")],
    ],
    passes: &[&[DEPLOYMENT.set("/spec/template/metadata/labels/version", "1.2.0")]],
    ..PLAN_FAILS
};

fn labels(csv: Csv<'_>, cx: &mut Context<'_>) {
    let own = csv.manifest.metadata();
    cx.report_all(
        [
            own.label_faults(),
            own.annotation_faults(),
            own.other_faults(),
        ]
        .concat(),
    );
    for deployment in csv.deployments() {
        let template = deployment.fields("spec.template");
        for map in [
            deployment.field("label"),
            template.fields("metadata.labels"),
            template.fields("spec.nodeSelector"),
        ] {
            cx.report_all(label_faults(map));
        }
        let of_pod = template.fields("metadata.annotations");
        cx.report_all(annotation_faults(of_pod));
        let bytes = |map: Node<'_>, other: Option<Node<'_>>| -> usize {
            map.entries()
                .filter(|(key, _)| other.is_none_or(|other| !other.get(key).is_present()))
                .map(|(key, value)| key.len() + value.text().len())
                .sum()
        };
        let sizes = [
            bytes(csv.annotations(), None),
            bytes(of_pod, Some(csv.annotations())),
        ];
        if sizes.iter().all(|size| *size <= MOST_ANNOTATION_BYTES)
            && sizes.iter().sum::<usize>() > MOST_ANNOTATION_BYTES
        {
            cx.report(
                of_pod,
                format!("with those that OLM copies from the {CSV_KIND}, the pod's annotations exceed 256 KiB"),
            );
        }
    }
}

const SERVICE_RULE: Rule = Rule {
    id: "object/service",
    summary: "A Service has no ports, or malformed ones",
    help: "give each port a unique name and number, and write a target's number without quotes",
    check: Check::Object(|object, cx| unless_namesake(object, service, cx)),
    fails: &[
        &[SERVICE.set("/spec/ports/-", "{port: 8080}")],
        &[SERVICE.remove("/spec/ports")],
        &[SERVICE.set("/spec/ports/0/name", "Metrics")],
        &[SERVICE.set("/spec/ports/-", "{name: other, port: 8443, protocol: TCP}")],
        &[SERVICE.set("/spec/ports/0/nodePort", "30000")],
        &[SERVICE.set("/spec/ports/0/targetPort", "'8443'")],
    ],
    passes: &[
        &[SERVICE.set("/spec/ports/-", "{name: health, port: 8080}")],
        &[SERVICE.set("spec", "{clusterIP: None}")],
    ],
    ..PLAN_FAILS
};

fn service(object: &Manifest, cx: &mut Context<'_>) {
    let spec = object.root().field("spec");
    let (ports, kind) = (spec.field("ports"), spec.field("type").str());
    if object.kind() != "Service" {
        return;
    }
    check_optional_choice(
        cx,
        spec.field("type"),
        &["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"],
    );
    cx.report_all(label_faults(spec.field("selector")));
    if ports.is_empty() && spec.field("clusterIP").str() != "None" && kind != "ExternalName" {
        cx.report(ports, "the Service has no ports");
    }
    for port in ports.items() {
        if ports.items().len() > 1 {
            check_given(cx, port, "name");
        }
        check_optional_name(cx, port.field("name"), Form::Label);
        check_optional_choice(cx, port.field("protocol"), &["TCP", "UDP", "SCTP"]);
        if port.field("port").as_str().is_none() {
            check_required_bounds(cx, port, "port", 1..=65535);
        }
        if !matches!(&*port.field("targetPort").text(), "" | "0") {
            check_port(port, "targetPort", cx);
        }
        if matches!(kind, "" | "ClusterIP")
            && port
                .field("nodePort")
                .as_i64()
                .is_some_and(|number| number != 0)
        {
            cx.report(
                port.field("nodePort"),
                "a Service of type ClusterIP cannot have a `nodePort`",
            );
        }
    }
    let named = ports
        .items()
        .filter(|port| !port.field("name").text().is_empty());
    let same_number = repeats(ports.items(), |port| {
        (
            port.field("port").as_i64(),
            port.field("protocol")
                .as_str()
                .filter(|name| *name != "TCP"),
        )
    });
    cx.report_all(
        repeats(named, |port| port.field("name").text())
            .into_iter()
            .chain(same_number)
            .map(|(port, _)| (port, "an earlier port has this name or number".into())),
    );
}

const SPEC: Rule = Rule {
    id: "object/spec",
    summary: "A ConfigMap, Secret, PodDisruptionBudget or PriorityClass is invalid",
    help: "mend the field",
    check: Check::Object(|object, cx| unless_namesake(object, spec, cx)),
    fails: &[
        &[EXTRA.write("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: widgets}\nspec: {minAvailable: 1, maxUnavailable: 1}\n")],
        &[EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: widgets}\ndata: {conf/a.yaml: b}\n")],
        &[EXTRA.write("apiVersion: v1\nkind: Secret\nmetadata: {name: widgets}\ntype: kubernetes.io/tls\nstringData: {tls.crt: a}\n")],
        &[EXTRA.write("apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: widgets}\nvalue: 1000000001\n")],
        &[EXTRA.write("apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: system-widgets}\nvalue: 1\n")],
    ],
    passes: &[&[EXTRA.write("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: widgets}\nspec: {minAvailable: 1}\n")]],
    ..PLAN_FAILS
};

fn spec(object: &Manifest, cx: &mut Context<'_>) {
    let root = object.root();
    match object.kind() {
        "ConfigMap" | "Secret" => {
            let keys: Vec<Node<'_>> = ["data", "binaryData", "stringData"]
                .iter()
                .flat_map(|map| root.field(map).entries())
                .map(|(_, value)| value.key())
                .collect();
            keys.iter()
                .for_each(|key| check_name(cx, *key, "the key", Form::DataKey));
            let needed: &[&str] = match root.field("type").str() {
                "kubernetes.io/tls" => &["tls.crt", "tls.key"],
                "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
                _ => &[],
            };
            for missing in needed.iter().filter(|needed| {
                object.kind() == "Secret" && !keys.iter().any(|key| key.str() == **needed)
            }) {
                cx.report(
                    root.field("type"),
                    format!("a Secret of this type needs the key `{missing}`"),
                );
            }
        }
        "PodDisruptionBudget" => {
            let bounds =
                ["minAvailable", "maxUnavailable"].map(|field| root.get("spec").get(field));
            if bounds
                .map(|bound| count_or_percentage(bound, 100, cx))
                .iter()
                .all(Option::is_some)
            {
                cx.report(
                    bounds[1],
                    "a budget cannot have both `minAvailable` and `maxUnavailable`",
                );
            }
        }
        "PriorityClass" if object.metadata().name().starts_with("system-") => {
            _ = cx.report(
                object.metadata().get("name"),
                "names that start with `system-` are reserved",
            )
        }
        "PriorityClass" => check_bounds(cx, root.get("value"), i64::MIN..=1_000_000_000),
        _ => {}
    }
}
