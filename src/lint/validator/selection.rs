//! Which rules run: by the profile, the optional validators and the user's levels.

use super::{Level, Validator};
use crate::base::error::{Error, Result};
use crate::base::wording::list;
use crate::kube::selector::Selector;
use crate::lint::rule::{Optional, Profile, Rule, When};
use crate::lint::rules::rules;

impl Validator {
    /// As `select_optional`, but the validators that were chosen before stay chosen.
    pub(crate) fn also_select_optional(mut self, selector: &str) -> Result<Self> {
        for optional in matching_validators(selector)? {
            if !self.options.selected.contains(&optional) {
                self.options.selected.push(optional);
            }
        }
        Ok(self)
    }

    /// The level that the user has given a rule, if any.
    pub(super) fn level_of(&self, id: &str) -> Option<Level> {
        let (_, level) = self
            .levels
            .iter()
            .rfind(|(pattern, _)| pattern.matches(id))?;
        Some(*level)
    }

    pub(super) fn selects(&self, rule: &Rule) -> bool {
        let level = self.level_of(rule.id);
        if level == Some(Level::Allow) {
            return false;
        }

        // Giving an optional rule a level turns it on.
        let has_level = level.is_some();
        let is_default_profile = self.options.profile == Profile::Default;
        let is_asked_for = has_level || self.options.selects_any(rule.validators());
        match rule.when {
            When::Always | When::Applicable => true,
            When::DefaultProfile => is_default_profile,
            When::Selected(_) => is_asked_for,
            When::DefaultOrSelected(_) => is_default_profile || is_asked_for,
            When::OperatorSdkOrSelected(_) => !is_default_profile || is_asked_for,
            When::DefaultAndSelected(_) => is_default_profile && is_asked_for,
        }
    }

    /// The optional validators that have a rule which does not run.
    pub(crate) fn unselected(&self) -> impl Iterator<Item = Optional> {
        Optional::ALL
            .into_iter()
            .filter(|optional| self.leaves_out(*optional))
    }

    fn leaves_out(&self, optional: Optional) -> bool {
        // The deprecated `operatorhub` adds nothing to its three parts.
        if optional == Optional::Hub || self.options.selected.contains(&optional) {
            return false;
        }

        // A rule that the user has turned off is no news to them.
        rules()
            .filter(|rule| rule.validators().contains(&optional))
            .any(|rule| !self.selects(rule) && self.level_of(rule.id).is_none())
    }
}

/// An empty selector matches none.
fn matching_validators(text: &str) -> Result<Vec<Optional>> {
    let selector = Selector::parse(text)
        .map_err(|cause| selector_error(text, &format!("is malformed: {cause}")))?;
    if selector.is_empty() {
        return Ok(Vec::new());
    }

    // A selector such as `name!=community` takes whatever it does not rule out. It keeps the
    // meaning that it has in operator-sdk, which knows none of our own validators.
    let is_open = selector.matches(&[("name", "any-other")]);
    let matching: Vec<Optional> = Optional::ALL
        .into_iter()
        .filter(|optional| !(is_open && optional.is_ours()))
        .filter(|optional| selector.matches(&optional.labels()))
        .collect();

    if matching.is_empty() {
        return Err(selector_error(text, "matches no optional validator"));
    }
    Ok(matching)
}

fn selector_error(text: &str, cause: &str) -> Error {
    let names = list(Optional::ALL.map(Optional::name), "or");
    let help = format!("write `suite=operatorframework`, or `name=` and one of {names}");
    Error::invalid(format!("the selector `{text}` {cause}")).with_help(help)
}
