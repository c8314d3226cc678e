//! Calls a Rust closure from a host node, and keeps what went wrong.

use std::{
    ffi::c_void,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex},
};

use super::Outcome;
use crate::{Error, ErrorKind, cuda::context::ActivityGuard, lock};

pub(super) type Callback = Arc<Mutex<dyn FnMut() -> Outcome + Send>>;

/// The first failure of an executable's host nodes that has not been reported.
pub(super) type Failure = Arc<Mutex<Option<Error>>>;

pub(super) struct HostNode {
    pub(super) name: Arc<str>,
    pub(super) callback: Callback,
    pub(super) failure: Failure,
}

impl HostNode {
    /// What the driver calls.
    ///
    /// # Safety
    ///
    /// `node` points at a live `HostNode`.
    pub(super) unsafe extern "C" fn entry(node: *mut c_void) {
        // SAFETY: the caller's promise.
        unsafe { &*node.cast::<Self>() }.run();
    }

    /// No panic leaves it: one that reached the driver would abort the process.
    fn run(&self) {
        let name = &self.name;
        let _during = ActivityGuard::host_node(self.name.clone());
        let failure = |how: String| Error::new(ErrorKind::KernelFault, format!("host node `{name}` {how}"));
        let call =
            || lock(&self.callback)().map_err(|cause| failure(format!("failed: {cause}")).with_source(cause));
        let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
            let text =
                payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(|it| &**it));
            let cause = format!("panicked: {}", text.unwrap_or("with no message"));
            if text.is_none() {
                // Dropping it could panic again.
                mem::forget(payload);
            }
            Err(failure(cause))
        });
        if let Err(error) = result {
            lock(&self.failure).get_or_insert(error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_the_callback_runs_again() {
        let mut calls = 0;
        let callback = move || {
            calls += 1;
            assert!(calls != 1, "call {calls} is bad");
            if calls == 2 { Err("no luck".into()) } else { Ok(()) }
        };
        let node = HostNode {
            name: "log".into(),
            callback: Arc::new(Mutex::new(callback)),
            failure: Failure::default(),
        };
        let run = || {
            // SAFETY: the node is alive.
            unsafe { HostNode::entry((&raw const node).cast_mut().cast()) };
            lock(&node.failure).take().map(|error| error.to_string())
        };
        assert_eq!(run().unwrap(), "host node `log` panicked: call 1 is bad");
        assert_eq!(run().unwrap(), "host node `log` failed: no luck");
        assert_eq!(run(), None);
    }
}
