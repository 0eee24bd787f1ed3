//! The rules in the Common Expression Language (CEL) that a CRD's schemas hold.

use super::analysis::{gear, report_topic};
use crate::kube::cel::{CelRefusal, DatedFunction};
use crate::kube::schema::Topic;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;

/// The newest minor version whose CEL functions are all known here.
const NEWEST_KNOWN: u64 = 34;

/// For examples: sets the CEL rules of the custom resource's `spec`.
const fn rules(list: &'static str) -> Edit {
    SCHEMA.set("x-kubernetes-validations", list)
}

pub(super) const CEL_COMPILE: Rule = Rule {
    id: "crd/cel-compile",
    summary: "A CEL rule does not parse, does not type-check, or needs a newer Kubernetes",
    reason: "The API server compiles each rule of the Common Expression Language (CEL) against the \
             schema when the CRD is created.",
    help: "select only declared properties (`-` is written `__dash__`), compare like with like, \
           and give a boolean",
    check: Check::Crd(cel_compile),
    fails: &[
        &[rules("[{rule: self.tooth > 0}]")],
        &[rules("[{rule: self.teeth == 1.0}]")],
        &[rules("[{rule: self.teeth}]")],
        &[rules("[{rule: self.teeth >}]")],
        &[rules("[{rule: 'self.teeth in [1, 2.0]'}]")],
        &[rules("[{rule: self.finish.length() > 0}]")],
        &[rules(r#"[{rule: "self.finish.matches('(?!a)')"}]"#)],
        &[rules(
            r#"[{rule: "duration('1d').getHours() > self.teeth"}]"#,
        )],
        &[rules(
            r#"[{rule: "'%d of %d'.format([self.teeth]) != ''"}]"#,
        )],
        &[rules("[{rule: '[self.teeth].all(i, n, i.size() > n)'}]")],
        &[rules(
            "[{rule: self.teeth > 0, messageExpression: self.teeth}]",
        )],
        &[ROOT_SCHEMA.set(
            "x-kubernetes-validations",
            "[{rule: has(self.metadata.labels)}]",
        )],
        &[gear(
            "{x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: \
             'true'}]}",
        )],
        &[
            Edit::K8sVersion("1.30"),
            rules("[{rule: isIP(self.finish)}]"),
        ],
    ],
    passes: &[
        &[rules("[{rule: self.teeth > 0.5}]")],
        &[rules("[{rule: '[self.teeth].all(i, n, i < n)'}]")],
        &[rules(
            "[{rule: \"self.?finish.orValue('') != 'a' && isQuantity(self.finish)\", \
             messageExpression: \"'%d %s'.format([self.teeth, self.finish])\"}]",
        )],
        &[
            SCHEMA.set("/properties/gear-size", "{type: integer}"),
            rules("[{rule: has(self.gear__dash__size)}]"),
        ],
        &[ROOT_SCHEMA.set(
            "x-kubernetes-validations",
            "[{rule: self.metadata.name.size() < 20}]",
        )],
    ],
    ..PLAN_FAILS
};

fn cel_compile(crd: Crd<'_>, cx: &mut Context<'_>) {
    report_topic(crd, Topic::CelCompile, cx);

    let root = crd.manifest.root();
    let target = cx.options.target_version().map(|version| version.minor);
    let targets_newer = target.is_some_and(|minor| minor > NEWEST_KNOWN);

    for refused in &crd.analysis().refusals {
        let expression = root.with_id(refused.expression);
        match &refused.refusal {
            CelRefusal::Undecided(why) => {
                cx.not_run(
                    expression,
                    &format!("the expression cannot be compiled, since {why}"),
                );
            }
            CelRefusal::UnknownFunction(name) if targets_newer => {
                let why = format!("`{name}` may be newer than this program");
                cx.not_run(expression, &why);
            }
            refusal => {
                let message = format!("the expression does not compile: {refusal}");
                cx.report(expression, message);
            }
        }
    }

    for &(rule, why) in &crd.analysis().undecided_defaults {
        let why = format!("the rule cannot be run on a default, since {why}");
        cx.not_run(root.with_id(rule), &why);
    }

    for need in &crd.analysis().needs {
        let DatedFunction { name, since } = need.function;
        if target.is_some_and(|minor| minor < since) {
            let message = format!("`{name}` needs Kubernetes 1.{since}");
            cx.report(root.with_id(need.expression), message)
                .help("do without it, or validate for a newer cluster");
        }
    }
}

pub(super) const CEL_COST: Rule = Rule {
    id: "crd/cel-cost",
    summary: "A CEL rule could cost more than the API server allows",
    reason: "The API server estimates the cost of each rule for the largest object that the schema \
             allows. With no bounds, that is a request of 3 MiB.",
    help: "set `maxItems`, `maxProperties` and `maxLength` on what the rule reads, and on the \
           lists and maps above it. A computed text such as `string(n)` has no known size, so do \
           not join or search it",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::CelCost, cx)),
    fails: &[
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-validations: [{rule: \"self.all(x, \
             x.matches('^a+$'))\"}]}",
        )],
        &[gear(
            "{type: array, items: {type: string, x-kubernetes-validations: [{rule: \
             \"self.contains('a')\"}]}}",
        )],
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-validations: [{rule: 'self.all(x, \
             self.exists_one(z, x == z))'}]}",
        )],
        &[rules(
            r#"[{rule: self.teeth > 0, messageExpression: "'only ' + string(self.teeth)"}]"#,
        )],
    ],
    passes: &[
        &[gear(
            "{type: array, maxItems: 16, items: {type: string, maxLength: 32}, \
             x-kubernetes-validations: [{rule: \"self.all(x, x.matches('^a+$'))\"}]}",
        )],
        &[gear(
            "{type: array, items: {type: integer}, x-kubernetes-validations: [{rule: 'self.all(x, \
             x > 0)'}]}",
        )],
        &[gear(
            r#"{type: string, x-kubernetes-validations: [{rule: "self.matches('^a+$')"}]}"#,
        )],
    ],
    ..PLAN_FAILS
};

