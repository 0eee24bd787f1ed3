//! The requirements that keep a CSV Pending, and a status that no longer tells the truth about them.

use super::olm::{CLUSTER_ERROR, CLUSTER_WARNING, READY};
use crate::base::go::version;
use crate::lint::rules::shared::fates::STAYS_PENDING;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Row, Status, items, text};

pub(crate) const RULES: &[Rule] = &[
    CRD_UNMET,
    API_SERVICE_UNMET,
    NATIVE_API_UNMET,
    ACCOUNT_UNMET,
    RIGHTS_UNMET,
    STATUS_STALE,
];

const UNMET: Rule = Rule {
    reason: "OLM waits for it, for good.",
    fate: STAYS_PENDING.fate,
    ..CLUSTER_ERROR
};

/// One requirement that is unknown hides no other.
fn report(install: &Install<'_>, row: Row, cx: &mut Context<'_>) -> Result<(), String> {
    let mut outcome = Ok(());
    for requirement in install.requirements(row) {
        match requirement.status {
            Status::Met => {}
            Status::Unmet {
                word,
                message,
                mend,
            } => {
                _ = cx
                    .report(requirement.node, format!("{message} ({word})"))
                    .help(mend)
            }
            Status::Unknown(why) => outcome = Err(why),
        }
    }
    outcome
}

pub(crate) const LIVE_CRD: Edit = Edit::Cluster(
    "{kind: CustomResourceDefinition, metadata: {name: widgets.acme.example}, spec: {scope: Namespaced, names: {kind: Widget}, versions: [{name: v1, served: true}]}, status: {storedVersions: [v1], conditions: [{type: Established, status: 'True'}, {type: NamesAccepted, status: 'True'}]}}",
);

const CRD_UNMET: Rule = Rule {
    id: "cluster/crd-missing",
    summary: "A CRD that the CSV owns or requires is absent, not served in that version, or not established",
    help: "create the CRD",
    check: Check::Cluster(|install, cx| report(install, Row::Crd, cx)),
    fails: &[
        &[
            READY,
            CSV.set(
                "/spec/customresourcedefinitions/required",
                "[{name: gears.acme.example, version: v1, kind: Gear}]",
            ),
        ],
        &[Edit::ByHand],
        &[Edit::ByHand, LIVE_CRD, OWNED.set("version", "v2")],
        &[
            Edit::ByHand,
            Edit::Cluster(
                "{kind: CustomResourceDefinition, metadata: {name: widgets.acme.example}, spec: {versions: [{name: v1, served: true}]}}",
            ),
        ],
    ],
    passes: &[
        &[READY],
        &[Edit::ByHand, LIVE_CRD],
        &[Edit::ByHand, Edit::Forbidden("customresourcedefinitions")],
    ],
    ..UNMET
};

const NEEDS_APPS: Edit = CSV.set(
    "/spec/apiservicedefinitions",
    "{required: [{group: apps, version: v1, kind: Deployment, name: deployments}]}",
);

const API_SERVICE_UNMET: Rule = Rule {
    id: "cluster/api-service-missing",
    summary: "A required API service is absent or not available",
    help: "install what provides it",
    check: Check::Cluster(|install, cx| report(install, Row::ApiService, cx)),
    fails: &[
        &[READY, NEEDS_APPS],
        &[
            NEEDS_APPS,
            Edit::Cluster("{kind: APIService, metadata: {name: v1.apps}}"),
        ],
    ],
    passes: &[&[
        NEEDS_APPS,
        Edit::Cluster(
            "{kind: APIService, metadata: {name: v1.apps}, status: {conditions: [{type: Available, status: 'True'}]}}",
        ),
    ]],
    ..UNMET
};

const NATIVE_API_UNMET: Rule = Rule {
    id: "cluster/native-api-missing",
    summary: "A kind in `nativeAPIs` is not served",
    help: "install what provides it",
    check: Check::Cluster(|install, cx| report(install, Row::NativeApi, cx)),
    fails: &[&[
        READY,
        CSV.set(
            "/spec/nativeAPIs",
            "[{group: route.openshift.io, version: v1, kind: Route}]",
        ),
    ]],
    passes: &[&[
        READY,
        CSV.set(
            "/spec/nativeAPIs",
            "[{group: '', version: v1, kind: ServiceAccount}]",
        ),
    ]],
    ..UNMET
};

const ACCOUNT: Edit = Edit::Cluster("{kind: ServiceAccount, metadata: {name: widget-operator}}");

const ACCOUNT_UNMET: Rule = Rule {
    id: "cluster/service-account-missing",
    summary: "A service account of the CSV's permissions is absent, or belongs to another CSV",
    help: "create it",
    check: Check::Cluster(|install, cx| report(install, Row::Account, cx)),
    fails: &[
        &[Edit::ByHand],
        &[
            Edit::ByHand,
            Edit::Cluster(
                "{kind: ServiceAccount, metadata: {name: widget-operator, ownerReferences: [{kind: ClusterServiceVersion, name: other}]}}",
            ),
        ],
    ],
    passes: &[&[Edit::ByHand, ACCOUNT], &[READY]],
    ..UNMET
};

