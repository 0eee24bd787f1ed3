//! Whether a failed request is tried again, and how long to wait before that.

use std::time::Duration;

use reqwest::StatusCode;
use tokio::time::Instant;

use super::failure::{Attempt, Failure, FailureKind, is_transient};
use super::host::Host;
use crate::base::sync::lock;

const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause has a quota, and waiting for that helps no one.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

impl Host {
    /// Runs an operation until it succeeds, fails for good or has used up its retries.
    pub(super) async fn with_retries<T, F: Future<Output = Attempt<T>>>(
        &self,
        operation: impl Fn() -> F,
    ) -> Attempt<T> {
        let mut retries = 0;
        loop {
            let failure = match operation().await {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            self.back_off(failure, retries).await?;
            retries += 1;
        }
    }

    /// Waits before another try, or gives the failure back if there is to be none.
    pub(super) async fn back_off(&self, failure: Failure, retries_so_far: u32) -> Attempt<()> {
        if !self.is_transient(&failure) || retries_so_far >= self.settings().retries {
            return Err(failure);
        }

        let asked = failure.pause_asked_for();
        let wait = asked.unwrap_or_else(|| growing_wait(retries_so_far));
        let message = failure.error.message();
        self.transport
            .debug(&format!("{message}; trying again in {wait:.1?}"));

        if asked.is_some() || failure.has_status(StatusCode::TOO_MANY_REQUESTS) {
            self.pause_until(Instant::now() + wait);
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Waits until a pause that the host asked for, in answer to any request, is over.
    pub(super) async fn wait_out_pause(&self) {
        let paused_until = *lock(&self.paused_until);
        if let Some(end) = paused_until {
            tokio::time::sleep_until(end).await;
        }
    }

    fn pause_until(&self, end: Instant) {
        let mut paused_until = lock(&self.paused_until);
        *paused_until = (*paused_until).max(Some(end));
    }

    fn is_transient(&self, failure: &Failure) -> bool {
        match failure.kind {
            FailureKind::Status { status, pause } => {
                is_transient(status) && pause.is_none_or(|pause| pause <= LONGEST_PAUSE)
            }
            // A host that was there a moment ago may be restarting. Any other is likely mistyped.
            FailureKind::Unreachable => self.base_url.get().is_some(),
            FailureKind::Interrupted => true,
            FailureKind::NotTls | FailureKind::Final => false,
        }
    }
}

/// Doubles with each retry. Half of it is random, so that requests do not come back together.
fn growing_wait(retries_so_far: u32) -> Duration {
    let factor = 1 << retries_so_far.min(16);
    let longest = FIRST_BACK_OFF.saturating_mul(factor).min(LONGEST_BACK_OFF);
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}
