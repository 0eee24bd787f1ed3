//! What OLM asks of a namespace before it looks at a CSV's requirements, and of the other CSVs there.

use serde_json::Value;

use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, OLM, Reach, items, name_of, provided_apis, shell, text};

pub(crate) const RULES: &[Rule] = &[
    OLM_MISSING,
    STATUS_MISSING,
    NAMESPACE_MISSING,
    GROUP_MISSING,
    GROUP_MULTIPLE,
    GROUP_EMPTY,
    MODE_UNSUPPORTED,
    API_CONFLICT,
    STATIC_GROUP,
    SCOPED_ACCOUNT,
    NOT_UPGRADEABLE,
    OWNER_CONFLICT,
    UNKNOWN,
];

pub(crate) const READY: Edit = Edit::Cluster("");
pub(crate) const CLUSTER_ERROR: Rule = Rule {
    when: When::Applicable,
    passes: &[&[READY]],
    yields_to: &["cluster/olm-missing"],
    ..Rule::ERROR
};
pub(crate) const CLUSTER_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..CLUSTER_ERROR
};

const OLM_MISSING: Rule = Rule {
    id: "cluster/olm-missing",
    summary: "The cluster does not serve ClusterServiceVersions",
    reason: "OLM is not installed there, or only OLM v1 is, which these checks do not cover.",
    fate: Some(Fate::NoPhase),
    help: "install OLM, or check the kubeconfig's context",
    yields_to: &[],
    check: Check::Cluster(|install, cx| {
        if install
            .facts
            .resource(OLM, "ClusterServiceVersion")
            .known()?
            .is_none()
        {
            cx.report(
                None,
                format!("the cluster does not serve {OLM} ClusterServiceVersion"),
            );
        }
        Ok(())
    }),
    fails: &[&[Edit::Unserved("clusterserviceversions")]],
    ..CLUSTER_ERROR
};

const STATUS_MISSING: Rule = Rule {
    id: "cluster/csv-status-missing",
    summary: "The API for CSVs has no status subresource",
    reason: "OLM cannot write a status, so nothing happens and nothing says why.",
    help: "apply the CRDs of the OLM release that runs there",
    yields_to: &["cluster/olm-missing"],
    check: Check::Cluster(|install, cx| {
        let resources = install.facts.resources(OLM).known()?;
        if resources.is_some_and(|all| {
            all.iter()
                .all(|resource| resource["name"] != "clusterserviceversions/status")
        }) {
            cx.report(
                None,
                "the cluster does not serve `clusterserviceversions/status`",
            );
        }
        Ok(())
    }),
    fails: &[&[Edit::Unserved("clusterserviceversions/status")]],
    ..OLM_MISSING
};

const NAMESPACE_MISSING: Rule = Rule {
    id: "cluster/namespace-missing",
    summary: "The namespace does not exist, or is being deleted",
    reason: "Nothing can be created in it.",
    help: "wait until it is gone, and create it again",
    check: Check::Cluster(|install, cx| {
        let (name, kubectl) = (install.namespace, install.kubectl);
        match install.facts.object("v1", "", "namespaces", name).known()? {
            None => {
                _ = cx
                    .report(None, format!("the cluster has no namespace {name}"))
                    .help(format!("run: {kubectl} create namespace {name}"))
            }
            Some(found) if found["status"]["phase"] == "Terminating" => {
                _ = cx.report(None, format!("the namespace {name} is being deleted"))
            }
            Some(_) => {}
        }
        Ok(())
    }),
    fails: &[&[Edit::Unserved("namespaces")]],
    ..CLUSTER_ERROR
};

const GROUP_MISSING: Rule = Rule {
    id: "cluster/operator-group-missing",
    summary: "The namespace has no OperatorGroup",
    reason: "The install plan waits with InstallCheckFailed, and a CSV fails. Both go on once the group is there.",
    fate: Some(Fate::NoOperatorGroup),
    help: "create one that fits the CSV's install modes",
    check: Check::Cluster(|install, cx| {
        if install.groups(install.namespace)?.is_empty() {
            cx.report(
                None,
                format!("the namespace {} has no OperatorGroup", install.namespace),
            )
            .help(format!("run: {}", install.command_to_add_group()));
        }
        Ok(())
    }),
    fails: &[&[Edit::Unserved("operatorgroups")]],
    ..CLUSTER_ERROR
};

