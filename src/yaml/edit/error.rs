//! Why an edit was not made.

use std::fmt;

use crate::base::error::Error;

#[derive(Debug)]
pub(crate) enum EditError {
    /// The node is absent, or of a type that the edit does not apply to.
    WrongNode,
    /// The document is the value of a string, and not a piece of the file.
    Embedded,
    /// What was to be written is not a value.
    BadValue,
    /// A comment, an anchor or another value would be removed with the node.
    RemovesMore,
    /// The edited file would not read as meant, as when aliases share what was edited.
    ReadsDifferently,
    /// Parsing the edited file met a limit.
    Limit(Error),
}

impl EditError {
    /// The error for a user who asked for `subject` to be changed in the file at `path`.
    pub(crate) fn about(self, subject: &str, path: &str) -> Error {
        if let Self::Limit(error) = self {
            return error;
        }
        Error::invalid(format!(
            "{path}: {subject} cannot be changed in place: {self}"
        ))
        .with_help("write that part of the file plainly, with no alias or merge key")
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongNode => f.write_str("the value is absent, or has another type"),
            Self::Embedded => f.write_str("the value is inside a string"),
            Self::BadValue => f.write_str("the new value is not YAML"),
            Self::RemovesMore => f.write_str("more than the value would be removed"),
            Self::ReadsDifferently => f.write_str("the edited file would not read as meant"),
            Self::Limit(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for EditError {}
