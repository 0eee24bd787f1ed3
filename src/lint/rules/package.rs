//! A package manifest, and its channels against the versions beside it.

use std::collections::BTreeSet;

use super::shared::decoding::report_malformed;
use super::shared::prelude::*;
use crate::lint::facts::PackageDirectory;
use crate::lint::report::Severity;
use crate::olm::bundle::PackageManifest;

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

const VALID: Edit = PACKAGE.write("packageName: widget-operator\ndefaultChannel: stable\nchannels:\n- name: stable\n  currentCSV: widget-operator.v1.2.0\n");
const SECOND_CHANNEL: Edit = PACKAGE.set(
    "/channels/-",
    "{name: fast, currentCSV: widget-operator.v1.2.0}",
);
const MANIFEST_RULE: Rule = Rule {
    reason: "No catalog can be built from the package.",
    yields_to: &["package/manifest-unparsable"],
    passes: &[&[VALID]],
    ..Rule::ERROR
};
const GRAPH_RULE: Rule = Rule {
    when: When::DefaultProfile,
    ..MANIFEST_RULE
};

fn require_in_channels(package: &PackageDirectory<'_>, field: &str, cx: &mut Context<'_>) {
    for value in package
        .manifest
        .channels()
        .map(|channel| channel.field(field))
        .filter(|value| value.text().is_empty())
    {
        cx.report(value, format!("the channel has no `{field}`"));
    }
}

const MANIFEST_UNPARSABLE: Rule = Rule {
    id: "package/manifest-unparsable",
    summary: "The package manifest is malformed",
    help: "give `packageName`, `defaultChannel`, and `channels` as a list of `name` and `currentCSV`",
    yields_to: &[],
    check: Check::Package(|package, cx| {
        report_malformed(&package.manifest.0, "PackageManifest", cx)
    }),
    fails: &[
        &[VALID, PACKAGE.set("channels", "stable")],
        &[PACKAGE.write("packageName: [widget-operator")],
    ],
    ..MANIFEST_RULE
};

const MANIFEST_MULTIPLE: Rule = Rule {
    id: "package/manifest-multiple",
    summary: "The directory has two package manifests",
    help: "keep one",
    check: Check::Package(|package, cx| {
        for rival in package.rivals {
            cx.report(
                rival.0.root(),
                format!("`{}` is a package manifest too", package.manifest.0.path()),
            );
        }
    }),
    fails: &[&[VALID, Edit::Copy(PACKAGE.file, "widgets.package.yaml")]],
    ..MANIFEST_RULE
};

const NAME_MISSING: Rule = Rule {
    id: "package/name-missing",
    summary: "The package manifest has no `packageName`",
    help: "set `packageName`",
    check: Check::Package(|package, cx| {
        if package.manifest.field("packageName").text().is_empty() {
            cx.report(
                package.manifest.field("packageName"),
                "the package has no name",
            );
        }
    }),
    fails: &[&[VALID, PACKAGE.remove("packageName")]],
    ..MANIFEST_RULE
};

const CHANNELS_MISSING: Rule = Rule {
    id: "package/channels-missing",
    summary: "The package manifest has no channel",
    help: "add `channels`, each with a `name` and a `currentCSV`",
    check: Check::Package(|package, cx| {
        if package.manifest.channels().len() == 0 {
            cx.report(
                package.manifest.field("channels"),
                "the package has no channel",
            );
        }
    }),
    fails: &[&[VALID, PACKAGE.set("channels", "[]")]],
    ..MANIFEST_RULE
};

const DEFAULT_CHANNEL_MISSING: Rule = Rule {
    id: "package/default-channel-missing",
    summary: "A package with several channels has no default",
    help: "set `defaultChannel`",
    check: Check::Package(|package, cx| {
        if package.manifest.channels().len() > 1
            && package.manifest.field("defaultChannel").text().is_empty()
        {
            cx.report(
                package.manifest.field("defaultChannel"),
                "the package has several channels, and no default",
            );
        }
    }),
    fails: &[&[VALID, SECOND_CHANNEL, PACKAGE.remove("defaultChannel")]],
    passes: &[&[VALID, PACKAGE.remove("defaultChannel")]],
    ..MANIFEST_RULE
};

const CHANNEL_NAME_MISSING: Rule = Rule {
    id: "package/channel-name-missing",
    summary: "A channel has no name",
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
    help: "set it to the name of the channel's newest CSV",
    check: Check::Package(|package, cx| require_in_channels(package, "currentCSV", cx)),
    fails: &[&[VALID, PACKAGE.set("/channels/-", "{name: fast}")]],
    ..MANIFEST_RULE
};

