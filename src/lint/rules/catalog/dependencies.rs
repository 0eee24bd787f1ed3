//! What bundles need of other bundles, and whether the catalog has it.

use std::collections::BTreeMap;

use super::defaults::{ACROSS_OBJECTS, CATALOG_WARNING};
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::Offers;
use crate::olm::catalog::{CatalogBundle, Packages, Requirement};

pub(super) const RULES: &[Rule] = &[DEPENDENCY_UNMET, DEPENDENCY_OUTSIDE];

const DEPENDENCY_UNMET: Rule = Rule {
    id: "catalog/dependency-unmet",
    summary: "A bundle needs a version that its package in this catalog does not have",
    reason: "A Subscription to the bundle ends in ResolutionFailed.",
    help: "add a version in that range, or widen the range",
    check: Check::Catalog(|_, packages, cx| report_unmet(packages, NeedScope::Inside, cx)),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::CatalogProperty(
        "{type: olm.package.required, value: {packageName: widget, versionRange: '>=9.0.0'}}",
    )]],
    passes: &[&[Edit::CatalogProperty(
        "{type: olm.package.required, value: {packageName: widget, versionRange: '>=1.0.0'}}",
    )]],
    ..ACROSS_OBJECTS
};

const DEPENDENCY_OUTSIDE: Rule = Rule {
    id: "catalog/dependency-outside",
    summary: "A bundle needs a package or API that is not in the catalog",
    reason: "It installs only where another catalog of the cluster has that.",
    help: "make sure that users have a catalog with it",
    check: Check::Catalog(|_, packages, cx| report_unmet(packages, NeedScope::Outside, cx)),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::CatalogProperty(
            "{type: olm.package.required, value: {packageName: gadget, versionRange: '>=1.0.0'}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.gvk.required, value: {group: acme.example, version: v1, kind: Gadget}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.constraint, value: {all: {constraints: [{gvk: {group: a.example, \
             version: v1, kind: A}}]}}}",
        )],
    ],
    passes: &[&[Edit::CatalogProperty(
        "{type: olm.constraint, value: {cel: {rule: 'true'}}}",
    )]],
    ..CATALOG_WARNING
};

/// Where a requirement would have to be met.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NeedScope {
    /// It names a package of this catalog.
    Inside,
    /// Another catalog may meet it.
    Outside,
}

fn scope_of(requirement: &Requirement, packages: &Packages<'_>) -> NeedScope {
    match requirement {
        Requirement::Package { name, .. } if packages.contains_key(name.as_str()) => {
            NeedScope::Inside
        }
        _ => NeedScope::Outside,
    }
}

/// Reports each requirement of this scope that no bundle meets.
fn report_unmet(packages: &Packages<'_>, scope: NeedScope, cx: &mut Context<'_>) {
    let bundles: Vec<&CatalogBundle> = packages
        .values()
        .flat_map(|package| package.bundles.values().copied())
        .collect();
    // Many bundles state the same requirement, and each answer takes a search of them all.
    let offers = Offers::of(packages);
    let mut answers = BTreeMap::new();

    for bundle in &bundles {
        for need in &bundle.requires {
            let requirement = &need.requirement;
            if scope_of(requirement, packages) != scope {
                continue;
            }
            if requirement.is_too_large() {
                cx.undecided(format!("{}: this is {}", need.at, Requirement::TooLarge));
                continue;
            }
            if requirement.is_opaque() {
                continue;
            }

            let is_met = *answers
                .entry(requirement.to_string())
                .or_insert_with(|| offers.meeting(requirement).next().is_some());
            if !is_met {
                let name = &bundle.name.text;
                let message =
                    format!("{name} needs {requirement}, which the catalog does not have");
                cx.report(need.at.clone(), message);
            }
        }
    }
}
