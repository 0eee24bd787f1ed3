//! Replacements of byte ranges in a file.

use std::ops::Range;

/// Text that takes the place of a range of the original file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Splice {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

impl Splice {
    pub(super) fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    pub(super) fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub(super) fn delete(range: Range<usize>) -> Self {
        Self::replace(range, String::new())
    }
}

/// The file with every splice made. Insertions at one place keep their order.
pub(super) fn apply(mut splices: Vec<Splice>, file: &[u8]) -> Vec<u8> {
    splices.sort_by_key(|splice| splice.range.start);

    let mut edited = Vec::with_capacity(file.len());
    let mut copied_up_to = 0;
    for splice in splices {
        if copied_up_to < splice.range.start {
            edited.extend_from_slice(&file[copied_up_to..splice.range.start]);
        }
        edited.extend_from_slice(splice.text.as_bytes());
        copied_up_to = copied_up_to.max(splice.range.end);
    }

    edited.extend_from_slice(&file[copied_up_to..]);
    edited
}
