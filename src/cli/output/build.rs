//! What a build prints: its findings on stderr, and then the image's digest on stdout.

use serde_json::json;

use super::{json, text};
use crate::base::error::Result;
use crate::cli::ExitStatus;
use crate::cli::flags::OutputFormat;
use crate::cli::terminal::Terminal;
use crate::oci::store::Address;
use crate::workflow::build::Built;
use crate::workflow::check::Outcome;

pub(in crate::cli) const NOTHING_BUILT: &str =
    "Nothing was built. Mend the errors, or pass `--no-validate`.";
/// `push` has no flag that skips validation.
pub(in crate::cli) const NOTHING_PUSHED: &str = "Nothing was pushed. Mend the errors.";

/// `if_invalid` is the last word on a bundle that has errors.
pub(in crate::cli) fn tell_findings(outcome: &Outcome, if_invalid: &str, terminal: &Terminal) {
    if terminal.quiet && outcome.passed() {
        return;
    }

    terminal.tell(|out| text::write_findings(outcome, terminal.width(), out));
    if !outcome.passed() {
        terminal.tell(|out| text::write_verdict(outcome, out));
        terminal.note(if_invalid);
    }
}

pub(in crate::cli) fn print_result(
    built: &Built,
    format: OutputFormat,
    terminal: &Terminal,
) -> Result<ExitStatus> {
    match format {
        OutputFormat::Json => {
            let destinations: Vec<_> = built.stored_at.iter().map(Address::to_string).collect();
            terminal.print_json(&json!({
                "digest": built.digest,
                "destinations": destinations,
                "validation": json::bundle(&built.validation),
            }))?;
        }
        OutputFormat::Text => {
            if let Some(digest) = &built.digest
                && !built.stored_at.is_empty()
            {
                terminal.print(|out| writeln!(out, "{digest}"))?;
            }
        }
    }

    if built.validation.passed() {
        Ok(ExitStatus::Done)
    } else {
        Ok(ExitStatus::Invalid)
    }
}
