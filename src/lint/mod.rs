//! Validation: what a rule is, every rule, and the validator that runs them.

#[cfg(feature = "cli")]
pub(crate) mod config;
pub(crate) mod facts;
pub(crate) mod fix;
pub(crate) mod report;
pub(crate) mod rule;
pub(crate) mod rules;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod validator;
