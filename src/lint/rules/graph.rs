//! `graph/*`: the upgrade graph of the versions of one package that a run holds.
//!
//! `olm::bundle::history` finds the flaws, and each rule here words one kind.

use super::shared::prelude::*;
use crate::lint::report::Severity;
use crate::olm::bundle::Summary;
use crate::olm::bundle::history::Flaw;

pub(super) const RULES: &[Rule] = &[
    VERSION_DUPLICATE,
    REPLACES_UNKNOWN,
    CYCLE,
    SEVERAL_HEADS,
    STRANDED,
];

const OLDER: Edit = Edit::Sibling(&[
    CSV.set("/metadata/name", "widget-operator.v1.1.0"),
    CSV.set("/spec/version", "1.1.0"),
    CSV.remove("/spec/replaces"),
]);
const NEWER: Edit = Edit::Sibling(&[
    CSV.set("/metadata/name", "widget-operator.v1.3.0"),
    CSV.set("/spec/version", "1.3.0"),
]);

const GRAPH_ERROR: Rule = Rule {
    when: When::Selected(&[Optional::UpgradeGraph]),
    passes: &[&[OLDER]],
    ..Rule::ERROR
};

/// The bundles cannot prove that the catalog takes its edges from them.
const GRAPH_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..GRAPH_ERROR
};

const VERSION_DUPLICATE: Rule = Rule {
    id: "graph/version-duplicate",
    summary: "Two bundles of a package have one version, or one name",
    reason: "opm refuses a catalog that holds both.",
    help: "give each bundle a name and version of its own",
    check: Check::History(version_duplicate),
    fails: &[
        &[Edit::Sibling(&[
            CSV.set("/metadata/name", "widget-operator.v1.1.0")
        ])],
        &[Edit::Sibling(&[CSV.set("/spec/version", "1.1.0")])],
    ],
    ..GRAPH_ERROR
};

fn version_duplicate(version: &Summary, flaw: &Flaw<'_>, cx: &mut Context<'_>) {
    let Flaw::Duplicate { of } = flaw else {
        return;
    };
    let shared = if of.name == version.name {
        "name"
    } else {
        "version"
    };
    let message = format!("{} has the same {shared}", of.target);
    cx.report(version.name_location.clone(), message);
}

const REPLACES_UNKNOWN: Rule = Rule {
    id: "graph/replaces-unknown",
    summary: "`spec.replaces` names no version of the package, though the channel has older ones",
    reason: "The older versions have no way up to this one.",
    help: "name the CSV before this one, or add the bundle that is meant to the run",
    check: Check::History(replaces_unknown),
    fails: &[&[OLDER, CSV.set("/spec/replaces", "widget-operator.1.1.0")]],
    passes: &[
        &[OLDER],
        &[Edit::Sibling(&[
            CSV.set("/metadata/name", "widget-operator.v1.1.0"),
            CSV.set("/spec/version", "1.1.0"),
            CSV.set("/spec/replaces", "pruned"),
        ])],
    ],
    ..GRAPH_WARNING
};

fn replaces_unknown(version: &Summary, flaw: &Flaw<'_>, cx: &mut Context<'_>) {
    if let Flaw::ReplacesNothing = flaw
        && let Some((name, location)) = &version.replaces
    {
        let message = format!("no bundle of this package is named {}", quote(name));
        cx.report(location.clone(), message);
    }
}

const CYCLE: Rule = Rule {
    id: "graph/cycle",
    summary: "Versions replace each other in a circle",
    reason: "The channel has no head, and opm refuses it.",
    help: "let each version replace an older one only",
    check: Check::History(cycle),
    fails: &[&[Edit::Sibling(&[
        CSV.set("/metadata/name", "widget-operator.v1.1.0"),
        CSV.set("/spec/version", "1.1.0"),
        CSV.set("/spec/replaces", "widget-operator.v1.2.0"),
    ])]],
    ..GRAPH_ERROR
};

fn cycle(version: &Summary, flaw: &Flaw<'_>, cx: &mut Context<'_>) {
    if let Flaw::Cycle(names) = flaw
        && let Some((_, location)) = &version.replaces
    {
        let message = format!("{} replaces {}", names.join(" replaces "), version.name);
        cx.report(location.clone(), message);
    }
}

const SEVERAL_HEADS: Rule = Rule {
    id: "graph/several-heads",
    summary: "Nothing in a channel replaces or skips a version that is not its newest",
    reason: "Its users are not upgraded, and opm refuses a channel with several heads. Channels \
             that do not link by `replaces` are not judged.",
    help: "let a newer version name this one in `spec.replaces` or `spec.skips`",
    check: Check::History(several_heads),
    fails: &[&[OLDER, NEWER]],
    passes: &[
        &[OLDER],
        &[OLDER, CSV.remove("/spec/replaces")],
        &[
            OLDER,
            Edit::Sibling(&[
                CSV.set("/metadata/name", "widget-operator.v1.3.0"),
                CSV.set("/spec/version", "1.3.0"),
                CSV_ANNOTATIONS.set("olm.skipRange", "'<1.3.0'"),
            ]),
        ],
    ],
    ..GRAPH_WARNING
};

fn several_heads(version: &Summary, flaw: &Flaw<'_>, cx: &mut Context<'_>) {
    let Flaw::RivalHead { channel, head } = flaw else {
        return;
    };
    let channel = quote(channel);
    let message = format!(
        "this is a head of the channel {channel}, and so is {}",
        head.name
    );
    cx.report(version.name_location.clone(), message);
}

const STRANDED: Rule = Rule {
    id: "graph/version-stranded",
    summary: "No upgrade leads from a version to its channel's head",
    reason: "OLM follows `replaces` down from the head, and takes what that chain skips. A \
             version that only a skipped one replaces is left behind.",
    help: "let a version on the head's chain replace or skip this one",
    check: Check::History(stranded),
    fails: &[&[
        OLDER,
        Edit::Sibling(&[
            CSV.set("/metadata/name", "widget-operator.v1.3.0"),
            CSV.set("/spec/version", "1.3.0"),
            CSV.remove("/spec/replaces"),
            CSV.set("/spec/skips", "[widget-operator.v1.2.0]"),
        ]),
    ]],
    ..GRAPH_WARNING
};

fn stranded(version: &Summary, flaw: &Flaw<'_>, cx: &mut Context<'_>) {
    let Flaw::Stranded { channel, head } = flaw else {
        return;
    };
    let channel = quote(channel);
    let message = format!(
        "in the channel {channel}, nothing leads from here to {}",
        head.name
    );
    cx.report(version.name_location.clone(), message);
}
