//! The requirements that keep a CSV Pending. `olm::install::v0::requirements` works them out.

use super::common::{ACCOUNT, CLUSTER_ERROR, EARLIER_CRD, LIVE_CRD, PREVIOUS, READY};
use crate::lint::rules::shared::fates::STAYS_PENDING;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::v0::requirements::RequirementKind;
use crate::olm::install::{Install, Known};

pub(super) const RULES: &[Rule] = &[
    CRD_UNMET,
    API_SERVICE_UNMET,
    NATIVE_API_UNMET,
    ACCOUNT_UNMET,
    RIGHTS_UNMET,
];

const UNMET: Rule = Rule {
    fate: STAYS_PENDING.fate,
    // OLM asks nothing more of a CSV that is being replaced.
    yields_to: &[
        "cluster/olm-missing",
        "cluster/csv-stranded",
        "cluster/csv-superseded",
    ],
    ..CLUSTER_ERROR
};

const CRD_UNMET: Rule = Rule {
    id: "cluster/crd-missing",
    summary: "A CRD that the CSV owns or requires is absent, not served in that version, not \
              established, or still the previous version's",
    reason: "OLM does not start an operator until the cluster serves each of its CRDs, however \
             long that takes.",
    help: "create the CRD",
    check: Check::Cluster(|install, cx| report(install, RequirementKind::Crd, cx)),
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
                "{kind: CustomResourceDefinition, metadata: {name: widgets.acme.example}, spec: \
                    {versions: [{name: v1, served: true}]}}",
            ),
        ],
        &[Edit::ByHand, PREVIOUS, EARLIER_CRD],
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
    reason: "OLM does not start an operator until every API service that it requires answers, \
             however long that takes.",
    help: "install what provides it",
    check: Check::Cluster(|install, cx| report(install, RequirementKind::ApiService, cx)),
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
            "{kind: APIService, metadata: {name: v1.apps}, status: {conditions: [{type: \
             Available, status: 'True'}]}}",
        ),
    ]],
    ..UNMET
};

const NATIVE_API_UNMET: Rule = Rule {
    id: "cluster/native-api-missing",
    summary: "A kind in `nativeAPIs` is not served",
    reason: "The CSV says that it cannot run without that kind, so OLM waits until the cluster \
             serves it.",
    help: "install what provides it",
    check: Check::Cluster(|install, cx| report(install, RequirementKind::NativeApi, cx)),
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

const ACCOUNT_UNMET: Rule = Rule {
    id: "cluster/service-account-missing",
    summary: "A service account of the CSV's permissions is absent, or belongs to another CSV",
    reason: "OLM checks the CSV's permissions against that account, and waits until it is there \
             and is this CSV's.",
    help: "create it",
    check: Check::Cluster(|install, cx| report(install, RequirementKind::Account, cx)),
    fails: &[
        &[Edit::ByHand],
        &[
            Edit::ByHand,
            Edit::Cluster(
                "{kind: ServiceAccount, metadata: {name: widget-operator, ownerReferences: \
                    [{kind: ClusterServiceVersion, name: other}]}}",
            ),
        ],
    ],
    passes: &[&[Edit::ByHand, ACCOUNT], &[READY]],
    ..UNMET
};

const ROLE: Edit = Edit::Cluster(
    "{kind: ClusterRole, metadata: {name: widgets}, rules: [{apiGroups: [acme.example], \
     resources: ['*'], verbs: [get, list, watch, update]}]}",
);
const BINDING: Edit = Edit::Cluster(
    "{kind: ClusterRoleBinding, metadata: {name: widgets}, roleRef: {kind: ClusterRole, name: \
     widgets}, subjects: [{kind: ServiceAccount, name: widget-operator, namespace: widgets}]}",
);

const RIGHTS_UNMET: Rule = Rule {
    id: "cluster/permission-missing",
    summary: "A service account lacks a right that the CSV asks for",
    reason: "OLM does not start an operator until its account has every right that the CSV asks \
             for. It counts no binding to a group, and only `*` covers `*`.",
    help: "bind a role with those rights to the account",
    check: Check::Cluster(|install, cx| report(install, RequirementKind::Rights, cx)),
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
                "{kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {kind: ClusterRole, \
                    name: widgets}, subjects: [{kind: Group, name: \
                    'system:serviceaccounts:widgets'}]}",
            ),
        ],
        &[
            Edit::ByHand,
            ROLE,
            Edit::Cluster(
                "{kind: RoleBinding, metadata: {name: a}, roleRef: {kind: ClusterRole, name: \
                    widgets}, subjects: [{kind: ServiceAccount, name: widget-operator}]}",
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

/// Reports each requirement of a kind that is not met. One that is unknown hides no other.
fn report(install: &Install<'_>, kind: RequirementKind, cx: &mut Context<'_>) -> Known<()> {
    // A Subscription installs what provides these if a catalog has it, and else makes no CSV.
    let is_up_to_catalogs = matches!(kind, RequirementKind::Crd | RequirementKind::ApiService)
        && !install.by_hand
        && matches!(install.live_csv(), Ok(None));

    let mut outcome = Ok(());
    for requirement in install.requirements(kind) {
        match requirement.shortfall {
            Ok(None) => {}
            Ok(Some(shortfall)) => {
                let message = format!("{} ({})", shortfall.message, shortfall.status.word());
                let finding = cx.report(requirement.node, message).help(shortfall.help);
                if is_up_to_catalogs {
                    finding.ends_in(Fate::Undecided);
                }
            }
            Err(why) => outcome = Err(why),
        }
    }
    outcome
}
