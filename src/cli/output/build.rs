//! The result of a build: the image's digest, and in JSON also the destinations and the findings.

use std::io::{self, Write};

use serde_json::json;

use super::json;
use crate::cli::flags::OutputFormat;
use crate::oci::store::Address;
use crate::workflow::build::Built;

pub(in crate::cli) fn write(
    built: &Built,
    format: OutputFormat,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        OutputFormat::Text => write_text(built, out),
        OutputFormat::Json => write_json(built, out),
    }
}

/// A digest is of use only if the image is stored somewhere.
fn write_text(built: &Built, out: &mut dyn Write) -> io::Result<()> {
    if let Some(digest) = &built.digest
        && !built.stored_at.is_empty()
    {
        writeln!(out, "{digest}")?;
    }
    Ok(())
}

fn write_json(built: &Built, out: &mut dyn Write) -> io::Result<()> {
    let destinations: Vec<_> = built.stored_at.iter().map(Address::to_string).collect();
    let result = json!({
        "digest": built.digest,
        "destinations": destinations,
        "validation": json::bundle(&built.validation),
    });
    json::write_value(&result, "  ", out)
}
