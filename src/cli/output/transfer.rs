//! The results of `push`, `pull` and `unpack`.

use std::io::{self, Write};

use serde_json::json;

use super::json;
use crate::cli::flags::OutputFormat;
use crate::workflow::transfer::{CopiedImage, UnpackedFiles};

pub(in crate::cli) fn write_copied(
    copied: &CopiedImage,
    format: OutputFormat,
    out: &mut dyn Write,
) -> io::Result<()> {
    let digest = copied.digest.to_string();
    match format {
        OutputFormat::Text => writeln!(out, "{digest}"),
        OutputFormat::Json => {
            let result = json!({"digest": digest, "destination": copied.destination.to_string()});
            json::write_value(&result, "  ", out)
        }
    }
}

pub(in crate::cli) fn write_unpacked(
    unpacked: &UnpackedFiles,
    format: OutputFormat,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        // The files are the result, and a note has told of them.
        OutputFormat::Text => Ok(()),
        OutputFormat::Json => {
            let result = json!({"digest": unpacked.digest.to_string(), "files": unpacked.paths});
            json::write_value(&result, "  ", out)
        }
    }
}
