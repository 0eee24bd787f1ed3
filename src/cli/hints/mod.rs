//! Words an error's next step for the command line, with its flags and commands.

mod build;
mod catalog;
mod cluster;
mod mirror;
mod registry;

use crate::base::error::{Error, NextStep};
use crate::base::hint::Hint;

pub(super) fn words(hint: &Hint) -> String {
    match hint {
        Hint::RaiseLimit { name } => {
            format!("if the input is trusted, raise the limit with `--limit {name}=NUMBER`")
        }
        Hint::ListRules => "`bundle rules` lists them".to_owned(),
        Hint::Validate => "`bundle validate` says why".to_owned(),
        Hint::PushToSign => {
            "push the image, and sign or verify it there; `mirror --verify-key` reads an archive"
                .to_owned()
        }
        Hint::GiveIdentity => "run `bundle sign` with `--identity REF`".to_owned(),
        Hint::PushOrOverride => {
            "push what is missing, or name where it is staged with `--override NAME=OTHER`"
                .to_owned()
        }
        Hint::Build(hint) => build::words(hint),
        Hint::Catalog(hint) => catalog::words(hint),
        Hint::Cluster(hint) => cluster::words(hint),
        Hint::Mirror(hint) => mirror::words(hint),
        Hint::Registry(hint) => registry::words(hint),
    }
}

pub(super) fn next_step(error: &Error) -> Option<String> {
    match error.next_step()? {
        NextStep::Help(help) => Some(help.clone()),
        NextStep::Hint(hint) => Some(words(hint)),
    }
}

/// An error and its next step in one line. Commands use this, and never the error's `Display`.
pub(super) fn one_line(error: &Error) -> String {
    match next_step(error) {
        Some(step) => format!("{}; {step}", error.message()),
        None => error.message().to_owned(),
    }
}
