//! Locking that outlasts a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The backend holds no lock while the host has control, and all that it locks is whole between any two of its calls.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
