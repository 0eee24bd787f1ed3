//! The error for work that could not be done. A bad bundle is not one: it yields findings.

use std::fmt::{self, Display};
use std::io;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the work could not be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, setting or path is malformed or cannot be used this way.
    InvalidInput,
    /// A file, image or tag does not exist.
    NotFound,
    /// A registry refused the credentials, or wants some.
    Denied,
    /// A registry could not be reached, or failed.
    Network,
    /// The disk could not be read or written.
    Io,
    /// The input is larger or deeper than a limit allows.
    Limit,
    /// Content is malformed or does not match its digest.
    Corrupt,
}

/// Work that could not be done: its subject, the cause and, where there is one, the next step.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            help: None,
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    /// `action` completes "cannot …", as in "read bundle/manifests".
    pub(crate) fn io(action: impl Display, cause: &io::Error) -> Self {
        let (kind, help) = match cause.kind() {
            io::ErrorKind::NotFound => (ErrorKind::NotFound, Some("check the path")),
            io::ErrorKind::PermissionDenied => {
                (ErrorKind::Io, Some("check its owner and permissions"))
            }
            io::ErrorKind::StorageFull
            | io::ErrorKind::QuotaExceeded
            | io::ErrorKind::FileTooLarge => (
                ErrorKind::Io,
                Some("free some space and run the command again"),
            ),
            _ => (ErrorKind::Io, None),
        };
        Self {
            kind,
            message: format!("cannot {action}: {}", describe_io(cause)),
            help: help.map(str::to_owned),
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Puts the subject in front of the message.
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The broad cause, for programs that react differently to each.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.help().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Error {}

/// The system's words for a failure, without the error number or the name of a temporary file.
pub(crate) fn describe_io(cause: &io::Error) -> String {
    let text = cause.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
