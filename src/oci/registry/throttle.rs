//! Holds a host's requests to its `Pace`, and decides when its rate limit is not worth waiting for.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::pace::{MOST_AT_ONCE, Pace};
use crate::base::sync::lock;

/// Shared by all requests to one host.
pub(super) struct Throttle {
    pace: Mutex<Pace>,
    slots: Semaphore,
    /// Only the first in each line looks at the pace, so it sees the newest.
    line_for_slots: tokio::sync::Mutex<()>,
    line_for_turns: tokio::sync::Mutex<()>,
    patience: Mutex<Patience>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    /// No request has been refused since the last one that got through.
    Whole,
    WaitingSince(Instant),
    /// The limit is taken for a quota that has run out, and refusals are final.
    UsedUp,
}

impl Default for Throttle {
    fn default() -> Self {
        Self {
            pace: Mutex::default(),
            slots: Semaphore::new(MOST_AT_ONCE as usize),
            line_for_slots: tokio::sync::Mutex::default(),
            line_for_turns: tokio::sync::Mutex::default(),
            patience: Mutex::new(Patience::Whole),
        }
    }
}

impl Throttle {
    /// Waits until few enough requests are under way. At a slow pace, each takes several slots.
    pub(super) async fn slot(&self) -> Option<SemaphorePermit<'_>> {
        let _first_in_line = self.line_for_slots.lock().await;
        let share = MOST_AT_ONCE / lock(&self.pace).requests_at_once();
        self.slots.acquire_many(share).await.ok()
    }

    /// Waits until the next exchange may start, and gives that moment.
    pub(super) async fn turn(&self) -> Instant {
        let _first_in_line = self.line_for_turns.lock().await;
        loop {
            let now = Instant::now();
            let Some(later) = lock(&self.pace).try_start(now) else {
                return now;
            };
            tokio::time::sleep_until(later).await;
        }
    }

    /// No exchange starts before the pause is over.
    pub(super) fn pause(&self, length: Duration) {
        lock(&self.pace).pause_until(Instant::now() + length);
    }

    /// Notes that an exchange which had its turn at `started` was refused for its rate.
    pub(super) fn exchange_was_refused(&self, started: Instant) {
        // With a quota, a slow pace would only draw the failures out.
        if *lock(&self.patience) != Patience::UsedUp {
            lock(&self.pace).slow_down(started, Instant::now());
        }
    }

    pub(super) fn exchange_was_answered(&self) {
        lock(&self.pace).speed_up();
    }

    /// Earns the patience back. A quota may leave HEAD requests free, so once the patience is used
    /// up, only one that `counts_against_quota` shows that things have changed.
    pub(super) fn request_got_through(&self, counts_against_quota: bool) {
        let mut patience = lock(&self.patience);
        if counts_against_quota || *patience != Patience::UsedUp {
            *patience = Patience::Whole;
        }
    }

    /// Whether to send a refused request again: not if none has got through for `longest`.
    pub(super) fn has_patience(&self, longest: Duration) -> bool {
        let now = Instant::now();
        let mut patience = lock(&self.patience);
        let since = match *patience {
            Patience::Whole => now,
            Patience::WaitingSince(since) => since,
            Patience::UsedUp => return false,
        };

        if now - since < longest {
            *patience = Patience::WaitingSince(since);
            return true;
        }
        *patience = Patience::UsedUp;
        *lock(&self.pace) = Pace::default();
        false
    }
}
