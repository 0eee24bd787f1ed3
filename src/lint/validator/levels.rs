//! How much a rule counts, and how users name rules: by id, or as `group/*`.

use crate::base::error::{Error, Result};
use crate::base::hint::Hint;
use crate::base::wording::quote;
use crate::lint::rule::Rule;
use crate::lint::rules::rules;

/// Ids under which operator-sdk's optional validators repeat a finding, and the rule that
/// reports it here.
const ALIASES: &[(&str, &str)] = &[
    (
        "hub/min-kube-version-missing",
        "csv/min-kube-version-missing",
    ),
    (
        "hub/min-kube-version-invalid",
        "csv/min-kube-version-invalid",
    ),
    (
        "removed-api/min-kube-version-invalid",
        "csv/min-kube-version-invalid",
    ),
];

/// An id with more slips than this is not taken for a misspelling.
const MOST_SLIPS: usize = 4;

/// From the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Allow,
    Warn,
    Deny,
}

/// Some rules that exist. The wider sorts first, so that the narrower overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pattern {
    Group(&'static str),
    Rule(&'static str),
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let Some(group) = text.strip_suffix("/*") else {
            return Ok(Self::Rule(find_rule(text)?.id));
        };

        match rules().map(Rule::group).find(|known| *known == group) {
            Some(known) => Ok(Self::Group(known)),
            None => {
                let message = format!("there is no group of rules {}", quote(group));
                Err(Error::invalid(message).with_hint(Hint::ListRules))
            }
        }
    }

    pub(crate) fn matches(self, id: &str) -> bool {
        match self {
            Self::Group(group) => id
                .strip_prefix(group)
                .is_some_and(|rest| rest.starts_with('/')),
            Self::Rule(own) => own == id,
        }
    }
}

/// A rule by its id or an alias.
pub(crate) fn find_rule(written: &str) -> Result<&'static Rule> {
    let id = match ALIASES.iter().find(|(alias, _)| *alias == written) {
        Some((_, id)) => id,
        None => written,
    };
    rules()
        .find(|rule| rule.id == id)
        .ok_or_else(|| unknown_rule(id))
}

fn unknown_rule(id: &str) -> Error {
    let error = Error::invalid(format!("there is no rule {}", quote(id)));
    if rules().any(|rule| rule.group() == id) {
        return error.with_help(format!("for the whole group, write `{id}/*`"));
    }

    match nearest_in_spelling(id).or_else(|| namesake_in_any_group(id)) {
        Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
        None => error.with_hint(Hint::ListRules),
    }
}

fn nearest_in_spelling(id: &str) -> Option<&'static str> {
    let (slips, nearest) = rules()
        .map(|rule| (strsim::osa_distance(id, rule.id), rule.id))
        .min()?;
    (slips <= MOST_SLIPS).then_some(nearest)
}

fn namesake_in_any_group(id: &str) -> Option<&'static str> {
    let name = id.rsplit('/').next();
    rules()
        .map(Rule::id)
        .find(|known| known.rsplit('/').next() == name)
}
