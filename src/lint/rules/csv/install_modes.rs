//! The install modes, which say what sets of namespaces the operator can watch.

use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::CONVERTING_WEBHOOK;

const MODE_TYPES: [&str; 4] = [
    "OwnNamespace",
    "SingleNamespace",
    "MultiNamespace",
    "AllNamespaces",
];

fn is_supported(mode: Node<'_>) -> bool {
    mode.field("supported").is_true()
}

fn is_known(mode: Node<'_>) -> bool {
    MODE_TYPES.contains(&mode.field("type").str())
}

pub(super) const INSTALL_MODES_MISSING: Rule = Rule {
    id: "csv/install-modes-missing",
    summary: "The CSV lists no install modes",
    reason: "No OperatorGroup would fit, and the CSV would fail with UnsupportedOperatorGroup.",
    help: "add `spec.installModes`, such as `[{type: AllNamespaces, supported: true}]`",
    check: Check::Csv(install_modes_missing),
    fails: &[
        &[CSV.remove("/spec/installModes")],
        &[CSV.set("/spec/installModes", "[]")],
    ],
    passes: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: true}]",
    )]],
    ..ERROR_UNLESS_CHART
};

fn install_modes_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let modes = csv.spec("installModes");
    if modes.items().len() == 0 {
        cx.report(modes, "the CSV lists no install modes");
    }
}

pub(super) const CONVERSION_INSTALL_MODES: Rule = Rule {
    id: "csv/conversion-install-modes",
    summary: "A CSV with a conversion webhook supports a mode other than AllNamespaces",
    reason: "A CRD has one converter for the whole cluster, so OLM installs such an operator \
             only for all namespaces.",
    help: "support AllNamespaces, and no other mode",
    check: Check::Csv(conversion_install_modes),
    fails: &[&[
        CONVERTING_WEBHOOK,
        CSV.set("/spec/installModes/0/supported", "true"),
    ]],
    passes: &[&[CONVERTING_WEBHOOK]],
    ..ERROR_UNLESS_CHART
};

fn conversion_install_modes(csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(misfit) = csv
        .spec("installModes")
        .items()
        .find(|mode| !fits_conversion(*mode))
    else {
        return;
    };

    for webhook in csv.spec("webhookdefinitions").items() {
        let converted = webhook.field("conversionCRDs");
        if converted.items().len() > 0 {
            let message =
                "a conversion webhook needs AllNamespaces to be the only supported install mode";
            cx.report(converted, message)
                .related(misfit.field("supported"), "this does not fit");
        }
    }
}

fn fits_conversion(mode: Node<'_>) -> bool {
    let must_be_supported = mode.field("type").text() == "AllNamespaces";
    is_supported(mode) == must_be_supported
}

pub(super) const INSTALL_MODES_NONE_SUPPORTED: Rule = Rule {
    id: "csv/install-modes-none-supported",
    summary: "No install mode is supported",
    reason: "No OperatorGroup would fit, and the CSV would fail with UnsupportedOperatorGroup.",
    help: "set `supported: true` on at least one mode",
    check: Check::Csv(install_modes_none_supported),
    fails: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: false}]",
    )]],
    passes: &[&[CSV.set(
        "/spec/installModes",
        "[{type: AllNamespaces, supported: true}]",
    )]],
    ..ERROR_UNLESS_CHART
};

fn install_modes_none_supported(csv: Csv<'_>, cx: &mut Context<'_>) {
    let modes = csv.spec("installModes");

    // A flag of the wrong type counts as neither on nor off.
    let are_all_off = modes
        .items()
        .map(|mode| mode.field("supported"))
        .all(|flag| !flag.is_set() || flag.as_bool() == Some(false));
    if modes.items().len() > 0 && are_all_off {
        cx.report(modes, "no install mode is supported");
    }
}

pub(super) const INSTALL_MODES_DUPLICATE: Rule = Rule {
    id: "csv/install-modes-duplicate",
    summary: "An install mode is listed twice",
    reason: "The CSV would fail with InvalidInstallModes.",
    fate: Some(Fate::InvalidInstallModes),
    help: "keep one entry for each mode",
    check: Check::Csv(install_modes_duplicate),
    for_v1: ForV1::Silent,
    fails: &[&[CSV.set(
        "/spec/installModes/-",
        "{type: AllNamespaces, supported: true}",
    )]],
    passes: INSTALL_MODES_MISSING.passes,
    ..Rule::OWN_ERROR
};

fn install_modes_duplicate(csv: Csv<'_>, cx: &mut Context<'_>) {
    let modes = csv.spec("installModes").items();
    let types = modes.map(|mode| mode.field("type"));
    for Duplicate { first, again } in duplicates(types, Node::text) {
        let message = format!("the mode {} is listed twice", quote(&again.text()));
        cx.report(again, message)
            .related(first, "first listed here");
    }
}

pub(super) const INSTALL_MODE_UNKNOWN: Rule = Rule {
    id: "csv/install-mode-unknown",
    summary: "An install mode's type is none of OLM's four",
    reason: "OLM ignores the entry. It is an error if no known mode is left supported, since no \
             OperatorGroup would fit.",
    help: "use one of the four types",
    check: Check::Csv(install_mode_unknown),
    fails: &[&[CSV.set("/spec/installModes/0/type", "OwnNamespaces")]],
    passes: &[&[CSV.set("/spec/installModes/0/type", "OwnNamespace")]],
    ..Rule::OWN_WARNING
};

fn install_mode_unknown(csv: Csv<'_>, cx: &mut Context<'_>) {
    let modes = csv.spec("installModes");
    let supports_known_mode = modes
        .items()
        .any(|mode| is_known(mode) && is_supported(mode));

    for mode in modes.items().filter(|mode| !is_known(*mode)) {
        let name = mode.field("type").text();
        let message = format!("OLM knows no install mode {}", quote(&name));
        let help = match closest(&name, MODE_TYPES) {
            Some(meant) => format!("write `{meant}`"),
            None => format!("use {}", list(MODE_TYPES, "or")),
        };

        let finding = cx.report(mode.field("type"), message).help(help);
        if is_supported(mode) && !supports_known_mode {
            finding
                .error_if(true)
                .ends_in(Fate::UnsupportedOperatorGroup);
        }
    }
}