const ROLE: Edit = Edit::Cluster(
    "{kind: ClusterRole, metadata: {name: widgets}, rules: [{apiGroups: [acme.example], resources: ['*'], verbs: [get, list, watch, update]}]}",
);
const BINDING: Edit = Edit::Cluster(
    "{kind: ClusterRoleBinding, metadata: {name: widgets}, roleRef: {kind: ClusterRole, name: widgets}, subjects: [{kind: ServiceAccount, name: widget-operator, namespace: widgets}]}",
);

const RIGHTS_UNMET: Rule = Rule {
    id: "cluster/permission-missing",
    summary: "A service account lacks a right that the CSV asks for",
    reason: "OLM waits for it, for good. It counts no binding to a group, and only `*` covers `*`.",
    help: "bind a role with those rights to the account",
    check: Check::Cluster(|install, cx| report(install, Row::Rights, cx)),
    fails: &[
        &[
            Edit::ByHand,
            ROLE,
            BINDING,
            POLICY_RULE.set("/verbs/-", "delete"),
        ],
        &[
            Edit::ByHand,
            ROLE,
            Edit::Cluster(
                "{kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {kind: ClusterRole, name: widgets}, subjects: [{kind: Group, name: 'system:serviceaccounts:widgets'}]}",
            ),
        ],
        &[
            Edit::ByHand,
            ROLE,
            Edit::Cluster(
                "{kind: RoleBinding, metadata: {name: a}, roleRef: {kind: ClusterRole, name: widgets}, subjects: [{kind: ServiceAccount, name: widget-operator}]}",
            ),
        ],
        &[Edit::ByHand, BINDING],
    ],
    passes: &[
        &[Edit::ByHand, ROLE, BINDING],
        &[Edit::ByHand, BINDING, Edit::Forbidden("clusterroles")],
    ],
    ..UNMET
};

const WAITING_FOR_CRD: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: Pending, requirementStatus: [{kind: CustomResourceDefinition, name: widgets.acme.example, status: NotPresent}]}}",
);

const STATUS_STALE: Rule = Rule {
    id: "cluster/status-stale",
    summary: "The status of the CSV on the cluster disagrees with the live objects",
    reason: "On a busy cluster OLM can take minutes to notice a change, and meanwhile blames what has been mended.",
    help: "go by the other findings here, and give OLM a few minutes",
    check: Check::Cluster(status_stale),
    fails: &[
        &[WAITING_FOR_CRD, LIVE_CRD],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {requirementStatus: [{kind: ServiceAccount, name: widget-operator, status: Present}]}}",
        )],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: Failed, reason: NoOperatorGroup}}",
        )],
    ],
    passes: &[
        &[WAITING_FOR_CRD],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}}",
        )],
    ],
    ..CLUSTER_WARNING
};

fn status_stale(install: &Install<'_>, cx: &mut Context<'_>) -> Result<(), String> {
    install.csvs(install.namespace)?;
    let Some(status) = install.live_csv().map(|csv| &csv["status"]) else {
        return Ok(());
    };
    let rows = [
        Row::Crd,
        Row::ApiService,
        Row::NativeApi,
        Row::Account,
        Row::Rights,
    ];
    let live = Vec::from_iter(rows.into_iter().flat_map(|row| install.requirements(row)));
    for entry in items(&status["requirementStatus"]) {
        let (kind, name, stated) = (
            text(&entry["kind"]),
            text(&entry["name"]),
            text(&entry["status"]),
        );
        let own = Vec::from_iter(live.iter().filter(|found| {
            found.kind == kind && (found.name == name || found.row == Row::NativeApi)
        }));
        let word = |status: &Status| {
            if let Status::Unmet { word, .. } = status {
                Some(*word)
            } else {
                None
            }
        };
        let is_unknown = own
            .iter()
            .any(|found| matches!(found.status, Status::Unknown(_)));
        let is = match (own.iter().find_map(|found| word(&found.status)), kind) {
            (_, "ClusterServiceVersion") => version_status(install),
            (None, _) if own.is_empty() || is_unknown => None,
            (word, _) => word.or(Some("Present")),
        };
        if let Some(is) = is.filter(|is| *is != stated) {
            cx.report(
                own.first().map(|found| found.node),
                format!(
                    "the CSV's status has {kind} {} as {stated}, but it is {is} now",
                    quote(name)
                ),
            );
        }
    }
    let reason = text(&status["reason"]);
    let is_over = match (reason, install.group()?) {
        ("NoOperatorGroup" | "TooManyOperatorGroups", group) => group.is_some(),
        ("UnsupportedOperatorGroup", Some(group)) => install
            .reach(group)?
            .modes(install.namespace)
            .iter()
            .all(|mode| install.csv.install_modes().any(|own| own == *mode)),
        _ => false,
    };
    if is_over {
        cx.report(
            None,
            format!("the CSV's status has the reason {reason}, which no longer holds"),
        );
    }
    Ok(())
}

fn version_status(install: &Install<'_>) -> Option<&'static str> {
    let (least, cluster) = (
        version::lenient(&install.csv.spec("minKubeVersion").text())?,
        version::lenient(install.facts.version()?)?,
    );
    Some(if least.cmp_precedence(&cluster).is_gt() {
        "PresentNotSatisfied"
    } else {
        "Present"
    })
}
