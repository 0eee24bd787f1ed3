//! Tells an observer how far a blob has got.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::{StreamExt, TryStreamExt};

use crate::base::observer::{Notice, Observer};
use crate::oci::registry::BlobStream;

/// Reports one blob's progress. Bytes that a retry sends again are counted once.
#[derive(Clone)]
pub(crate) struct Meter {
    observer: Observer,
    size: u64,
    /// How far any try has got.
    furthest: Arc<AtomicU64>,
}

impl Meter {
    /// Also announces the blob's size.
    pub(crate) fn new(observer: &Observer, size: u64) -> Self {
        observer.tell(Notice::BytesPlanned(size));
        Self::already_planned(observer, size)
    }

    /// For a blob whose size has been announced as part of a total.
    pub(super) fn already_planned(observer: &Observer, size: u64) -> Self {
        Self {
            observer: observer.clone(),
            size,
            furthest: Arc::default(),
        }
    }

    /// The same pieces, each reported as it passes.
    pub(crate) fn watch(&self, pieces: BlobStream) -> BlobStream {
        let meter = self.clone();
        let mut position = 0;

        let watched = pieces.map_ok(move |piece| {
            position += piece.len() as u64;
            meter.advance_to(position);
            piece
        });
        watched.boxed()
    }

    /// Reports whatever did not have to move, as when the blob was there already.
    pub(super) fn complete(&self) {
        self.advance_to(self.size);
    }

    fn advance_to(&self, position: u64) {
        let before = self.furthest.fetch_max(position, Ordering::Relaxed);
        self.observer
            .tell(Notice::BytesMoved(position.saturating_sub(before)));
    }
}
