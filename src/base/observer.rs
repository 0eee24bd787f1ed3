//! How running work tells of its warnings and progress, without knowing who listens.
//!
//! The command line prints these notices. The library passes some of them on as `Event`s.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::error::Error;
use super::hint::Hint;

/// A shorter wait passes before anyone wonders.
pub(crate) const WAIT_WORTH_TELLING: Duration = Duration::from_secs(3);

/// Something that happened while work went on. No notice holds a secret.
pub(crate) enum Notice<'a> {
    /// Something was done, such as a file being written.
    Note(&'a str),
    /// Something may not be what the user meant.
    Warning {
        message: &'a str,
        hint: Option<&'a Hint>,
    },
    /// The work is held up. The words complete "waiting for …", and may come again and again.
    Waiting(&'a str),
    /// One part of the work failed, and the rest goes on.
    Failure(&'a Error),
    /// `verb` names the stage, as in "Pulling".
    StageBegan {
        verb: &'static str,
        measure: Measure,
    },
    /// One item of a stage that counts items is done.
    ItemDone,
    StageEnded,
    /// This many more bytes are to be moved.
    BytesPlanned(u64),
    /// This many more bytes have been moved.
    BytesMoved(u64),
}

/// What the progress of a stage is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Bytes,
    Items { total: usize },
}

/// Receives notices, from any thread. The default one drops them.
#[derive(Clone)]
pub(crate) struct Observer(Arc<dyn Fn(Notice<'_>) + Send + Sync>);

impl Observer {
    pub(crate) fn new(on_notice: impl Fn(Notice<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(on_notice))
    }

    pub(crate) fn tell(&self, notice: Notice<'_>) {
        self.0(notice);
    }

    pub(crate) fn note(&self, message: &str) {
        self.tell(Notice::Note(message));
    }

    pub(crate) fn warn(&self, message: &str) {
        self.tell(Notice::Warning {
            message,
            hint: None,
        });
    }

    /// The hint's words follow the message, after a semicolon.
    pub(crate) fn warn_with_hint(&self, message: &str, hint: impl Into<Hint>) {
        self.tell(Notice::Warning {
            message,
            hint: Some(&hint.into()),
        });
    }

    pub(crate) fn waiting_for(&self, what: &str) {
        self.tell(Notice::Waiting(what));
    }

    pub(crate) fn failure(&self, error: &Error) {
        self.tell(Notice::Failure(error));
    }

    /// Begins a stage that moves bytes. It ends when the result is dropped.
    pub(crate) fn transfer_stage(&self, verb: &'static str) -> Stage<'_> {
        self.stage(verb, Measure::Bytes)
    }

    /// Begins a stage that works through `total` items. It ends when the result is dropped.
    pub(crate) fn counted_stage(&self, verb: &'static str, total: usize) -> Stage<'_> {
        self.stage(verb, Measure::Items { total })
    }

    fn stage(&self, verb: &'static str, measure: Measure) -> Stage<'_> {
        self.tell(Notice::StageBegan { verb, measure });
        Stage { observer: self }
    }
}

impl Default for Observer {
    fn default() -> Self {
        Self::new(|_| {})
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}

/// A stage of the work that is under way. On a terminal, it is a progress bar.
#[must_use = "the stage ends when this is dropped"]
pub(crate) struct Stage<'a> {
    observer: &'a Observer,
}

impl Stage<'_> {
    pub(crate) fn item_done(&self) {
        self.observer.tell(Notice::ItemDone);
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.observer.tell(Notice::StageEnded);
    }
}
