//! `check/*`: what is known of the checks themselves.

use super::shared::prelude::*;
use crate::lint::report::UndecidedValue;

pub(super) const RULES: &[Rule] = &[UNDECIDED];

const UNDECIDED: Rule = Rule {
    id: "check/undecided",
    since: "0.1.1",
    summary: "A rule could not decide whether a value is valid",
    reason: "The value has not been checked, so a cluster may still refuse it.",
    help: "try it on a cluster, as with `kubectl create --dry-run=server`, or write it more simply",
    check: Check::Undecided(undecided),
    fails: &[
        &[SCHEMA.set(
            "/properties/start",
            "{type: string, format: date-time, default: '2024-05-01T12:00:00Z', \
             x-kubernetes-validations: [{rule: \"self.getHours('Europe/Paris') > 8\"}]}",
        )],
        &[SCHEMA.set(
            "x-kubernetes-validations",
            r#"[{rule: "'%e'.format([double(self.teeth)]) != ''"}]"#,
        )],
    ],
    passes: &[&[SCHEMA.set(
        "/properties/start",
        "{type: string, format: date-time, default: '2024-05-01T12:00:00Z', \
         x-kubernetes-validations: [{rule: \"self.getHours('+02:00') > 8\"}]}",
    )]],
    ..Rule::OWN_WARNING
};

fn undecided(value: &UndecidedValue, cx: &mut Context<'_>) {
    let message = format!("{}, so `{}` has no answer", value.why, value.rule);
    cx.report(value.location.clone(), message);
}
