//! The values of the bundle's annotations, which operator-sdk takes as they come.

use std::sync::Arc;

use crate::base::files;
use crate::base::location::Source;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::{self, as_typed};
use crate::olm::bundle::{MANIFESTS, METADATA};
use crate::yaml::Document;

pub(crate) const RULES: &[Rule] = &[
    PACKAGE_INVALID,
    CHANNEL_INVALID,
    DEFAULT_CHANNEL_UNLISTED,
    NUMBER_REWRITTEN,
    MANIFESTS_MISPLACED,
    MANIFESTS_VALUE,
    METADATA_VALUE,
    SCORECARD_CONFIG,
    PACKAGE_NAME_MISMATCH,
];

fn annotation<'a>(bundle: &'a Bundle, key: &str) -> Option<Node<'a>> {
    Some(bundle.annotations()?.get(key)).filter(|value| value.is_present())
}

const PACKAGE_INVALID: Rule = Rule {
    id: "format/package-invalid",
    summary: "The package's name is empty or malformed",
    reason: "opm serves no catalog that has such a package, and with an empty name `opm render` gives no entry.",
    help: "use lower-case letters, digits and `-`",
    check: Check::Layout(|bundle, cx| {
        if let Some(name) = annotation(bundle, annotations::PACKAGE)
            && let Some(fault) = Form::Label.fault(&name.text())
        {
            cx.report(name, format!("the package's name {fault}"));
        }
    }),
    fails: &[
        &[ANNOTATIONS.set(annotations::PACKAGE, "Widget Operator")],
        &[ANNOTATIONS.set(annotations::PACKAGE, "''")],
        &[ANNOTATIONS.set(annotations::PACKAGE, "widgets.acme.example")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::PACKAGE, "widget-operator")]],
    ..Rule::OWN_ERROR
};

const CHANNEL_INVALID: Rule = Rule {
    id: "format/channel-invalid",
    summary: "A channel's name is empty, repeated, or has a space or another stray character",
    reason: "The list is split at commas and nothing is trimmed, so users would have to subscribe to that very spelling.",
    help: "write names of letters, digits, `.`, `_` and `-`, with only a comma between them",
    check: Check::Layout(channel_invalid),
    fails: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable, fast'")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable,'")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable,stable'")],
        &[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "'stable,fast'")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::CHANNELS, "'stable,fast-v1.2'")]],
    ..Rule::OWN_WARNING
};

fn channel_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
    };
    for key in [annotations::CHANNELS, annotations::DEFAULT_CHANNEL] {
        let Some(node) = annotation(bundle, key).filter(|node| !as_typed(*node).is_empty()) else {
            continue;
        };
        let names: Vec<&str> = as_typed(node)
            .split(|character| character == ',' && key == annotations::CHANNELS)
            .collect();
        if let Some(name) = names.iter().find(|name| !is_name(name)) {
            cx.report(
                node,
                format!("{} is not a good name for a channel", quote(name)),
            );
        } else if let Some((name, _)) = repeats(names, |name| name).first() {
            cx.report(node, format!("the channel {} is listed twice", quote(name)));
        }
    }
}

const DEFAULT_CHANNEL_UNLISTED: Rule = Rule {
    id: "format/default-channel-unlisted",
    summary: "The default channel is not one of the bundle's channels",
    reason: "That is right if an earlier bundle is in that channel. If none is, the package's catalog is invalid.",
    help: "check the spelling; if an earlier bundle is in that channel, allow this rule",
    yields_to: &["format/channels-empty", "format/annotation-missing"],
    check: Check::Layout(|bundle, cx| {
        if let Some(node) = annotation(bundle, annotations::DEFAULT_CHANNEL)
            .filter(|node| !as_typed(*node).is_empty())
            && !bundle.channels().contains(&as_typed(node).trim())
        {
            cx.report(
                node,
                format!(
                    "the default channel {} is not among this bundle's",
                    quote(as_typed(node))
                ),
            );
        }
    }),
    fails: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "stabel")]],
    passes: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "stable")]],
    ..Rule::OWN_WARNING
};

const NUMBER_REWRITTEN: Rule = Rule {
    id: "format/annotation-rewritten",
    summary: "An unquoted annotation is read as a number or a boolean, and so changes",
    reason: "The image's label has the value as typed, but opm and operator-sdk read `4.10` as `4.1`.",
    help: "put the value in quotes",
    check: Check::Layout(|bundle, cx| {
        let values = bundle
            .annotations()
            .into_iter()
            .flat_map(|found| found.node().entries());
        for (_, value) in values.filter(|(_, value)| value.text() != as_typed(*value)) {
            cx.report(
                value,
                format!(
                    "opm reads {} as {}",
                    quote(as_typed(value)),
                    quote(&value.text())
                ),
            );
        }
    }),
    fails: &[&[ANNOTATIONS.set(annotations::CHANNELS, "4.10")]],
    passes: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "'4.10'")],
        &[ANNOTATIONS.set("certified", "true")],
    ],
    ..Rule::OWN_WARNING
};