const GROUP_MULTIPLE: Rule = Rule {
    id: "cluster/operator-group-multiple",
    summary: "The namespace has several OperatorGroups",
    reason: "OLM installs nothing there until one is left.",
    fate: Some(Fate::TooManyOperatorGroups),
    help: "delete all but one, or use another namespace",
    check: Check::Cluster(|install, cx| {
        if let groups @ [_, _, ..] = install.groups(install.namespace)? {
            cx.report(
                None,
                format!(
                    "the namespace has the OperatorGroups {}",
                    list(groups.iter().map(name_of), "and")
                ),
            );
        }
        Ok(())
    }),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: second}}",
    )]],
    ..CLUSTER_ERROR
};

fn group_and_reach<'a>(install: &Install<'a>) -> Result<Option<(&'a Value, Reach<'a>)>, String> {
    install
        .group()?
        .map(|group| Ok((group, install.reach(group)?)))
        .transpose()
}

const GROUP_EMPTY: Rule = Rule {
    id: "cluster/operator-group-empty",
    summary: "The OperatorGroup's selector matches no namespace",
    reason: "The operator would have nothing to watch.",
    fate: Some(Fate::NoTargetNamespaces),
    help: "label the namespaces to watch, or change the group's `spec.selector`",
    check: Check::Cluster(|install, cx| {
        if let Some((group, Reach::Only(targets))) = group_and_reach(install)?
            && targets.is_empty()
        {
            cx.report(
                None,
                format!(
                    "no namespace matches {} of the OperatorGroup {}",
                    group["spec"]["selector"],
                    name_of(group)
                ),
            );
        }
        Ok(())
    }),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {matchLabels: {team: a}}}}",
    )]],
    ..CLUSTER_ERROR
};

const OWN_NAMESPACE: Edit = Edit::Cluster(
    "{kind: OperatorGroup, metadata: {name: all}, spec: {targetNamespaces: [widgets]}}",
);
const SUPPORTS_OWN: Edit = CSV.set("/spec/installModes/0/supported", "true");

const MODE_UNSUPPORTED: Rule = Rule {
    id: "cluster/install-mode-unsupported",
    summary: "The OperatorGroup needs an install mode that the CSV does not support",
    reason: "All namespaces need AllNamespaces, the group's own OwnNamespace, one other SingleNamespace, and several MultiNamespace.",
    fate: Some(Fate::UnsupportedOperatorGroup),
    help: "change the group, or use another namespace",
    check: Check::Cluster(|install, cx| {
        let Some((group, reach)) = group_and_reach(install)? else {
            return Ok(());
        };
        let targets = match &reach {
            Reach::All => "all namespaces".to_owned(),
            Reach::Only(targets) if targets.is_empty() => return Ok(()),
            Reach::Only(targets) => list(targets, "and"),
        };
        let lacking = Vec::from_iter(
            reach
                .modes(install.namespace)
                .into_iter()
                .filter(|mode| !install.csv.install_modes().any(|own| own == *mode)),
        );
        if !lacking.is_empty() {
            let patch = serde_json::json!({"spec": {"selector": null, "targetNamespaces": install.fitting_group_spec()["targetNamespaces"]}});
            let (name, patch) = (shell::word(name_of(group)), shell::word(&patch.to_string()));
            let message = format!(
                "the OperatorGroup {name} targets {targets}, which needs {}",
                list(lacking, "and")
            );
            cx.report(install.csv.spec("installModes"), message).help(format!(
                "use another namespace or, if no other operator there minds, run: {} patch operatorgroup {name} -n {} --type merge -p {patch}",
                install.kubectl, install.namespace
            ));
        }
        Ok(())
    }),
    fails: &[
        &[OWN_NAMESPACE],
        &[
            Edit::Cluster(
                "{kind: OperatorGroup, metadata: {name: all}, status: {namespaces: [other]}}",
            ),
            SUPPORTS_OWN,
        ],
        &[
            Edit::Cluster(
                "{kind: OperatorGroup, metadata: {name: all}, spec: {targetNamespaces: [widgets, other]}}",
            ),
            CSV.set("/spec/installModes/2/supported", "true"),
        ],
        &[Edit::Cluster(
            "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}}",
        )],
    ],
    passes: &[
        &[OWN_NAMESPACE, SUPPORTS_OWN],
        &[Edit::Cluster(
            "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {}}, status: {namespaces: ['']}}",
        )],
    ],
    ..CLUSTER_ERROR
};

