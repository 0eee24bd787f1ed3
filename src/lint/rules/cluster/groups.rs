//! What OLM asks of the namespace's OperatorGroup before it looks at a CSV's requirements.

use serde_json::json;

use super::common::{CLUSTER_ERROR, CLUSTER_WARNING};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::v0::group::{self, Reach};
use crate::olm::install::{Install, Known, name_of, namespace_of, shell};

pub(super) const RULES: &[Rule] = &[
    GROUP_MISSING,
    GROUP_MULTIPLE,
    GROUP_EMPTY,
    MODE_UNSUPPORTED,
    API_CONFLICT,
    STATIC_GROUP,
    SCOPED_ACCOUNT,
];

const GROUP_MISSING: Rule = Rule {
    id: "cluster/operator-group-missing",
    summary: "The namespace has no OperatorGroup",
    reason: "The install plan waits with InstallCheckFailed, and a CSV fails. Both go on once \
             the group is there.",
    fate: Some(Fate::NoOperatorGroup),
    help: "create one that fits the CSV's install modes",
    check: Check::Cluster(group_missing),
    fails: &[&[Edit::Unserved("operatorgroups")]],
    ..CLUSTER_ERROR
};

fn group_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install.groups()?.is_empty() {
        let message = format!("the namespace {} has no OperatorGroup", install.namespace);
        cx.report(None, message)
            .help(format!("run: {}", install.command_to_add_group()));
    }
    Ok(())
}

const GROUP_MULTIPLE: Rule = Rule {
    id: "cluster/operator-group-multiple",
    summary: "The namespace has several OperatorGroups",
    reason: "OLM installs nothing there until one is left.",
    fate: Some(Fate::TooManyOperatorGroups),
    help: "delete all but one, or use another namespace",
    check: Check::Cluster(group_multiple),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: second}}",
    )]],
    ..CLUSTER_ERROR
};

fn group_multiple(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let groups = install.groups()?;
    if groups.len() > 1 {
        let names = list(groups.iter().map(name_of).map(quote), "and");
        cx.report(
            None,
            format!("the namespace has the OperatorGroups {names}"),
        );
    }
    Ok(())
}

const GROUP_EMPTY: Rule = Rule {
    id: "cluster/operator-group-empty",
    summary: "The OperatorGroup's selector matches no namespace",
    reason: "The operator would have nothing to watch.",
    fate: Some(Fate::NoTargetNamespaces),
    help: "label the namespaces to watch, or change the group's `spec.selector`",
    check: Check::Cluster(group_empty),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {matchLabels: {team: a}}}}",
    )]],
    ..CLUSTER_ERROR
};

fn group_empty(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if let Some(group) = install.group()?
        && let Reach::Only(targets) = install.reach(group)?
        && targets.is_empty()
    {
        let name = quote(name_of(group));
        let selector = &group["spec"]["selector"];
        let message = format!(
            "the OperatorGroup {name} has the selector {selector}, which matches no namespace"
        );
        cx.report(None, message);
    }
    Ok(())
}

const OWN_NAMESPACE: Edit = Edit::Cluster(
    "{kind: OperatorGroup, metadata: {name: all}, spec: {targetNamespaces: [widgets]}}",
);
const SUPPORTS_OWN: Edit = CSV.set("/spec/installModes/0/supported", "true");

const MODE_UNSUPPORTED: Rule = Rule {
    id: "cluster/install-mode-unsupported",
    summary: "The OperatorGroup needs an install mode that the CSV does not support",
    reason: "All namespaces need AllNamespaces, the group's own OwnNamespace, one other \
             SingleNamespace, and several MultiNamespace.",
    fate: Some(Fate::UnsupportedOperatorGroup),
    help: "change the group, or use another namespace",
    check: Check::Cluster(mode_unsupported),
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
                "{kind: OperatorGroup, metadata: {name: all}, spec: {targetNamespaces: \
                    [widgets, other]}}",
            ),
            CSV.set("/spec/installModes/2/supported", "true"),
        ],
        &[Edit::Cluster(
            "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {matchExpressions: \
             [{key: a, operator: DoesNotExist}]}}}",
        )],
    ],
    passes: &[
        &[OWN_NAMESPACE, SUPPORTS_OWN],
        &[Edit::Cluster(
            "{kind: OperatorGroup, metadata: {name: all}, spec: {selector: {}}, status: \
             {namespaces: ['']}}",
        )],
    ],
    ..CLUSTER_ERROR
};

