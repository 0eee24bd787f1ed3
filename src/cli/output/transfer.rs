//! The results of `push`, `pull` and `unpack`.

use serde_json::json;

use crate::base::error::Result;
use crate::cli::flags::OutputFormat;
use crate::cli::terminal::Terminal;
use crate::workflow::transfer::{CopiedImage, UnpackedFiles};

pub(in crate::cli) fn print_copied(
    copied: &CopiedImage,
    format: OutputFormat,
    terminal: &Terminal,
) -> Result<()> {
    match format {
        OutputFormat::Text => terminal.print(|out| writeln!(out, "{}", copied.digest)),
        OutputFormat::Json => terminal.print_json(&json!({
            "digest": copied.digest.to_string(),
            "destination": copied.destination.to_string(),
        })),
    }
}

pub(in crate::cli) fn print_unpacked(
    unpacked: &UnpackedFiles,
    format: OutputFormat,
    terminal: &Terminal,
) -> Result<()> {
    match format {
        // The files are the result, and a note has told of them.
        OutputFormat::Text => Ok(()),
        OutputFormat::Json => terminal.print_json(&json!({
            "digest": unpacked.digest.to_string(),
            "files": unpacked.paths,
        })),
    }
}
