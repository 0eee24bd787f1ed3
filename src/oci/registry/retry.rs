//! Whether a failed request is tried again, and how long to wait before that.

use std::time::Duration;

use reqwest::StatusCode;

use super::failure::{Attempt, Failure, FailureKind, is_transient};
use super::host::Host;
use super::request::{Body, Request};
use crate::base::observer::WAIT_WORTH_TELLING;

const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause has a quota, and waiting for that helps no one.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const REFUSED_UPLOADS_FOR_A_RETRY: u32 = 8;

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

        if wait >= WAIT_WORTH_TELLING {
            let what = format!("another try in {wait:.0?}, since {message}");
            self.settings().observer.waiting_for(&what);
        }

        if asked.is_some() {
            self.throttle.pause(wait);
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Lets a request that a rate limit has refused be sent again, or gives the failure back.
    ///
    /// That uses up no retry. It goes on for as long as some request gets through now and then.
    pub(super) fn yield_to_rate_limit(
        &self,
        failure: Failure,
        request: &Request<'_>,
        refusals: u32,
    ) -> Attempt<()> {
        let settings = self.settings();

        // Each try at an upload reads its content anew, perhaps from this very host, and so would
        // earn its own patience back for ever.
        let is_upload = matches!(request.body, Body::Stream { .. });
        if is_upload && refusals > settings.retries.saturating_mul(REFUSED_UPLOADS_FOR_A_RETRY) {
            return Err(failure);
        }

        let patience = settings.stall_timeout.saturating_mul(settings.retries);
        let pause = failure.pause_asked_for().unwrap_or_default();
        if pause > LONGEST_PAUSE || !self.throttle.has_patience(patience) {
            return Err(failure);
        }

        self.throttle.pause(pause);
        let what = format!("the rate limit of {}, which slows the work", self.name);
        settings.observer.waiting_for(&what);
        Ok(())
    }

    fn is_transient(&self, failure: &Failure) -> bool {
        match failure.kind {
            // It has had all the patience that there is for it.
            _ if failure.has_status(StatusCode::TOO_MANY_REQUESTS) => false,
            FailureKind::Status { status, pause } => {
                is_transient(status) && pause.is_none_or(|pause| pause <= LONGEST_PAUSE)
            }
            // A host that was there a moment ago may be restarting. Any other is likely mistyped.
            FailureKind::Unreachable => self.base_url.get().is_some(),
            FailureKind::RedirectUnreachable | FailureKind::Interrupted => true,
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
