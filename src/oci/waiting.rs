//! Tells the user what slow work is waiting for.

use std::pin::pin;

use tokio::time::timeout;

use crate::base::observer::{Observer, WAIT_WORTH_TELLING};

/// Runs `work` to its end. `what` completes "waiting for …".
pub(crate) async fn telling_of_wait<T>(
    observer: &Observer,
    what: &str,
    work: impl Future<Output = T>,
) -> T {
    let mut work = pin!(work);
    loop {
        match timeout(WAIT_WORTH_TELLING, &mut work).await {
            Ok(result) => return result,
            Err(_) => observer.waiting_for(what),
        }
    }
}
