//! `bundle keygen`.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::cli::{App, ExitStatus, keys};
use crate::workflow::signing::KeyPaths;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The keys are written to PREFIX.key and PREFIX.pub. Their password is asked for, unless
    /// OLM_BUNDLE_KEY_PASSWORD is set
    #[arg(default_value = "cosign")]
    prefix: PathBuf,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let paths = KeyPaths::unused(&arguments.prefix)?;
    paths.write_new_pair(&keys::new_password()?)?;

    app.terminal.note(&format!(
        "Wrote {}, which signs and must stay secret, and {}, which verifies",
        paths.private.display(),
        paths.public.display()
    ));
    Ok(ExitStatus::Done)
}
