//! The range of versions that an `olm.package` dependency asks for.

use super::entries::{DependencyType, values};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::ranges::{RANGE_HELP, check_range, check_range_reading};

pub(super) const RANGE_INVALID: Rule = Rule {
    id: "dependencies/range-invalid",
    summary: "A dependency's version is not a range that OLM reads",
    reason: "operator-sdk and opm refuse the bundle. OLM knows no `^`, `~`, `*`, commas or \
             two-part versions.",
    help: RANGE_HELP,
    check: Check::Layout(range_invalid),
    fails: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.package\n  value: {packageName: gears, version: ^1.2.0}\n",
    )]],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\
         \n- type: olm.package\
         \n  value: {packageName: gears, version: '>=1.2.0 <2.0.0'}\n",
    )]],
    ..Rule::ERROR
};

fn range_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    for value in values(bundle, DependencyType::Package) {
        check_range(value.field("version"), cx);
    }
}

pub(super) const RANGE_MISREAD: Rule = Rule {
    id: "dependencies/range-misread",
    summary: "OLM accepts a dependency's range, but it does not mean what it seems to",
    reason: "OLM drops terms of one character, and takes any sign before an `x` form for equality.",
    help: RANGE_HELP,
    yields_to: &["dependencies/unsatisfiable"],
    check: Check::Layout(range_misread),
    for_v1: ForV1::Silent,
    fails: &[&[DEPENDENCIES.write(
        "dependencies:\
         \n- type: olm.package\
         \n  value: {packageName: gears, version: ^1.2.x}\n",
    )]],
    passes: RANGE_INVALID.passes,
    ..Rule::OWN_WARNING
};

fn range_misread(bundle: &Bundle, cx: &mut Context<'_>) {
    for value in values(bundle, DependencyType::Package) {
        check_range_reading(value.field("version"), cx);
    }
}
