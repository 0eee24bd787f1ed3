//! Locks that outlive a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// State behind our locks is whole after every statement, so a panic elsewhere does not spoil it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
