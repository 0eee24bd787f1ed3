//! What keeps a Subscription from getting an install plan for the bundle.

use serde_json::Value;

use super::common::{ADDED_ERROR, ADDED_WARNING, PREVIOUS, READY, SUBSCRIBED, with_cause};
use crate::base::go::version;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::v0::chain;
use crate::olm::install::v0::csvs::package_of;
use crate::olm::install::{Install, Known, condition, name_of, text};

pub(super) const RULES: &[Rule] = &[CSV_UNSUBSCRIBED, SUBSCRIPTION_STUCK, EDGE_UNKNOWN];

const LEFT_BEHIND: Edit = Edit::Cluster(
    r#"{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0, annotations: {
        operatorframework.io/properties: '{"properties": [{"type": "olm.package", "value":
        {"packageName": "widget-operator"}}]}'}}, status: {phase: Succeeded}}"#,
);
const UNRESOLVED: Edit = Edit::Cluster(
    "{kind: Subscription, metadata: {name: widgets}, spec: {name: widget-operator}, status: \
     {conditions: [{type: ResolutionFailed, status: 'True', reason: ConstraintsNotSatisfiable, \
     message: the channel has no bundles}]}}",
);

const CSV_UNSUBSCRIBED: Rule = Rule {
    id: "cluster/csv-unsubscribed",
    summary: "The namespace has a CSV of this operator that no Subscription refers to",
    reason: "A new Subscription does not adopt it. OLM must keep the CSV and may not have two of \
             one package, so resolution fails for the whole namespace.",
    help: "delete the CSV before subscribing",
    yields_to: &[
        "cluster/olm-missing",
        "cluster/csv-stranded",
        "cluster/install-plan-failed",
    ],
    check: Check::Cluster(csv_unsubscribed),
    fails: &[&[PREVIOUS], &[LEFT_BEHIND, UNRESOLVED], &[LEFT_BEHIND]],
    passes: &[
        &[PREVIOUS, SUBSCRIBED],
        &[PREVIOUS, Edit::ByHand],
        &[PREVIOUS, Edit::Forbidden("subscriptions")],
    ],
    ..ADDED_ERROR
};

fn csv_unsubscribed(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install.by_hand {
        return Ok(());
    }

    let csvs = install.csvs()?;
    for csv in csvs.iter().filter(|csv| install.is_of_same_package(csv)) {
        let name = name_of(csv);
        // The Subscription lets go of a CSV as soon as the next one is there.
        if chain::successor(csv, csvs).is_some() || install.subscription_of(name)?.is_some() {
            continue;
        }

        let is_from_catalog = package_of(csv).is_some();
        let is_wanted_as_it_is =
            name == install.csv.name().text() && install.subscription()?.is_none();
        let fate = if is_wanted_as_it_is {
            is_from_catalog.then_some(Fate::Undecided)
        } else if is_from_catalog || !install.shared_crds(csv).is_empty() {
            Some(Fate::NoPlan)
        } else {
            Some(Fate::Undecided)
        };

        let message =
            format!("no Subscription refers to the CSV {name}, and a new one cannot take it over");
        cx.report(None, message)
            .help(install.advice_to_start_over(csv)?)
            .ends_in(fate)
            .error_if(fate == Some(Fate::NoPlan));
    }
    Ok(())
}

const SUBSCRIPTION_STUCK: Rule = Rule {
    id: "cluster/subscription-stuck",
    summary: "A Subscription in the namespace does not resolve, or its bundle does not unpack",
    reason: "OLM resolves a namespace's Subscriptions together, and makes no install plan until \
             all resolve. It is a warning if the fault may pass, or is not this install's.",
    help: "fix what OLM names, and it tries again by itself",
    yields_to: &[
        "cluster/olm-missing",
        "cluster/csv-stranded",
        "cluster/csv-unsubscribed",
        "cluster/install-plan-failed",
    ],
    check: Check::Cluster(subscription_stuck),
    fails: &[
        &[UNRESOLVED],
        &[Edit::Cluster(
            "{kind: Subscription, metadata: {name: gears}, spec: {name: gears}, status: \
             {conditions: [{type: BundleUnpackFailed, status: 'True', message: no such image}]}}",
        )],
        &[Edit::Cluster(
            "{kind: Subscription, metadata: {name: widgets}, spec: {name: widget-operator}, \
             status: {conditions: [{type: CatalogSourcesUnhealthy, status: 'True', message: the \
             catalog is missing}]}}",
        )],
    ],
    passes: &[
        &[Edit::Cluster(
            "{kind: Subscription, metadata: {name: widgets}, spec: {name: widget-operator}, \
             status: {conditions: [{type: ResolutionFailed, status: 'False', message: fine}, \
             {type: BundleUnpacking, status: 'True'}]}}",
        )],
        &[UNRESOLVED, Edit::ByHand],
        &[
            UNRESOLVED,
            PREVIOUS,
            Edit::Cluster(
                "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, spec: \
                 {replaces: widget-operator.v1.1.0}}",
            ),
        ],
    ],
    ..ADDED_ERROR
};

