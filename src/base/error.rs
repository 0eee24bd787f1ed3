//! The error for work that could not be done. A bad bundle is not one: it yields findings.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::hint::Hint;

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
///
/// Its text is whole by itself. [`source`](std::error::Error::source) gives the underlying
/// error, such as an [`io::Error`], to programs that want to look into it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    next_step: Option<Box<NextStep>>,
    source: Option<Arc<Cause>>,
}

/// A cause is only ever read, so `Error` stays safe to keep across a caught panic.
type Cause = AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>;

/// What the user can do about an error.
#[derive(Clone, Debug)]
pub(crate) enum NextStep {
    /// Words that suit the library and the command line alike.
    Help(String),
    /// A step that the command line words as a flag or a command.
    Hint(Hint),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            next_step: None,
            source: None,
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
        let kind = match cause.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        let message = format!("cannot {action}: {}", describe_io(cause));
        let error = Self::new(kind, message).with_source(copy_of(cause));

        match help_for(cause.kind()) {
            Some(help) => error.with_help(help),
            None => error,
        }
    }

    /// Sets the next step. The words must name no flag and no command: that takes a hint.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.next_step = Some(Box::new(NextStep::Help(help.into())));
        self
    }

    /// Sets the next step to one that the command line has a flag or a command for.
    pub(crate) fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        self.next_step = Some(Box::new(NextStep::Hint(hint.into())));
        self
    }

    /// Keeps the error that caused this one. It must hold no secret, such as a signed URL.
    pub(crate) fn with_source(
        mut self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.source = Some(Arc::new(AssertUnwindSafe(cause.into())));
        self
    }

    /// Puts the subject in front of the message.
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    /// The subject and the cause, without the next step.
    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn next_step(&self) -> Option<&NextStep> {
        self.next_step.as_deref()
    }

    /// The error that caused this one, if it has this type.
    pub(crate) fn cause<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.source.as_ref()?.downcast_ref()
    }

    /// The broad cause, for programs that react differently to each.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = match self.next_step() {
            Some(NextStep::Help(help)) => Some(help.clone()),
            Some(NextStep::Hint(hint)) => hint.for_programs(),
            None => None,
        };

        match advice {
            Some(advice) => write!(f, "{}; {advice}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let AssertUnwindSafe(cause) = self.source.as_deref()?;
        Some(cause.as_ref())
    }
}

fn help_for(kind: io::ErrorKind) -> Option<&'static str> {
    match kind {
        io::ErrorKind::NotFound => Some("check the path"),
        io::ErrorKind::PermissionDenied => Some("check its owner and permissions"),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            Some("free some space and run the command again")
        }
        _ => None,
    }
}

/// `io::Error` cannot be cloned. The copy has its kind and number, and names no temporary file.
fn copy_of(cause: &io::Error) -> io::Error {
    match cause.raw_os_error() {
        Some(number) => io::Error::from_raw_os_error(number),
        None => io::Error::new(cause.kind(), describe_io(cause)),
    }
}

/// The system's words for a failure, without the error number or the name of a temporary file.
pub(crate) fn describe_io(cause: &io::Error) -> String {
    let text = cause.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_owned(),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn a_failure_of_the_disk_keeps_its_cause() {
        let cause = io::Error::from(io::ErrorKind::PermissionDenied);
        let error = Error::io("read a.yaml", &cause).about("bundle");

        let source = error.source().unwrap().downcast_ref::<io::Error>();
        assert_eq!(source.unwrap().kind(), io::ErrorKind::PermissionDenied);
        assert_eq!(
            error.to_string(),
            "bundle: cannot read a.yaml: permission denied; check its owner and permissions"
        );
    }

    #[test]
    fn a_program_is_not_told_of_flags() {
        let error = Error::invalid("too large").with_hint(Hint::RaiseLimit { name: "files" });
        assert_eq!(error.to_string(), "too large");
    }
}
