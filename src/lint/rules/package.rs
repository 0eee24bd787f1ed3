//! `package/*`: a package manifest, and its channels against the versions beside it.

use std::collections::BTreeSet;

use super::shared::decoding::report_malformed;
use super::shared::prelude::*;
use crate::lint::facts::PackageDirectory;
use crate::lint::report::Severity;

pub(super) const RULES: &[Rule] = &[
    MANIFEST_UNPARSABLE,
    MANIFEST_MULTIPLE,
    NAME_MISSING,
    CHANNELS_MISSING,
    DEFAULT_CHANNEL_MISSING,
    CHANNEL_NAME_MISSING,
    CURRENT_CSV_MISSING,
    CHANNEL_DUPLICATE,
    DEFAULT_CHANNEL_UNKNOWN,
    CURRENT_CSV_UNKNOWN,
    CSV_DUPLICATE,
    REPLACES_UNKNOWN,
    VERSION_UNREACHABLE,
];

/// The package manifest that the examples start from.
const VALID: Edit = PACKAGE.write(
    "packageName: widget-operator\
     \ndefaultChannel: stable\
     \nchannels:\
     \n- name: stable\
     \n  currentCSV: widget-operator.v1.2.0\n",
);

const SECOND_CHANNEL: Edit = PACKAGE.set(
    "/channels/-",
    "{name: fast, currentCSV: widget-operator.v1.2.0}",
);

/// The base of rules about the package manifest alone.
const MANIFEST_RULE: Rule = Rule {
    yields_to: &["package/manifest-unparsable"],
    passes: &[&[VALID]],
    ..Rule::ERROR
};

/// The base of rules that follow channels to versions, which operator-sdk does not do.
const GRAPH_RULE: Rule = Rule {
    when: When::DefaultProfile,
    ..MANIFEST_RULE
};

/// One field of each channel.
fn in_channels<'a>(
    package: &PackageDirectory<'a>,
    field: &'static str,
) -> impl Iterator<Item = Node<'a>> {
    package
        .manifest
        .channels()
        .map(move |channel| channel.field(field))
}

const MANIFEST_UNPARSABLE: Rule = Rule {
    id: "package/manifest-unparsable",
    summary: "The package manifest is malformed",
    reason: "It names the package and its channels, so no catalog can be built without it.",
    help: "give `packageName`, `defaultChannel`, and `channels` as a list of `name` and \
           `currentCSV`",
    yields_to: &[],
    check: Check::Package(manifest_unparsable),
    fails: &[
        &[VALID, PACKAGE.set("channels", "stable")],
        &[PACKAGE.write("packageName: [widget-operator")],
    ],
    ..MANIFEST_RULE
};

fn manifest_unparsable(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    report_malformed(package.manifest.document(), "PackageManifest", cx);
}

const MANIFEST_MULTIPLE: Rule = Rule {
    id: "package/manifest-multiple",
    summary: "The directory has two package manifests",
    reason: "One directory is one package. With two manifests, it is unclear which of them names \
             the package and its channels.",
    help: "delete one of the two files, or move it to a directory of its own",
    check: Check::Package(manifest_multiple),
    fails: &[&[VALID, Edit::Copy(PACKAGE.file, "widgets.package.yaml")]],
    ..MANIFEST_RULE
};

fn manifest_multiple(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let path = package.manifest.document().path();
    for rival in package.rivals {
        let message = format!("`{path}` is a package manifest too");
        cx.report(rival.document().root(), message);
    }
}

const NAME_MISSING: Rule = Rule {
    id: "package/name-missing",
    summary: "The package manifest has no `packageName`",
    reason: "Users subscribe to the package by this name, so no catalog can be built without it.",
    help: "set `packageName`",
    check: Check::Package(name_missing),
    fails: &[&[VALID, PACKAGE.remove("packageName")]],
    ..MANIFEST_RULE
};

fn name_missing(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let name = package.manifest.field("packageName");
    if name.text().is_empty() {
        cx.report(name, "the package has no name");
    }
}

