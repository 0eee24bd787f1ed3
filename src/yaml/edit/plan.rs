//! Edits that are worked out now, and made later or never.

use std::sync::Arc;

use bytes::Bytes;

use super::error::EditError;
use super::expected::ExpectedValue;
use super::splice::Splice;
use super::verify;
use crate::base::limits::Limits;
use crate::base::location::{Position, Source};
use crate::yaml::document::Document;

/// An editor's edits without their document. They hold for as long as its file is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EditPlan {
    pub(crate) path: String,
    /// The edits as text, in the order of the file.
    pub(crate) replacements: Vec<TextReplacement>,
    /// Where the document starts in its file, and how many values it has.
    document: (usize, usize),
    splices: Vec<Splice>,
    expected: ExpectedValue,
}

/// Text that takes the place of what is from `start` up to, but without, `end`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TextReplacement {
    pub(crate) start: Position,
    pub(crate) end: Position,
    pub(crate) text: String,
}

impl EditPlan {
    pub(super) fn new(
        document: &Document,
        mut splices: Vec<Splice>,
        expected: ExpectedValue,
    ) -> Result<Self, EditError> {
        splices.sort_by_key(|splice| splice.range.start);

        let source = document.source();
        let replacements = splices.iter().map(|splice| TextReplacement {
            start: source.position(splice.range.start),
            end: source.position(splice.range.end),
            text: splice.text.clone(),
        });

        Ok(Self {
            path: document.path().to_owned(),
            replacements: replacements.collect(),
            document: identity(document).ok_or(EditError::Embedded)?,
            splices,
            expected,
        })
    }

    /// The file with some of its plans carried out, if it then reads as they all meant.
    pub(crate) fn carry_out(
        plans: &[&Self],
        file: Bytes,
        limits: &Limits,
    ) -> Result<Vec<u8>, EditError> {
        let Some(first) = plans.first() else {
            return Ok(file.into());
        };
        let source = Arc::new(Source::new(&first.path, file));
        let (from, _) = first.document;
        let document = Document::parse_from(source, from, limits).map_err(EditError::Limit)?;

        let mut splices = Vec::new();
        let mut expected = ExpectedValue::default();
        for plan in plans {
            if Some(plan.document) != identity(&document) {
                return Err(EditError::WrongNode);
            }
            splices.extend(plan.splices.iter().cloned());
            expected.add(plan.expected.clone());
        }
        verify::edited_file(&document, splices, expected, limits)
    }
}

/// A plan names nodes by their numbers, which a copy of a part of the document does not share.
fn identity(document: &Document) -> Option<(usize, usize)> {
    Some((document.read_from()?, document.tree.nodes.len()))
}