fn mode_unsupported(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(group) = install.group()? else {
        return Ok(());
    };
    let reach = install.reach(group)?;
    let targets = match &reach {
        Reach::All => "all namespaces".to_owned(),
        // OLM fails on a group with no targets before it looks at the modes.
        Reach::Only(targets) if targets.is_empty() => return Ok(()),
        Reach::Only(targets) => list(targets.iter().map(|name| quote(name)), "and"),
    };

    let unsupported = install.unsupported_modes(&reach);
    if unsupported.is_empty() {
        return Ok(());
    }

    let name = quote(name_of(group));
    let modes = list(unsupported, "and");
    let message = format!("the OperatorGroup {name} targets {targets}, which needs {modes}");

    let fitting = &install.fitting_group_spec()["targetNamespaces"];
    let patch = json!({"spec": {"selector": null, "targetNamespaces": fitting}});
    let help = format!(
        "use another namespace or, if no other operator there minds, run: \
         {} patch operatorgroup {} -n {} --type merge -p {}",
        install.kubectl,
        shell::word(name_of(group)),
        install.namespace,
        shell::word(&patch.to_string())
    );
    cx.report(install.csv.spec("installModes"), message)
        .help(help);
    Ok(())
}

const RIVAL: Edit = Edit::Cluster(
    "{kind: OperatorGroup, metadata: {name: theirs, namespace: other, annotations: \
     {olm.providedAPIs: Widget.v1.acme.example}}, spec: {targetNamespaces: [other]}}",
);

const API_CONFLICT: Rule = Rule {
    id: "cluster/api-provided-elsewhere",
    summary: "Another OperatorGroup provides one of the CSV's APIs in some of the same namespaces",
    reason: "Two operators would act on the same objects.",
    fate: Some(Fate::InterOperatorGroupOwnerConflict),
    help: "use the operator that is there, remove it as `bundle footprint` on its bundle shows, or \
           give the two groups separate namespaces",
    check: Check::Cluster(api_conflict),
    fails: &[&[RIVAL]],
    passes: &[&[RIVAL, OWN_NAMESPACE, SUPPORTS_OWN]],
    ..CLUSTER_ERROR
};

fn api_conflict(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(own) = install.group()? else {
        return Ok(());
    };

    for other in install.all_groups()? {
        let namespace = namespace_of(other).unwrap_or_default();
        if namespace == install.namespace {
            continue;
        }

        let mut shared = provided_apis(install.csv);
        shared.retain(|api| group::provides(other, &api.name));
        if let Some(first) = shared.first()
            && install.overlap(own, other)?
        {
            let name = quote(name_of(other));
            let namespace = quote(namespace);
            let apis = list(shared.iter().map(|api| &api.name), "and");
            let message = format!("the OperatorGroup {name} in {namespace} provides {apis}");
            cx.report(first.node, message);
        }
    }
    Ok(())
}

const STATIC_GROUP: Rule = Rule {
    id: "cluster/operator-group-static",
    summary: "The OperatorGroup's list of APIs is static, and lacks one of the CSV's",
    reason: "OLM may not add to that list.",
    fate: Some(Fate::CannotModifyStaticOperatorGroupProvidedApis),
    help: "add the API to the group's annotation `olm.providedAPIs`, or unset its \
           `spec.staticProvidedAPIs`",
    yields_to: &["cluster/api-provided-elsewhere"],
    check: Check::Cluster(static_group),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {staticProvidedAPIs: true}}",
    )]],
    ..CLUSTER_ERROR
};

fn static_group(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(own) = install.group()? else {
        return Ok(());
    };
    if own["spec"]["staticProvidedAPIs"] != true {
        return Ok(());
    }

    for api in provided_apis(install.csv) {
        if !group::provides(own, &api.name) {
            let name = quote(name_of(own));
            let message = format!("the static OperatorGroup {name} does not list {}", api.name);
            cx.report(api.node, message);
        }
    }
    Ok(())
}

const SCOPED_ACCOUNT: Rule = Rule {
    id: "cluster/operator-group-scoped",
    summary: "The OperatorGroup names a service account to install with",
    reason: "The install has only that account's rights, which are not checked here. Where they \
             fall short, it is retried, or ends in InstallComponentFailedNoRetry.",
    help: "let that account create all that `bundle footprint` lists, and hold every right that \
           the CSV asks for",
    check: Check::Cluster(scoped_account),
    fails: &[&[Edit::Cluster(
        "{kind: OperatorGroup, metadata: {name: all}, spec: {serviceAccountName: installer}}",
    )]],
    ..CLUSTER_WARNING
};

fn scoped_account(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if let Some(account) = install.group()?.and_then(group::scoped_account) {
        let account = quote(account);
        let message =
            format!("the install would have only the rights of the service account {account}");
        let fate = (!install.has_succeeded()?).then_some(Fate::Undecided);
        cx.report(None, message).ends_in(fate);
    }
    Ok(())
}

/// One of the CSV's APIs.
struct ListedApi<'a> {
    /// As groups list it: `Kind.version.group`.
    name: String,
    node: Node<'a>,
}

fn provided_apis(csv: Csv<'_>) -> Vec<ListedApi<'_>> {
    csv.provided_apis()
        .map(|(api, node)| ListedApi {
            name: format!("{}.{}.{}", api.kind, api.version, api.group),
            node,
        })
        .collect()
}