const CHANNELS_MISSING: Rule = Rule {
    id: "package/channels-missing",
    summary: "The package manifest has no channel",
    reason: "Users subscribe to a channel, so nothing could be installed. No catalog can be built \
             from the package.",
    help: "add `channels`, each with a `name` and a `currentCSV`",
    check: Check::Package(channels_missing),
    fails: &[&[VALID, PACKAGE.set("channels", "[]")]],
    ..MANIFEST_RULE
};

fn channels_missing(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    if package.manifest.channels().len() == 0 {
        let channels = package.manifest.field("channels");
        cx.report(channels, "the package has no channel");
    }
}

const DEFAULT_CHANNEL_MISSING: Rule = Rule {
    id: "package/default-channel-missing",
    summary: "A package with several channels has no default",
    reason: "A Subscription that names no channel gets the default one. No catalog can be built \
             from the package without it.",
    help: "set `defaultChannel`",
    check: Check::Package(default_channel_missing),
    fails: &[&[VALID, SECOND_CHANNEL, PACKAGE.remove("defaultChannel")]],
    passes: &[&[VALID, PACKAGE.remove("defaultChannel")]],
    ..MANIFEST_RULE
};

fn default_channel_missing(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let default = package.manifest.field("defaultChannel");
    if package.manifest.channels().len() > 1 && default.text().is_empty() {
        cx.report(default, "the package has several channels, and no default");
    }
}

const CHANNEL_NAME_MISSING: Rule = Rule {
    id: "package/channel-name-missing",
    summary: "A channel has no name",
    reason: "A Subscription names its channel, so nobody could use this one. No catalog can be \
             built from the package.",
    help: "set the channel's `name`",
    check: Check::Package(|package, cx| require_in_channels(package, "name", cx)),
    fails: &[&[
        VALID,
        PACKAGE.set("/channels/-", "{currentCSV: widget-operator.v1.2.0}"),
    ]],
    ..MANIFEST_RULE
};

const CURRENT_CSV_MISSING: Rule = Rule {
    id: "package/current-csv-missing",
    summary: "A channel has no `currentCSV`",
    reason: "`currentCSV` is the version that a channel installs. Without it, no catalog can be \
             built from the package.",
    help: "set it to the name of the channel's newest CSV",
    check: Check::Package(|package, cx| require_in_channels(package, "currentCSV", cx)),
    fails: &[&[VALID, PACKAGE.set("/channels/-", "{name: fast}")]],
    ..MANIFEST_RULE
};

fn require_in_channels(package: &PackageDirectory<'_>, field: &'static str, cx: &mut Context<'_>) {
    for value in in_channels(package, field) {
        if value.text().is_empty() {
            cx.report(value, format!("the channel has no `{field}`"));
        }
    }
}

const CHANNEL_DUPLICATE: Rule = Rule {
    id: "package/channel-duplicate",
    summary: "Two channels have the same name",
    reason: "A Subscription names its channel, so each name must lead to one. No catalog can be \
             built from the package.",
    help: "remove one of the two channels, or rename it",
    check: Check::Package(channel_duplicate),
    fails: &[&[VALID, SECOND_CHANNEL, SECOND_CHANNEL]],
    passes: &[&[VALID, SECOND_CHANNEL]],
    ..MANIFEST_RULE
};

fn channel_duplicate(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    for Duplicate { first, again } in duplicates(in_channels(package, "name"), Node::text) {
        let message = format!("the channel {} is listed twice", quote(&again.text()));
        cx.report(again, message)
            .related(first, "first listed here");
    }
}

const DEFAULT_CHANNEL_UNKNOWN: Rule = Rule {
    id: "package/default-channel-unknown",
    summary: "The default channel is not one of the package's",
    reason: "A Subscription that names no channel would get nothing. No catalog can be built from \
             the package.",
    help: "name one of the channels",
    check: Check::Package(default_channel_unknown),
    fails: &[&[VALID, PACKAGE.set("defaultChannel", "fast")]],
    ..MANIFEST_RULE
};

fn default_channel_unknown(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let default = package.manifest.field("defaultChannel");
    let names: Vec<_> = in_channels(package, "name").map(Node::text).collect();
    if names.is_empty() || default.text().is_empty() {
        return;
    }

    let choices: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    check_choice(cx, default, "the default channel", &choices);
}

