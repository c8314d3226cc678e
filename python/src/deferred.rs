//! Puts off freeing a GPU's memory until cugraft is next called.
//!
//! Freeing waits for the whole CUDA context. Python and other libraries let go of an array at any moment: in the middle of a
//! capture, which that wait would spoil, in a driver's callback, or as the process ends.

use std::{
    mem,
    ops::Deref,
    sync::{Arc, Mutex, PoisonError},
};

use cugraft::interop::Mark;

use crate::dlpack::Taken;

static DROPPED: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
static BORROWED: Mutex<Vec<(Mark, Arc<Taken>)>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub(crate) struct Deferred<T: Send + 'static> {
    value: Option<T>,
    uses_cuda: bool,
}

impl<T: Send> Deferred<T> {
    pub(crate) fn new(value: T, uses_cuda: bool) -> Self {
        Self { value: Some(value), uses_cuda }
    }

    /// For something that was made from it.
    pub(crate) fn alike<U: Send>(&self, value: U) -> Deferred<U> {
        Deferred::new(value, self.uses_cuda)
    }
}

impl<T: Send> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only dropping takes it")
    }
}

impl<T: Send> Drop for Deferred<T> {
    fn drop(&mut self) {
        if self.uses_cuda {
            DROPPED.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(self.value.take()));
        }
    }
}

/// Keeps another library's array until the kernel that reads it has run.
pub(crate) fn keep_until(mark: Mark, array: Arc<Taken>) {
    BORROWED.lock().unwrap_or_else(PoisonError::into_inner).push((mark, array));
}

/// Frees what has been dropped, and gives back the arrays that have been read.
pub(crate) fn free_dropped() {
    free(usize::MAX);
}

/// Likewise for a frame, which asks the driver about few of the arrays: the oldest, up to one that is still to be read.
pub(crate) fn free_quickly() {
    free(1);
}

/// It stops looking once it has met so many arrays that must stay.
fn free(mut patience: usize) {
    let must_stay = |(mark, _): &(Mark, _)| {
        let stays = patience == 0 || !mark.is_reached().unwrap_or(true);
        patience = patience.saturating_sub(stays.into());
        stays
    };
    // Giving one back runs its library's code, so no lock is held then.
    let mut borrowed = mem::take(&mut *BORROWED.lock().unwrap_or_else(PoisonError::into_inner));
    borrowed.retain(must_stay);
    BORROWED.lock().unwrap_or_else(PoisonError::into_inner).splice(..0, borrowed);
    let dropped = mem::take(&mut *DROPPED.lock().unwrap_or_else(PoisonError::into_inner));
    drop(dropped);
}