/// The CSV's APIs as groups list them.
fn own_apis<'a>(install: &Install<'a>) -> impl Iterator<Item = (String, Node<'a>)> + use<'a> {
    install
        .csv
        .provided_apis()
        .map(|(api, node)| (format!("{}.{}.{}", api.kind, api.version, api.group), node))
}

const RIVAL: Edit = Edit::Cluster(
    "{kind: OperatorGroup, metadata: {name: theirs, namespace: other, annotations: {olm.providedAPIs: Widget.v1.acme.example}}, spec: {targetNamespaces: [other]}}",
);

const API_CONFLICT: Rule = Rule {
    id: "cluster/api-provided-elsewhere",
    summary: "Another OperatorGroup provides one of the CSV's APIs in some of the same namespaces",
    reason: "Two operators would act on the same objects.",
    fate: Some(Fate::InterOperatorGroupOwnerConflict),
    help: "use the operator that is there, remove it, or give the two groups separate namespaces",
    check: Check::Cluster(|install, cx| {
        let Some(own) = install.group()? else {
            return Ok(());
        };
        for other in install
            .groups("")?
            .iter()
            .filter(|other| other["metadata"]["namespace"] != install.namespace)
        {
            let (shared, nodes): (Vec<_>, Vec<_>) = own_apis(install)
                .filter(|(api, _)| provided_apis(other).contains(&**api))
                .unzip();
            if !shared.is_empty() && install.overlap(own, other)? {
                let place = text(&other["metadata"]["namespace"]);
                cx.report(
                    nodes[0],
                    format!(
                        "the OperatorGroup {} in {place} provides {}",
                        name_of(other),
                        list(shared, "and")
                    ),
                );
            }
        }
        Ok(())
    }),
    fails: &[&[RIVAL]],
    passes: &[&[RIVAL, OWN_NAMESPACE, SUPPORTS_OWN]],
    ..CLUSTER_ERROR
};

const STATIC_GROUP: Rule = Rule {
    id: "cluster/operator-group-static",
    summary: "The OperatorGroup's list of APIs is static, and lacks one of the CSV's",
    reason: "OLM may not add to that list.",
    fate: Some(Fate::CannotModifyStaticOperatorGroupProvidedApis),
    help: "add the API to the group's annotation `olm.providedAPIs`, or unset its `spec.staticProvidedAPIs`",
    yields_to: &["cluster/api-provided-elsewhere"],
    check: Check::Cluster(|install, cx| {
        for group in install
            .group()?
            .into_iter()
            .filter(|group| group["spec"]["staticProvidedAPIs"] == true)
        {
            let lacking =
                own_apis(install).filter(|(api, _)| !provided_apis(group).contains(&**api));
            cx.report_all(lacking.map(|(api, node)| {
                (
                    node,
                    format!(
                        "the static OperatorGroup {} does not list {api}",
                        name_of(group)
                    ),
                )
            }));
        }
        Ok(())
    }),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {staticProvidedAPIs: true}}",
    )]],
    ..CLUSTER_ERROR
};

const SCOPED_ACCOUNT: Rule = Rule {
    id: "cluster/operator-group-scoped",
    summary: "The OperatorGroup names a service account to install with",
    reason: "The install has only that account's rights, which are not checked here. Where they fall short, it is retried, or ends in InstallComponentFailedNoRetry.",
    help: "let that account create all that `bundle footprint` lists, and hold every right that the CSV asks for",
    check: Check::Cluster(|install, cx| {
        if let Some(account) = install
            .group()?
            .map(|group| text(&group["spec"]["serviceAccountName"]))
            .filter(|name| !name.is_empty())
        {
            cx.report(
                None,
                format!(
                    "the install would have only the rights of the service account {}",
                    quote(account)
                ),
            );
        }
        Ok(())
    }),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {serviceAccountName: installer}}",
    )]],
    ..CLUSTER_WARNING
};