const MANIFESTS_MISPLACED: Rule = Rule {
    id: "format/manifests-misplaced",
    summary: "The CSV is not directly in `manifests/`",
    reason: "operator-sdk follows the annotation and searches subdirectories, but opm and OLM read that one directory alone.",
    help: "keep the CSV and all other manifests directly in `manifests/`",
    yields_to: &[
        "load/manifests-empty",
        "format/manifests-dir-missing",
        "format/mediatype-mismatch",
    ],
    check: Check::Layout(|bundle, cx| {
        if let Some(csv) = bundle
            .csv()
            .filter(|_| bundle.objects_directory() != MANIFESTS)
        {
            cx.report(csv.root().get("kind"), "opm and OLM will not find this CSV");
        }
    }),
    fails: &[&[
        Edit::Copy("manifests", "deploy"),
        ANNOTATIONS.set(annotations::MANIFESTS, "deploy/"),
    ]],
    passes: &[&[Edit::Copy("manifests", "deploy")]],
    ..Rule::OWN_ERROR
};

fn check_directory(bundle: &Bundle, key: &str, expected: &str, cx: &mut Context<'_>) {
    if let Some(node) = annotation(bundle, key)
        .filter(|node| files::clean(&node.text()).as_deref() != Some(expected))
    {
        cx.report(
            node,
            format!(
                "the annotation says {}, but opm and OLM read `{expected}/`",
                quote(&node.text())
            ),
        )
        .help(format!("write `{expected}/`"));
    }
}

const MANIFESTS_VALUE: Rule = Rule {
    id: "format/manifests-annotation-value",
    summary: "The manifests annotation is not `manifests/`",
    reason: "opm and OLM ignore the value, and operator-sdk follows it.",
    help: "write `manifests/`",
    yields_to: &[
        "load/manifests-empty",
        "format/manifests-dir-missing",
        "format/manifests-misplaced",
    ],
    check: Check::Layout(|bundle, cx| {
        check_directory(bundle, annotations::MANIFESTS, MANIFESTS, cx)
    }),
    fails: &[&[
        Edit::Write("README.md", ""),
        ANNOTATIONS.set(annotations::MANIFESTS, "./"),
    ]],
    passes: &[&[ANNOTATIONS.set(annotations::MANIFESTS, "manifests/")]],
    ..Rule::OWN_WARNING
};

const METADATA_VALUE: Rule = Rule {
    id: "format/metadata-annotation-value",
    summary: "The metadata annotation is not `metadata/`",
    reason: "Every tool ignores the value, so what lies in the other directory is never read.",
    help: "write `metadata/`",
    check: Check::Layout(|bundle, cx| check_directory(bundle, annotations::METADATA, METADATA, cx)),
    fails: &[&[ANNOTATIONS.set(annotations::METADATA, "meta/")]],
    passes: &[&[ANNOTATIONS.set(annotations::METADATA, "metadata/")]],
    ..Rule::OWN_WARNING
};

const SCORECARD_CONFIG: Rule = Rule {
    id: "format/scorecard-config",
    summary: "The scorecard configuration that the annotations promise is missing or malformed",
    reason: "The bundle installs, but `operator-sdk scorecard` cannot test it.",
    help: "put a valid `config.yaml` in that directory, or remove the two `test` annotations",
    check: Check::Layout(scorecard_config),
    fails: &[
        &[Edit::Delete("tests")],
        &[Edit::Write("tests/scorecard/config.yaml", "stages: [")],
    ],
    passes: &[&[
        Edit::Delete("tests"),
        ANNOTATIONS.remove(annotations::SCORECARD),
    ]],
    ..Rule::OWN_WARNING
};

fn scorecard_config(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(promise) = annotation(bundle, annotations::SCORECARD) else {
        return;
    };
    let path = files::join(&bundle.metadata().scorecard_directory(), "config.yaml");
    let Some(bytes) = bundle.files().file(&path) else {
        cx.report(promise, format!("the bundle has no {}", quote(&path)));
        return;
    };
    let document = Document::parse(
        Arc::new(Source::new(&path, bytes.clone())),
        bundle.files().limits(),
    );
    cx.report_all(
        document
            .iter()
            .filter_map(Document::syntax_error)
            .map(|(location, cause)| (location, cause.to_owned())),
    );
}

const PACKAGE_NAME_MISMATCH: Rule = Rule {
    id: "format/package-name-mismatch",
    summary: "The package's name is nearly, but not quite, the start of the CSV's name",
    reason: "A CSV may be named anything, but one letter's difference is likely a slip, and it puts the bundle in a package of its own.",
    help: "check the package's spelling",
    check: Check::Content(package_name_mismatch),
    fails: &[&[ANNOTATIONS.set(annotations::PACKAGE, "widget-operater")]],
    passes: &[
        &[ANNOTATIONS.set(annotations::PACKAGE, "acme-widgets")],
        &[CSV.set("/metadata/name", "widgetoperator.v1.2.0")],
    ],
    ..Rule::OWN_WARNING
};

fn package_name_mismatch(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(package) = annotation(bundle, annotations::PACKAGE) else {
        return;
    };
    let name = csv.name().text();
    let [stem, expected] = [
        name.split('.').next().unwrap_or_default(),
        as_typed(package),
    ]
    .map(|text| text.replace('-', ""));
    if strsim::osa_distance(&stem, &expected) == 1 {
        cx.report(
            package,
            format!(
                "the package is {}, but the CSV is named {}",
                quote(as_typed(package)),
                quote(&name)
            ),
        );
    }
}
