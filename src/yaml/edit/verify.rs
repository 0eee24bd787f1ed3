//! Makes the splices, and checks that the file then reads as the edits meant.

use std::sync::Arc;

use super::error::EditError;
use super::expected::{ExpectedValue, value_of};
use super::remove;
use super::splice::{self, Splice};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::yaml::document::Document;

pub(super) fn edited_file(
    document: &Document,
    splices: Vec<Splice>,
    mut expected: ExpectedValue,
    limits: &Limits,
) -> Result<Vec<u8>, EditError> {
    let original = document.source().bytes();
    if splices.is_empty() {
        return Ok(original.to_vec());
    }
    let edited = splice::apply(splices, original);

    let from = document.read_from().ok_or(EditError::Embedded)?;
    let source = Source::new(document.path(), edited.clone().into());
    let result = Document::parse_from(Arc::new(source), from, limits).map_err(EditError::Limit)?;

    let reads_as_meant = match document.syntax_error() {
        // There was no value to compare with, but the parser must get further now.
        Some((before, _)) => result
            .syntax_error()
            .is_none_or(|(after, _)| after.line() > before.line()),
        None => {
            expect_removals_inside(document, &mut expected, limits)?;
            result.root().is_present() && value_of(result.root()) == expected.of(document.root())
        }
    };

    if reads_as_meant {
        Ok(edited)
    } else {
        Err(EditError::ReadsDifferently)
    }
}

/// Works out what a string must become, by editing the document in it as a file of its own.
fn expect_removals_inside(
    document: &Document,
    expected: &mut ExpectedValue,
    limits: &Limits,
) -> Result<(), EditError> {
    for (host, removed) in std::mem::take(&mut expected.removed_inside) {
        let host = document.root().with_id(host);
        let inner = parse_value(host.str().to_owned())?;

        let mut splices = Vec::new();
        let mut inner_expected = ExpectedValue::default();
        for id in removed {
            splices.push(remove::child(inner.root().with_id(id))?);
            inner_expected.removed.insert(id);
        }

        let text = edited_file(&inner, splices, inner_expected, limits)?;
        expected.replace(host, String::from_utf8_lossy(&text).into());
    }
    Ok(())
}

/// Parses what is to be written, to learn its value.
pub(super) fn parse_value(yaml: String) -> Result<Document, EditError> {
    let source = Arc::new(Source::new("", yaml.into()));
    let document = Document::parse(source, &Limits::default()).map_err(EditError::Limit)?;

    if document.root().is_present() {
        Ok(document)
    } else {
        Err(EditError::BadValue)
    }
}
