//! Writes the objects that `bundle render` gives.

use std::io::{self, Write};

use serde::Serialize;

use super::json::Escaping;
use crate::base::error::Error;
use crate::cli::hints;
use crate::workflow::render::ObjectSyntax;

/// In JSON, characters that could steer a terminal are escaped.
pub(in crate::cli) fn write_objects(
    texts: &[String],
    syntax: ObjectSyntax,
    out: &mut dyn Write,
) -> io::Result<()> {
    for text in texts {
        match syntax {
            ObjectSyntax::Json => Escaping(out).write_all(text.as_bytes())?,
            ObjectSyntax::Yaml => out.write_all(text.as_bytes())?,
        }
    }
    Ok(())
}

/// What a program gets that has asked for JSON, if there is no object to give it.
#[derive(Serialize)]
pub(in crate::cli) struct NothingRendered {
    error: String,
}

impl NothingRendered {
    pub(in crate::cli) fn because_of(error: &Error) -> Self {
        Self {
            error: hints::one_line(error),
        }
    }
}
