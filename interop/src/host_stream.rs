//! Keeps the host's own reads and writes of a CPU ring's buffers apart from the thread that runs its kernels.

use std::sync::{Condvar, Mutex, MutexGuard};

use crate::lock;

/// Counts the jobs that the compute thread has still to finish. It does for the CPU back end what a stream's
/// order does on a GPU.
#[derive(Default)]
pub(crate) struct HostStream {
    /// Held to queue a job, and for as long as the host uses the buffers itself.
    access: Mutex<()>,
    pending: Mutex<usize>,
    finished: Condvar,
}

impl HostStream {
    pub(crate) fn job_queued(&self) {
        let _gate = lock(&self.access);
        *lock(&self.pending) += 1;
    }

    pub(crate) fn job_finished(&self) {
        let mut pending = lock(&self.pending);
        *pending -= 1;
        if *pending == 0 {
            self.finished.notify_all();
        }
    }

    /// Waits for every queued job. Until the guard is dropped, no other thread queues one or uses the
    /// buffers.
    pub(crate) fn exclusive(&self) -> MutexGuard<'_, ()> {
        let access = lock(&self.access);
        drop(self.finished.wait_while(lock(&self.pending), |pending| *pending > 0));
        access
    }
}
