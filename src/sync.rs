//! Helpers for state that calls share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// Ignores poisoning, so that a call that panicked does not fail every later one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Upgrades the weak references, and removes the dead ones from the list.
pub fn upgrade_all<T>(all: &mut Vec<Weak<T>>) -> Vec<Arc<T>> {
    all.retain(|one| one.strong_count() > 0);
    all.iter().filter_map(Weak::upgrade).collect()
}
