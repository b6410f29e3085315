//! What an extra keeps in memory about each board, such as a cache or a queue.

use std::sync::{Arc, Mutex, Weak};

use crate::{lock, tack::Board};

/// One `T` for each board. It is meant to be a `static` beside the code that uses it.
pub struct PerBoard<T>(Mutex<Vec<(Weak<Board>, Arc<T>)>>);

impl<T: Default> PerBoard<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Makes the board's value on first use, and drops those of boards that are no longer served.
    pub fn of(&self, board: &Arc<Board>) -> Arc<T> {
        let board = Arc::downgrade(board);
        let mut all = lock(&self.0);
        all.retain(|(board, _)| board.strong_count() > 0);
        if let Some((_, value)) = all.iter().find(|(known, _)| known.ptr_eq(&board)) {
            return value.clone();
        }
        let value = Arc::<T>::default();
        all.push((board, value.clone()));
        value
    }
}