/// The conditions that tell of trouble, the closest cause first. `BundleUnpacking` has a message
/// only if the image cannot be pulled.
const TROUBLES: [&str; 4] = [
    "ResolutionFailed",
    "BundleUnpackFailed",
    "BundleUnpacking",
    "CatalogSourcesUnhealthy",
];

fn subscription_stuck(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    // Nothing resolves while two versions are side by side, so that is no cause, but an effect.
    if install.versions()?.len() > 1 {
        return Ok(());
    }

    let own = install.subscription()?;
    let is_past_resolution = install
        .subscription_of(&install.csv.name().text())?
        .is_some();

    // OLM gives each Subscription of the namespace the same conditions, so one stands for all.
    let candidates = match own {
        Some(own) => std::slice::from_ref(own),
        None if install.live_csv()?.is_some() => return Ok(()),
        None => install.subscriptions()?,
    };

    for subscription in candidates {
        let Some(trouble) = trouble_of(subscription) else {
            continue;
        };

        let is_lasting = trouble["reason"] == "ConstraintsNotSatisfiable"
            || trouble["type"] == "BundleUnpackFailed";
        let fate = if is_past_resolution {
            None
        } else if is_lasting && own.is_some() {
            Some(Fate::NoPlan)
        } else {
            Some(Fate::Undecided)
        };

        let name = name_of(subscription);
        let state = format!("the Subscription {name} has {}", text(&trouble["type"]));
        cx.report(None, with_cause(state, text(&trouble["message"])))
            .ends_in(fate)
            .error_if(fate == Some(Fate::NoPlan));
        break;
    }
    Ok(())
}

fn trouble_of(subscription: &Value) -> Option<&Value> {
    TROUBLES
        .iter()
        .map(|name| condition(subscription, name))
        .find(|trouble| trouble["status"] == "True" && !text(&trouble["message"]).is_empty())
}

const EDGE_UNKNOWN: Rule = Rule {
    id: "cluster/upgrade-edge-unknown",
    summary: "The Subscription has installed a version that the CSV neither replaces nor skips",
    reason: "OLM upgrades only along the catalog's edges. Those may differ from the CSV's, or lead \
             through other versions, and are not read here.",
    fate: Some(Fate::Undecided),
    help: "check that the Subscription's channel leads from that version to this one",
    check: Check::Cluster(edge_unknown),
    fails: &[
        &[PREVIOUS, SUBSCRIBED, CSV.remove("/spec/replaces")],
        &[
            PREVIOUS,
            SUBSCRIBED,
            CSV.remove("/spec/replaces"),
            CSV.set("/metadata/name", "widget-operator.v1.0.0"),
            CSV.set("/spec/version", "1.0.0"),
        ],
    ],
    passes: &[
        &[READY],
        &[PREVIOUS, SUBSCRIBED],
        &[
            PREVIOUS,
            SUBSCRIBED,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
        ],
    ],
    ..ADDED_WARNING
};

fn edge_unknown(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(installed) = install.subscribed_csv()? else {
        return Ok(());
    };
    let is_resolved = install.live_csv()?.is_some() || install.own_plan()?.is_some();
    if is_resolved || install.names_as_predecessor(installed) {
        return Ok(());
    }

    let version = version::lenient(text(&installed["spec"]["version"]));
    let relation = if version > install.csv.version() {
        "is newer than this CSV"
    } else {
        "this CSV neither replaces nor skips"
    };
    let name = name_of(installed);
    let message = format!("the Subscription has installed {name}, which {relation}");
    cx.report(install.csv.spec("replaces"), message);
    Ok(())
}
