//! Whether a Subscription finds its way from the previous version to this one.

use std::collections::BTreeSet;

use super::common::{UNCHANGED, UPGRADE_WARNING};
use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations;
use crate::olm::upgrade::Upgrade;

pub(super) const RULES: &[Rule] = &[
    VERSION_NOT_RISING,
    NAME_UNCHANGED,
    PACKAGE_CHANGED,
    EDGE_MISSING,
    CHANNEL_LEFT,
];

const VERSION_NOT_RISING: Rule = Rule {
    id: "upgrade/version-not-rising",
    summary: "The version is not above the previous one",
    reason: "A catalog takes each version once, and orders a channel by version wherever no \
             edge says otherwise. A lower version that names the previous CSV is only a warning.",
    help: "raise `spec.version`, or `spec.release` for a rebuild; or check that `--previous` \
           names the older bundle",
    severity: Severity::Error,
    check: Check::Upgrade(version_not_rising),
    fails: &[
        &[Edit::Previous(&[CSV.set("/spec/version", "1.2.0")])],
        &[Edit::Previous(&[CSV.set("/spec/version", "1.10.0")])],
    ],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[CSV.set("/spec/version", "1.2.0-rc.1")])],
        &[
            Edit::Previous(&[CSV.set("/spec/version", "1.2.0")]),
            CSV.set("/spec/release", "'1'"),
        ],
    ],
    ..UPGRADE_WARNING
};

fn version_not_rising(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    let (Some(old_rank), Some(new_rank)) = (old.csv.rank(), new.csv.rank()) else {
        return;
    };
    if new_rank <= old_rank {
        // OLM follows an edge wherever it leads.
        let is_followed = new_rank < old_rank && names_previous(new.csv, old.csv);

        let (was, _) = old_rank;
        let (is, _) = new_rank;
        let message = format!("the version {is} does not rise above the previous one, {was}");
        cx.report(new.csv.spec("version"), message)
            .error_if(!is_followed);
    }
}

/// Whether a CSV replaces or skips the previous one by name.
fn names_previous(new: Csv<'_>, old: Csv<'_>) -> bool {
    let name = old.name().text();
    new.spec("replaces").text() == name || new.spec("skips").lists(&name)
}

const NAME_UNCHANGED: Rule = Rule {
    id: "upgrade/name-unchanged",
    summary: "The CSV has the previous one's name",
    reason: "opm refuses two bundles of one name, and a namespace cannot hold both CSVs.",
    help: "put the new version into `metadata.name`",
    yields_to: &["upgrade/version-not-rising"],
    check: Check::Upgrade(name_unchanged),
    fails: &[&[Edit::Previous(&[
        CSV.set("/metadata/name", "widget-operator.v1.2.0")
    ])]],
    passes: &[&[UNCHANGED]],
    ..VERSION_NOT_RISING
};

fn name_unchanged(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    let name = new.csv.name().text();
    if name == old.csv.name().text() {
        let message = format!("the previous CSV is named {} too", quote(&name));
        cx.report(new.csv.name(), message);
    }
}

const PACKAGE_CHANGED: Rule = Rule {
    id: "upgrade/package-changed",
    summary: "The previous bundle is of another package",
    reason: "A Subscription follows one package, so it never finds this bundle.",
    help: "keep the package's name, or check what `--previous` names",
    check: Check::Upgrade(package_changed),
    fails: &[&[Edit::Previous(&[
        ANNOTATIONS.set(annotations::PACKAGE, "gadget-operator")
    ])]],
    ..UPGRADE_WARNING
};

fn package_changed(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    if let Some(was) = old.bundle.package()
        && let Some(is) = new.bundle.package()
        && was != is
    {
        let message = format!("the package was {}, and is now {}", quote(was), quote(is));
        cx.report(annotation(new.bundle, annotations::PACKAGE), message);
    }
}

const EDGE_MISSING: Rule = Rule {
    id: "upgrade/edge-missing",
    summary: "No `replaces`, `skips` or `olm.skipRange` leads from the previous version",
    reason: "Unless the catalog adds that edge, or orders its channels by version, those who \
             run the previous version are not upgraded.",
    help: "name the previous CSV in `spec.replaces`; if the catalog holds the edges, allow this \
           rule",
    yields_to: &["upgrade/version-not-rising", "upgrade/name-unchanged"],
    check: Check::Upgrade(edge_missing),
    fails: &[
        &[UNCHANGED, CSV.remove("/spec/replaces")],
        &[
            UNCHANGED,
            CSV.set("/spec/replaces", "widget-operator.v1.0.0"),
        ],
    ],
    passes: &[
        &[UNCHANGED],
        &[
            UNCHANGED,
            CSV.remove("/spec/replaces"),
            CSV.set("/spec/skips", "[widget-operator.v1.1.0]"),
        ],
        &[
            UNCHANGED,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
        ],
    ],
    ..UPGRADE_WARNING
};

fn edge_missing(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    let name = old.csv.name().text();
    let replaces = new.csv.spec("replaces");

    let is_named = names_previous(new.csv, old.csv);
    let is_in_range = old
        .csv
        .version()
        .is_some_and(|version| new.csv.skip_range_covers(&version));
    if !is_named && !is_in_range {
        cx.report(
            replaces,
            format!("nothing leads here from {}", quote(&name)),
        );
    }
}

const CHANNEL_LEFT: Rule = Rule {
    id: "upgrade/channel-left",
    summary: "The bundle is in none of the previous one's channels",
    reason: "A Subscription follows one channel, so its users stay on the previous version \
             until they change it.",
    help: "add one of the earlier channels, or tell users to switch",
    check: Check::Upgrade(channel_left),
    fails: &[&[Edit::Previous(&[
        ANNOTATIONS.set(annotations::CHANNELS, "fast")
    ])]],
    ..UPGRADE_WARNING
};

fn channel_left(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    let old_channels = old.bundle.channels();
    let new_channels = BTreeSet::from_iter(new.bundle.channels());
    if old_channels.is_empty() || new_channels.is_empty() {
        return;
    }

    if !old_channels.iter().any(|name| new_channels.contains(name)) {
        let names = list(old_channels.into_iter().map(quote), "and");
        let message = format!("the previous version is in {names}, and this one is not");
        cx.report(annotation(new.bundle, annotations::CHANNELS), message);
    }
}

fn annotation<'a>(bundle: &'a Bundle, key: &str) -> Option<Node<'a>> {
    Some(bundle.annotations()?.get(key))
}