const CHANNEL_DUPLICATE: Rule = Rule {
    id: "package/channel-duplicate",
    summary: "Two channels have the same name",
    help: "keep one of them",
    check: Check::Package(|package, cx| {
        for (name, first) in repeats(
            package
                .manifest
                .channels()
                .map(|channel| channel.field("name")),
            Node::text,
        ) {
            cx.report(
                name,
                format!("the channel {} is listed twice", quote(&name.text())),
            )
            .related(first, "first listed here");
        }
    }),
    fails: &[&[VALID, SECOND_CHANNEL, SECOND_CHANNEL]],
    passes: &[&[VALID, SECOND_CHANNEL]],
    ..MANIFEST_RULE
};

const DEFAULT_CHANNEL_UNKNOWN: Rule = Rule {
    id: "package/default-channel-unknown",
    summary: "The default channel is not one of the package's",
    help: "name one of the channels",
    check: Check::Package(|package, cx| {
        let names: Vec<_> = package
            .manifest
            .channels()
            .map(|channel| channel.field("name").text())
            .collect();
        let default = package.manifest.field("defaultChannel");
        if !names.is_empty() && !default.text().is_empty() {
            check_choice(
                cx,
                default,
                "the default channel",
                &Vec::from_iter(names.iter().map(|name| &**name)),
            );
        }
    }),
    fails: &[&[VALID, PACKAGE.set("defaultChannel", "fast")]],
    ..MANIFEST_RULE
};

fn is_unknown(package: &PackageDirectory<'_>, name: &str) -> bool {
    !name.is_empty()
        && !package.is_incomplete
        && !package.versions.iter().any(|version| version.name == name)
}

const CURRENT_CSV_UNKNOWN: Rule = Rule {
    id: "package/current-csv-unknown",
    summary: "A channel's `currentCSV` is no version of the package",
    reason: "The channel has nothing to install, and opm refuses to load the package.",
    help: "give the `metadata.name` of one of the package's CSVs",
    check: Check::Package(|package, cx| {
        for head in package
            .manifest
            .channels()
            .map(|channel| channel.field("currentCSV"))
            .filter(|head| is_unknown(package, &head.text()))
        {
            cx.report(
                head,
                format!("no version of the package is named {}", quote(&head.text())),
            );
        }
    }),
    fails: &[&[
        VALID,
        PACKAGE.set("/channels/0/currentCSV", "widget-operator.v1.3.0"),
    ]],
    ..GRAPH_RULE
};

const CSV_DUPLICATE: Rule = Rule {
    id: "package/csv-duplicate",
    summary: "Two versions of the package have the same CSV name",
    reason: "Channels and upgrades go by that name, so opm refuses to load the package.",
    help: "give each CSV its own version in `metadata.name`",
    check: Check::Package(|package, cx| {
        for (version, first) in repeats(package.versions, |version| &version.name) {
            cx.report(
                version.name_location.clone(),
                format!("`{}` has this name too", first.name_location.file()),
            );
        }
    }),
    fails: &[&[VALID, Edit::OtherVersion("widget-operator.v1.2.0")]],
    passes: &[&[VALID, Edit::OtherVersion("widget-operator.v1.1.0")]],
    ..GRAPH_RULE
};

const REPLACES_UNKNOWN: Rule = Rule {
    id: "package/replaces-unknown",
    severity: Severity::Warning,
    summary: "A CSV replaces one that is not in the package",
    reason: "The upgrade graph has a gap there, unless that version was removed on purpose.",
    help: "correct `spec.replaces`, or add the missing version",
    check: Check::Package(|package, cx| {
        for (name, location) in package
            .versions
            .iter()
            .filter_map(|version| version.replaces.as_ref())
            .filter(|(name, _)| is_unknown(package, name))
        {
            cx.report(
                location.clone(),
                format!("no version of the package is named {}", quote(name)),
            );
        }
    }),
    fails: &[&[VALID]],
    passes: CSV_DUPLICATE.passes,
    ..GRAPH_RULE
};

const VERSION_UNREACHABLE: Rule = Rule {
    id: "package/version-unreachable",
    summary: "A version is in no channel",
    reason: "A catalog holds only what a channel's `currentCSV` leads to through `replaces` and `skips`.",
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
    let reached: BTreeSet<String> = package
        .manifest
        .channels()
        .flat_map(|channel| PackageManifest::members(channel, package.versions))
        .collect();
    for version in package
        .versions
        .iter()
        .filter(|version| !package.is_incomplete && !reached.contains(&version.name))
    {
        cx.report(
            version.name_location.clone(),
            format!("no channel leads to {}", quote(&version.name)),
        );
    }
}