const PREVIOUS: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.1.0}, spec: {version: 1.1.0, customresourcedefinitions: {owned: [{name: widgets.acme.example}]}}}",
);

const NOT_UPGRADEABLE: Rule = Rule {
    id: "cluster/not-upgradeable",
    summary: "The running operator says that it must not be upgraded now",
    reason: "OLM waits for its OperatorCondition to change.",
    fate: Some(Fate::OperatorConditionNotUpgradeable),
    help: "wait for the operator, or override the condition in the OperatorCondition's `spec.overrides`",
    check: Check::Cluster(|install, cx| {
        for name in install.predecessors()?.into_iter().map(name_of) {
            let Some(found) = install
                .facts
                .object(
                    "operators.coreos.com/v2",
                    install.namespace,
                    "operatorconditions",
                    name,
                )
                .known()?
            else {
                continue;
            };
            let lists = [
                &found["spec"]["overrides"],
                &found["spec"]["conditions"],
                &found["status"]["conditions"],
            ];
            if let Some(condition) = lists
                .into_iter()
                .flat_map(items)
                .find(|condition| condition["type"] == "Upgradeable")
                && condition["status"] == "False"
            {
                cx.report(
                    install.csv.spec("replaces"),
                    format!(
                        "{name} has Upgradeable=False: {}",
                        quote(text(&condition["message"]))
                    ),
                );
            }
        }
        Ok(())
    }),
    fails: &[&[
        PREVIOUS,
        Edit::Cluster(
            "{kind: OperatorCondition, metadata: {name: widget-operator.v1.1.0}, spec: {conditions: [{type: Upgradeable, status: 'False'}]}}",
        ),
    ]],
    passes: &[&[
        PREVIOUS,
        Edit::Cluster(
            "{kind: OperatorCondition, metadata: {name: widget-operator.v1.1.0}, spec: {overrides: [{type: Upgradeable, status: 'True'}], conditions: [{type: Upgradeable, status: 'False'}]}}",
        ),
    ]],
    ..CLUSTER_ERROR
};

const OWNER_CONFLICT: Rule = Rule {
    id: "cluster/crd-owned-by-other",
    summary: "A CSV in the namespace that this one does not replace owns one of its CRDs",
    reason: "A CRD has one owner in a namespace.",
    fate: Some(Fate::OwnerConflict),
    help: "name that CSV in `spec.replaces`, or remove it first",
    check: Check::Cluster(|install, cx| {
        let lineage = install.lineage()?;
        for other in install
            .csvs(install.namespace)?
            .iter()
            .filter(|other| !lineage.contains(name_of(other)))
        {
            let shared = install.shared_crds(other);
            if !shared.is_empty() {
                cx.report(
                    install.csv.spec("customresourcedefinitions.owned"),
                    format!("the CSV {} owns {}", name_of(other), list(shared, "and")),
                );
            }
        }
        Ok(())
    }),
    fails: &[
        &[PREVIOUS, CSV.remove("/spec/replaces")],
        &[
            PREVIOUS,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
            Edit::ByHand,
        ],
    ],
    passes: &[
        &[PREVIOUS],
        &[
            PREVIOUS,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
        ],
    ],
    ..CLUSTER_ERROR
};

const UNKNOWN: Rule = Rule {
    id: "cluster/unknown",
    summary: "The cluster would not show something that a check needs",
    reason: "The checks that need it are reported as not run. They neither pass nor fail.",
    help: "run the command as a user who may read that; `--deny cluster/unknown` makes this an error",
    check: Check::Cluster(|install, cx| {
        install
            .facts
            .unknowns()
            .into_iter()
            .for_each(|why| _ = cx.report(None, format!("unknown: {why}")));
        Ok(())
    }),
    fails: &[&[Edit::Forbidden("operatorgroups")]],
    ..CLUSTER_WARNING
};
