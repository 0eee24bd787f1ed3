//! `capabilities/*`: the level of maturity that OperatorHub shows for an operator.

use super::shared::bases::HUB;
use super::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[UNKNOWN];

const LEVELS: &[&str] = &[
    "Basic Install",
    "Seamless Upgrades",
    "Full Lifecycle",
    "Deep Insights",
    "Auto Pilot",
];

const UNKNOWN: Rule = Rule {
    id: "capabilities/unknown",
    when: When::Selected(&[Optional::Capabilities, Optional::Hub]),
    summary: "The capability level is none of the five",
    reason: "OperatorHub shows the level on the operator's page, and filters by it. The bundle \
             installs, but a submission is refused.",
    help: "name one level, exactly as it is spelt here",
    check: Check::Csv(unknown),
    fails: &[&[CSV_ANNOTATIONS.set("capabilities", "Autopilot")]],
    passes: &[&[CSV_ANNOTATIONS.set("capabilities", "Auto Pilot")]],
    ..HUB
};

fn unknown(csv: Csv<'_>, cx: &mut Context<'_>) {
    let level = csv.annotations().get("capabilities");
    if level.is_present() {
        check_choice(cx, level, "the capability level", LEVELS);
    }
}
