//! Keeps slow work from holding up the runtime's other tasks.

use crate::base::error::{Error, ErrorKind, Result};

/// Runs work that blocks or computes off the runtime's thread.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(outcome) => outcome,
        Err(cause) if cause.is_panic() => std::panic::resume_unwind(cause.into_panic()),
        Err(cause) => {
            Err(Error::new(ErrorKind::Io, "the runtime was shut down").with_source(cause))
        }
    }
}
