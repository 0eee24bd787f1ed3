//! Checks whether a bundle would install in one namespace of a cluster.

use super::ClusterAccess;
use crate::base::error::Result;
use crate::lint::report::Report;
use crate::lint::validator::Validator;
use crate::olm::install::{Answers, Install};
use crate::workflow::check::Outcome;
use crate::workflow::input;
use crate::workflow::session::Session;

pub(crate) struct PreflightOptions {
    /// The bundle's directory or image.
    pub(crate) target: String,
    pub(crate) namespace: String,
    /// Whether the CSV is applied with no Subscription, so that OLM creates nothing for it.
    pub(crate) by_hand: bool,
    pub(crate) cluster: ClusterAccess,
}

/// The findings of the offline rules and the cluster rules, with a prediction of the CSV's status.
pub(crate) fn preflight(
    session: &Session,
    validator: &Validator,
    options: &PreflightOptions,
) -> Outcome {
    Outcome::of_bundle_at(&options.target, check(session, validator, options))
}

fn check(session: &Session, validator: &Validator, options: &PreflightOptions) -> Result<Report> {
    let bundle = input::load_bundle(session, &options.target, None)?;
    let Some(csv) = bundle.csv() else {
        // There is nothing to ask the cluster about, and the offline rules say why.
        return Ok(validator.validate(&bundle));
    };

    let kubectl = options.cluster.kubectl();
    let unanswered = Answers::default();
    let install = Install {
        bundle: &bundle,
        csv,
        facts: &unanswered,
        olm: validator.options.olm,
        namespace: &options.namespace,
        by_hand: options.by_hand,
        kubectl: &kubectl,
    };

    let answers = options.cluster.read(session, &bundle, |answers| {
        validator.ask_cluster(&install.knowing(answers));
    })?;
    Ok(validator.preflight(&install.knowing(&answers)))
}