const CURRENT_CSV_UNKNOWN: Rule = Rule {
    id: "package/current-csv-unknown",
    summary: "A channel's `currentCSV` is no version of the package",
    reason: "The channel has nothing to install, and opm refuses to load the package.",
    help: "give the `metadata.name` of one of the package's CSVs",
    check: Check::Package(current_csv_unknown),
    fails: &[&[
        VALID,
        PACKAGE.set("/channels/0/currentCSV", "widget-operator.v1.3.0"),
    ]],
    ..GRAPH_RULE
};

fn current_csv_unknown(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let known = version_names(package);
    for head in in_channels(package, "currentCSV") {
        let name = head.text();
        if is_unknown(&name, &known, package) {
            let message = format!("no version of the package is named {}", quote(&name));
            cx.report(head, message);
        }
    }
}

/// Whether it is certain that no version has this name. One that cannot be read might.
fn is_unknown(name: &str, known: &BTreeSet<&str>, package: &PackageDirectory<'_>) -> bool {
    !name.is_empty() && !package.is_incomplete && !known.contains(name)
}

fn version_names<'a>(package: &PackageDirectory<'a>) -> BTreeSet<&'a str> {
    package
        .versions
        .iter()
        .map(|version| version.name.as_str())
        .collect()
}

const CSV_DUPLICATE: Rule = Rule {
    id: "package/csv-duplicate",
    summary: "Two versions of the package have the same CSV name",
    reason: "Channels and upgrades go by that name, so opm refuses to load the package.",
    help: "give each CSV its own version in `metadata.name`",
    check: Check::Package(csv_duplicate),
    fails: &[&[VALID, Edit::OtherVersion("widget-operator.v1.2.0")]],
    passes: &[&[VALID, Edit::OtherVersion("widget-operator.v1.1.0")]],
    ..GRAPH_RULE
};

fn csv_duplicate(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    for Duplicate { first, again } in duplicates(package.versions, |version| &version.name) {
        let message = format!("`{}` has this name too", first.name_location.file());
        cx.report(again.name_location.clone(), message);
    }
}

const REPLACES_UNKNOWN: Rule = Rule {
    id: "package/replaces-unknown",
    severity: Severity::Warning,
    summary: "A CSV replaces one that is not in the package",
    reason: "The upgrade graph has a gap there, unless that version was removed on purpose.",
    help: "correct `spec.replaces`, or add the missing version",
    check: Check::Package(replaces_unknown),
    fails: &[&[VALID]],
    passes: CSV_DUPLICATE.passes,
    ..GRAPH_RULE
};

fn replaces_unknown(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    let known = version_names(package);
    for version in package.versions {
        if let Some((name, location)) = &version.replaces
            && is_unknown(name, &known, package)
        {
            let message = format!("no version of the package is named {}", quote(name));
            cx.report(location.clone(), message);
        }
    }
}

const VERSION_UNREACHABLE: Rule = Rule {
    id: "package/version-unreachable",
    summary: "A version is in no channel",
    reason: "A catalog holds only what a channel's `currentCSV` leads to through `replaces` and \
             `skips`.",
    help: "make it a channel's `currentCSV`, or have a later version replace it",
    yields_to: &[
        "package/manifest-unparsable",
        "package/channels-missing",
        "package/current-csv-unknown",
        "package/current-csv-missing",
    ],
    check: Check::Package(version_unreachable),
    fails: &[&[VALID, Edit::OtherVersion("widget-operator.v1.3.0")]],
    ..REPLACES_UNKNOWN
};

fn version_unreachable(package: &PackageDirectory<'_>, cx: &mut Context<'_>) {
    // A version that cannot be read might lead to any other.
    if package.is_incomplete {
        return;
    }

    let reached = package.manifest.members(package.versions);
    for version in package.versions {
        if !reached.contains(version.name.as_str()) {
            let message = format!("no channel leads to {}", quote(&version.name));
            cx.report(version.name_location.clone(), message);
        }
    }
}
