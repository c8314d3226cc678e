//! Puts off freeing a GPU's memory until cugraft is next called.
//!
//! Freeing waits for the whole CUDA context. Python and other libraries let go of an array at any
//! moment: in the middle of a capture, which that wait would spoil, in a driver's callback, or as the
//! process ends.

use std::{
    collections::VecDeque,
    mem,
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cugraft::interop::Mark;

use crate::dlpack::ManagedTensor;

static DROPPED: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
static BORROWED: Mutex<VecDeque<(Mark, Vec<Arc<ManagedTensor>>)>> = Mutex::new(VecDeque::new());

#[derive(Clone)]
pub(crate) struct Deferred<T: Send + 'static> {
    value: Option<T>,
    uses_cuda: bool,
}

impl<T: Send> Deferred<T> {
    pub(crate) fn new(value: T, uses_cuda: bool) -> Self {
        Self { value: Some(value), uses_cuda }
    }

    /// Defers something that was made from this value, and so is freed in the same way.
    pub(crate) fn derived<U: Send>(&self, value: U) -> Deferred<U> {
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
            locked(&DROPPED).push(Box::new(self.value.take()));
        }
    }
}

/// Keeps other libraries' arrays until the kernels that read them have run.
pub(crate) fn keep_until(mark: Mark, arrays: Vec<Arc<ManagedTensor>>) {
    locked(&BORROWED).push_back((mark, arrays));
}

/// Frees what has been dropped, and gives back the arrays that have been read.
pub(crate) fn free_dropped() {
    // Giving an array back runs its library's code, so no lock is held then.
    let mut unread = mem::take(&mut *locked(&BORROWED));
    unread.retain(|(mark, _)| !has_passed(mark));
    let mut borrowed = locked(&BORROWED);
    unread.append(&mut borrowed);
    *borrowed = unread;
    drop(borrowed);
    free_own();
}

/// As [`free_dropped`], but it asks the driver about only the oldest arrays, up to the first unread one.
pub(crate) fn free_dropped_cheaply() {
    let pop_read = || locked(&BORROWED).pop_front_if(|(mark, _)| has_passed(mark));
    while let Some(arrays) = pop_read() {
        drop(arrays);
    }
    free_own();
}

fn free_own() {
    let dropped = mem::take(&mut *locked(&DROPPED));
    drop(dropped);
}

/// After a failure nothing more is read, so that counts too.
fn has_passed(mark: &Mark) -> bool {
    mark.is_reached().unwrap_or(true)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
