//! Works on several images at a time.

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};

/// Most of the time spent on an image is waiting for round trips.
const TASKS_AT_ONCE: usize = 32;

/// Runs some of the tasks at a time, and gives their results in order.
///
/// The future is boxed because the compiler cannot otherwise prove that one which holds a closure
/// over references is `Send`.
pub(super) fn in_parallel<'a, T: Send + 'a>(
    tasks: impl Iterator<Item = impl Future<Output = T> + Send + 'a> + Send + 'a,
) -> BoxFuture<'a, Vec<T>> {
    let numbered = tasks
        .enumerate()
        .map(|(position, task)| task.map(move |result| (position, result)));

    // Taking the results as they come keeps one slow task from holding up those behind it.
    stream::iter(numbered)
        .buffer_unordered(TASKS_AT_ONCE)
        .collect()
        .map(in_order)
        .boxed()
}

fn in_order<T>(mut numbered: Vec<(usize, T)>) -> Vec<T> {
    numbered.sort_by_key(|(position, _)| *position);
    numbered.into_iter().map(|(_, result)| result).collect()
}
