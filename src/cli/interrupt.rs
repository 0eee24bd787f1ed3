//! Lets work clear up after itself when the user presses Ctrl-C.

use std::io;
use std::process;

/// Runs `work`. On a signal to stop, it is dropped, which removes its temporary files, and the
/// process ends with the status that a shell shows for that signal.
pub(super) async fn until_interrupted<T>(work: impl Future<Output = T>) -> T {
    let status = tokio::select! {
        biased;
        // Where signals cannot be caught, they end the process as they always do.
        Ok(status) = stop_signal() => status,
        result = work => return result,
    };
    process::exit(status)
}

#[cfg(unix)]
async fn stop_signal() -> io::Result<i32> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let caught = tokio::select! {
        _ = interrupt.recv() => SignalKind::interrupt(),
        _ = terminate.recv() => SignalKind::terminate(),
    };
    Ok(128 + caught.as_raw_value())
}

#[cfg(not(unix))]
async fn stop_signal() -> io::Result<i32> {
    tokio::signal::ctrl_c().await?;
    Ok(130)
}
