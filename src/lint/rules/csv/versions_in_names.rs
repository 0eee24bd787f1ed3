//! Versions that a release script writes into names and labels, where they break upgrades.

use crate::base::go::version::{self, Version};
use crate::lint::rules::shared::csv_names::version_ending;
use crate::lint::rules::shared::prelude::*;

pub(super) const EDGE_MISNUMBERED: Rule = Rule {
    id: "csv/edge-misnumbered",
    since: "0.1.1",
    summary: "A replaced or skipped name lacks its version, or a replaced one has a higher version",
    reason: "It is not the version before this one, whose users are then not upgraded. An empty \
             variable in a release script leaves such a name.",
    help: "name the CSV of the previous release; the first release has no `replaces`",
    check: Check::Csv(edge_misnumbered),
    fails: &[
        &[CSV.set("/spec/replaces", "widget-operator.v")],
        &[CSV.set("/spec/replaces", "widget-operator.vnull")],
        &[CSV.set("/spec/replaces", "widget-operator.v1.10.0")],
        &[CSV.set("/spec/skips", "[widget-operator]")],
    ],
    passes: &[
        &[CSV.set("/spec/replaces", "widget-operator.v1.1.0")],
        &[CSV.set("/spec/replaces", "widget-operator.v1.2.0-rc.1")],
        &[CSV.set("/spec/replaces", "gear-operator.v2.0.0")],
    ],
    ..Rule::OWN_WARNING
};

fn edge_misnumbered(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    let Some(own) = VersionedName::parse(&name) else {
        return;
    };

    let replaces = csv.spec("replaces");
    for edge in csv.spec("skips").items().chain([replaces]) {
        if own.is_unnumbered_in(&edge.text()) {
            cx.report(
                edge,
                format!("{} has no version in it", quote(&edge.text())),
            )
            .yields_to(&["csv/replaces-invalid"]);
        }
    }

    let replaced_name = replaces.text();
    if let Some(replaced) = VersionedName::parse(&replaced_name)
        && replaced.start == own.start
        && replaced.release > own.release
    {
        let message = format!("{} is newer than this CSV", quote(&replaced_name));
        cx.report(replaces, message);
    }
}

/// A CSV's name that ends in a version.
struct VersionedName<'a> {
    /// All before the version, as in `widget-operator.v`.
    start: &'a str,
    /// The three numbers alone, since projects also mark their rebuilds as pre-releases.
    release: Version,
}

impl<'a> VersionedName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let ending = version_ending(name)?;
        let version = version::lenient(ending)?;
        Some(Self {
            start: name.strip_suffix(ending)?,
            release: Version::new(version.major, version.minor, version.patch),
        })
    }

    /// Whether another name starts as this one does, and has no number where this has its version.
    fn is_unnumbered_in(&self, other: &str) -> bool {
        let package = self.start.trim_end_matches(".v").trim_end_matches('.');
        let Some(rest) = other.strip_prefix(package) else {
            return false;
        };

        let has_number = rest.contains(|character: char| character.is_ascii_digit());
        !package.is_empty() && !has_number && (rest.is_empty() || rest.starts_with('.'))
    }
}

const SELECTED_VERSION: Edit = DEPLOYMENT.set("/spec/selector/matchLabels/version", "v1.2.0");
const LABELLED_VERSION: Edit = DEPLOYMENT.set("/spec/template/metadata/labels/version", "v1.2.0");

pub(super) const SELECTOR_HOLDS_VERSION: Rule = Rule {
    id: "csv/selector-holds-version",
    since: "0.1.1",
    summary: "A deployment's selector holds the bundle's own version",
    reason: "The next release will have another selector, and a Deployment's selector cannot \
             change, so the upgrade to it fails.",
    help: "keep the version in the pod's labels alone; if this selector is published already, \
           rename the deployment as you change it",
    check: Check::Csv(selector_holds_version),
    fails: &[
        &[SELECTED_VERSION, LABELLED_VERSION],
        &[
            DEPLOYMENT.set(
                "/spec/selector/matchExpressions",
                "[{key: chart, operator: In, values: [widgets-1.2.0]}]",
            ),
            DEPLOYMENT.set("/spec/template/metadata/labels/chart", "widgets-1.2.0"),
        ],
    ],
    passes: &[
        &[LABELLED_VERSION],
        &[
            SELECTED_VERSION,
            LABELLED_VERSION,
            DEPLOYMENT.set("name", "widget-operator-v1-2-0"),
        ],
        &[
            SELECTED_VERSION,
            LABELLED_VERSION,
            CSV.set("/spec/version", "11.2.0"),
        ],
    ],
    ..Rule::OWN_WARNING
};

fn selector_holds_version(csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(version) = csv.version() else {
        return;
    };

    for deployment in csv.deployments() {
        // Such a deployment is made anew for each release.
        if holds_version(&deployment.field("name").text(), &version) {
            continue;
        }

        let selector = deployment.fields("spec.selector");
        let expressions = selector.field("matchExpressions").items();
        let mut values = selector
            .field("matchLabels")
            .children()
            .chain(expressions.flat_map(|expression| expression.field("values").items()));
        if let Some(value) = values.find(|value| holds_version(&value.text(), &version)) {
            let message = format!("the selector holds the version {version}, but can never change");
            cx.report(value, message);
        }
    }
}

/// Whether the version's three numbers follow each other in a text, whatever parts them.
fn holds_version(text: &str, version: &Version) -> bool {
    let wanted = [version.major, version.minor, version.patch];
    let numbers: Vec<u64> = text
        .split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect();
    numbers.windows(wanted.len()).any(|run| run == wanted)
}
