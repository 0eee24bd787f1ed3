//! The rules' own text, for `bundle rules` and `bundle explain`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::examples;
use super::text::{BOLD, GREEN, RED};
use crate::base::wording::list;
use crate::lint::rule::example::Example;
use crate::lint::rule::{Check, ForV1, Optional, Rule, When};
use crate::lint::rules::rules;
use crate::olm::install::OlmVersion;

pub(crate) fn sorted_rules() -> Vec<&'static Rule> {
    let mut sorted: Vec<&Rule> = rules().collect();
    sorted.sort_by_key(|rule| rule.id);
    sorted
}

pub(crate) fn as_json(rule: &Rule) -> Value {
    let validators: Vec<&str> = rule
        .validators()
        .iter()
        .map(|optional| optional.name())
        .collect();
    json!({
        "id": rule.id,
        "severity": rule.severity.name(),
        "summary": rule.summary,
        "reason": rule.reason,
        "help": rule.help,
        "fix": rule.fix,
        "since": rule.since,
        "in_operator_sdk": rule.is_in_operator_sdk(),
        "on_by_default": !rule.is_optional() && rule.when != When::Applicable && !rule.check.needs_v1(),
        "olm": olm_versions(rule),
        "validators": validators,
        "fails": first_shown(rule.fails),
        "passes": first_shown(rule.passes),
    })
}

/// On a narrow screen, each summary has a line of its own.
pub(crate) fn write_list(columns: usize, out: &mut dyn Write) -> io::Result<()> {
    let longest_id = rules().map(|rule| rule.id.len()).max().unwrap_or_default();
    let is_narrow = columns < 3 * longest_id;

    for rule in sorted_rules() {
        let Rule {
            id,
            severity,
            summary,
            ..
        } = rule;
        if is_narrow {
            write!(out, "{BOLD}{id}{BOLD:#}  {severity:7}\n    {summary}")?;
        } else {
            write!(
                out,
                "{BOLD}{id:longest_id$}{BOLD:#}  {severity:7}  {summary}"
            )?;
        }
        if rule.is_optional() {
            write!(out, " (optional)")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(crate) fn write_explanation(rule: &Rule, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#} ({})", rule.id, rule.severity)?;
    writeln!(out, "{}.\n", rule.summary)?;
    writeln!(out, "{}\n", rule.reason)?;
    if let Some(outcome) = outcome_on_cluster(rule) {
        writeln!(out, "On a cluster, {outcome}.")?;
    }
    writeln!(out, "What to do: {}.", rule.help)?;
    if let Some(fix) = rule.fix {
        writeln!(out, "What `validate --fix` does. {fix}")?;
    }
    writeln!(out, "Runs in {}. Since {}.", when(rule), rule.since)?;

    writeln!(out, "\n{RED}Fails{RED:#}:")?;
    write_indented(&first_shown(rule.fails), out)?;
    writeln!(out, "\n{GREEN}Passes{GREEN:#}:")?;
    write_indented(&first_shown(rule.passes), out)
}

fn write_indented(text: &str, out: &mut dyn Write) -> io::Result<()> {
    for line in text.lines() {
        writeln!(out, "    {line}")?;
    }
    Ok(())
}

/// operator-sdk's table, in which a second label has a line of its own.
pub(crate) fn write_optional_validators(out: &mut dyn Write) -> io::Result<()> {
    write_row("NAME", "LABELS", "DESCRIPTION", out)?;
    for optional in Optional::ALL {
        for (position, (key, value)) in optional.labels().into_iter().enumerate() {
            let label = format!("{key}={value}");
            if position == 0 {
                write_row(optional.name(), &label, optional.description(), out)?;
            } else {
                write_row("", &label, "", out)?;
            }
        }
    }
    Ok(())
}

fn write_row(name: &str, label: &str, description: &str, out: &mut dyn Write) -> io::Result<()> {
    let row = format!("{name:25}{label:30}{description}");
    writeln!(out, "{}", row.trim_end())
}

/// The versions of OLM that a rule holds for.
fn olm_versions(rule: &Rule) -> &'static [&'static str] {
    match rule.for_v1 {
        _ if rule.check.needs_v1() => &["v1"],
        ForV1::Silent => &["v0"],
        ForV1::Same | ForV1::OnLoadedObjects | ForV1::Instead(_) => &["v0", "v1"],
    }
}

/// What users would see, if that is the same for all of the rule's findings.
pub(super) fn outcome_on_cluster(rule: &Rule) -> Option<String> {
    let olm = if rule.check.needs_v1() {
        OlmVersion::V1
    } else {
        OlmVersion::V0
    };
    Some(rule.fate?.described(olm))
}

/// Completes "Runs in …".
pub(super) fn when(rule: &Rule) -> String {
    match olm_versions(rule) {
        [only] => format!("{}, for OLM {only} only", profiles(rule)),
        _ => profiles(rule),
    }
}

fn profiles(rule: &Rule) -> String {
    let names = rule
        .validators()
        .iter()
        .map(|optional| format!("`{}`", optional.name()));
    let validators = list(names, "or");

    match (rule.when, rule.check) {
        (When::Always, _) => "both profiles".into(),
        (When::DefaultProfile, _) => "the default profile".into(),
        (When::Applicable, Check::Upgrade(_)) => "either profile, with `--previous`".into(),
        (When::Applicable, Check::Cluster(_) | Check::ExtensionOnCluster(_)) => {
            "either profile, with `preflight`".into()
        }
        (When::Applicable, _) if rule.group() == "crd-upgrade" => {
            "either profile, with `--previous` or `preflight`".into()
        }
        (When::Applicable, check) if check.needs_v1() => "either profile".into(),
        (When::Applicable, _) => "either profile, with a catalog".into(),
        (When::Selected(_), _) => format!("either profile, with {validators}"),
        (When::DefaultOrSelected(_), _) => {
            format!("the default profile; operator-sdk's with {validators}")
        }
        (When::OperatorSdkOrSelected(_), _) => {
            format!("operator-sdk's profile; the default one with {validators}")
        }
        (When::DefaultAndSelected(_), _) => format!("the default profile, with {validators}"),
    }
}

/// The other examples are there to test the rule's edges.
pub(super) fn first_shown(examples: &[Example]) -> String {
    examples
        .first()
        .copied()
        .map(examples::shown)
        .unwrap_or_default()
}