pub(super) const CEL_OLD_SELF: Rule = Rule {
    id: "crd/cel-old-self",
    summary: "`oldSelf` is used where there is no old value, or `optionalOldSelf` without it",
    reason: "`oldSelf` is the value before an update. The API server can find it in a list only if \
             the items have keys.",
    help: "make each list above the rule a `map` list, or move the rule up",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::CelOldSelf, cx)),
    fails: &[
        &[gear(
            "{type: array, items: {type: integer, x-kubernetes-validations: [{rule: self == \
             oldSelf}]}}",
        )],
        &[rules("[{rule: self.teeth > 0, optionalOldSelf: true}]")],
    ],
    passes: &[
        &[rules("[{rule: self.teeth == oldSelf.teeth}]")],
        &[rules(
            "[{rule: oldSelf.hasValue() || self.teeth > 0, optionalOldSelf: true}]",
        )],
    ],
    ..PLAN_FAILS
};

pub(super) const CEL_FIELDS: Rule = Rule {
    id: "crd/cel-fields",
    summary: "A CEL rule's `rule`, `message`, `reason` or `fieldPath` is malformed",
    reason: "These fields make up the error that a user gets when the rule fails, and the API \
             server checks them when the CRD is created.",
    help: "give a rule, a message of one line, and a `fieldPath` from this schema down, such as \
           `.teeth`",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::CelFields, cx)),
    fails: &[
        &[rules("[{rule: self.teeth > 0, fieldPath: .spec.teeth}]")],
        &[rules(r#"[{rule: "self.teeth\n> 0"}]"#)],
        &[rules("[{rule: ' '}]")],
        &[rules(r#"[{rule: self.teeth > 0, message: "too\nfew"}]"#)],
        &[rules("[{rule: self.teeth > 0, reason: TooFew}]")],
    ],
    passes: &[&[rules(
        "[{rule: \"self.teeth\\n\
         > 0\", message: too few, reason: FieldValueInvalid, fieldPath: .teeth}]",
    )]],
    ..PLAN_FAILS
};
