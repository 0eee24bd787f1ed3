//! What a client tells a program while it works.

use crate::base::hint::Hint;
use crate::base::observer::{Notice, Observer};

/// A warning, a wait or a step of progress, as given to the listener of [`Client::on_event`].
///
/// For a progress bar, add up `BytesPlanned` as its length and `BytesMoved` as its position. The
/// length may grow while work goes on, and work that fails does not reach it.
///
/// [`Client::on_event`]: crate::Client::on_event
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Something may not be what was meant, and the work goes on.
    #[non_exhaustive]
    Warning {
        /// The text for a person to read. Its wording may change between releases.
        message: String,
    },
    /// The work is held up, as by a rate limit or a slow server. This may come many times a second.
    #[non_exhaustive]
    Waiting {
        /// What for, for a person to read. Its wording may change between releases.
        message: String,
    },
    /// More content is to be moved.
    #[non_exhaustive]
    BytesPlanned {
        /// How many bytes, beyond those that were planned before.
        bytes: u64,
    },
    /// More of the planned content has been moved, or was found to be there already.
    #[non_exhaustive]
    BytesMoved {
        /// How many bytes, beyond those that were reported before.
        bytes: u64,
    },
}

/// An observer that passes on to `listener` the notices that are events.
pub(super) fn observer_for(listener: impl Fn(Event) + Send + Sync + 'static) -> Observer {
    Observer::new(move |notice| {
        if let Some(event) = event_of(&notice) {
            listener(event);
        }
    })
}

fn event_of(notice: &Notice<'_>) -> Option<Event> {
    match *notice {
        Notice::Warning { message, hint } => {
            let message = match hint.and_then(Hint::for_programs) {
                Some(advice) => format!("{message}; {advice}"),
                None => message.to_owned(),
            };
            Some(Event::Warning { message })
        }
        Notice::BytesPlanned(bytes) => Some(Event::BytesPlanned { bytes }),
        Notice::BytesMoved(bytes) => Some(Event::BytesMoved { bytes }),
        Notice::Waiting(what) => Some(Event::Waiting {
            message: format!("waiting for {what}"),
        }),
        // A program learns of these from what its call returns.
        Notice::Note(_)
        | Notice::Failure(_)
        | Notice::StageBegan { .. }
        | Notice::ItemDone
        | Notice::StageEnded => None,
    }
}
