//! Runs one block's threads as fibers on one core.
//!
//! Every thread runs until it ends or waits. Only when none can run are waits released: first `volatile`
//! accesses, then warp operations whose lanes have all come, then `__activemask`, then the block's barrier.
//! At that moment a thread that is not waiting has ended, and like a GPU we do not wait for those.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr, slice,
    sync::{Mutex, PoisonError},
};

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};

use super::fault::{self, Fault};
use crate::Error;

/// CUDA allows a thread 512 KiB of local memory. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 768 * 1024;
const WARP: usize = 32;

/// Stacks wait here between launches, because mapping one costs more than most kernels do.
static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

pub(super) type Entry = unsafe extern "C" fn(*mut Block);
type Fiber = Coroutine<(), *mut Wait, Option<Fault>, DefaultStack>;

/// `cugraft::Block` in `threads.h`.
#[repr(C)]
pub(super) struct Block {
    grid: [u32; 3],
    size: [u32; 3],
    index: [u32; 3],
    started: u32,
    arguments: *const u64,
    wait: unsafe extern "C" fn(*mut Block, *mut Wait),
    fiber: *const c_void,
}

/// `cugraft::Wait` in `threads.h`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Wait {
    kind: u32,
    thread: u32,
    mask: u32,
    agreed: u32,
    value: u64,
    lanes: *const u64,
}

impl Wait {
    /// Where a thread in lockstep waits: the return addresses of its calls, outermost first.
    fn place(&self) -> Option<&[usize]> {
        // SAFETY: `cugraft::keep_step` passes an array on the stack of a fiber that is still parked.
        (self.kind == LOCKSTEP).then(|| unsafe { slice::from_raw_parts(self.value as _, self.mask as usize) })
    }
}

const BARRIER: u32 = 0;
const WARP_OPERATION: u32 = 1;
const CONVERGE: u32 = 2;
const TRAP: u32 = 3;
const LOCKSTEP: u32 = 4;
const SPIN: u32 = 5;

/// Lanes that are held back for this many steps of the others go on, because the others may be waiting for
/// them.
const MAX_HELD_STEPS: u32 = 1 << 14;

/// What a kernel calls to wait.
unsafe extern "C" fn park(block: *mut Block, wait: *mut Wait) {
    // SAFETY: the scheduler points `fiber` at the running fiber's yielder, which lives as long as
    // the fiber does. Other fibers overwrite it while this one is parked, so it is put back.
    unsafe {
        let fiber = (*block).fiber;
        (*fiber.cast::<Yielder<(), *mut Wait>>()).suspend(wait);
        (*block).fiber = fiber;
    }
}

struct Parked {
    fiber: Fiber,
    /// The request, on the fiber's stack. The answer is written there.
    reply: *mut Wait,
    wait: Wait,
}

pub(super) struct Scheduler<'a> {
    entry: Entry,
    grid: [u32; 3],
    size: [u32; 3],
    arguments: &'a [u64],
    /// By thread.
    parked: Vec<Option<Parked>>,
    parked_count: usize,
    /// What each thread gave to its last warp operation. Released threads read it before the next
    /// release changes it.
    values: Vec<u64>,
    released: Vec<usize>,
    /// By warp, the steps in a row in which some lanes were held back.
    held_steps: Vec<u32>,
    stacks: Vec<DefaultStack>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(entry: Entry, grid: [u32; 3], size: [u32; 3], arguments: &'a [u64]) -> Self {
        let (parked, values, released, held_steps, stacks) = Default::default();
        Self { entry, grid, size, arguments, parked, parked_count: 0, values, released, held_steps, stacks }
    }

    /// Runs the block with this linear index to its end.
    ///
    /// # Safety
    ///
    /// As for `CpuKernel::launch`.
    pub(super) unsafe fn run(&mut self, index: u64) -> Result<(), Error> {
        let [x, y, _] = self.grid.map(u64::from);
        let index = [index % x, index / x % y, index / (x * y)].map(|i| i as u32);
        let (grid, size, arguments) = (self.grid, self.size, self.arguments.as_ptr());
        let mut block = Block { grid, size, index, started: 0, arguments, wait: park, fiber: ptr::null() };
        // SAFETY: `block` outlives every fiber that can still run, since an error abandons them.
        unsafe { self.run_threads(&raw mut block) }.map_err(|cause| {
            self.abandon();
            Error::Fault(format!("block ({}, {}, {}) stopped: {cause}", index[0], index[1], index[2]))
        })
    }

    unsafe fn run_threads(&mut self, block: *mut Block) -> Result<(), String> {
        let (entry, threads) = (self.entry, self.size.iter().product());
        // SAFETY: `block` is valid, and only one fiber or the scheduler touches it at a time.
        while unsafe { (*block).started } < threads {
            let body = move |yielder: &Yielder<(), *mut Wait>, ()| {
                // SAFETY: as above; the caller vouches for the kernel.
                unsafe {
                    (*block).fiber = ptr::from_ref(yielder).cast();
                    entry(block);
                }
                None
            };
            let fiber = Coroutine::with_stack(self.stack()?, body);
            if let Some(thread) = self.resume(fiber)? {
                // SAFETY: as above.
                unsafe { (*block).started = thread + 1 };
            }
        }
        while self.parked_count > 0 {
            self.release()?;
            for at in 0..self.released.len() {
                let Some(parked) = self.parked[self.released[at]].take() else { continue };
                self.parked_count -= 1;
                // SAFETY: the request is on the fiber's stack, and the fiber has not run since.
                unsafe { parked.reply.write(parked.wait) };
                self.resume(parked.fiber)?;
            }
        }
        Ok(())
    }

    /// Runs a fiber until it ends, or until it waits: then it returns the thread that does.
    fn resume(&mut self, mut fiber: Fiber) -> Result<Option<u32>, String> {
        let reply = match fault::catching(fiber.trap_handler(), || fiber.resume(())) {
            CoroutineResult::Yield(reply) => reply,
            CoroutineResult::Return(fault) => {
                self.stacks.push(fiber.into_stack());
                return fault.map_or(Ok(None), |fault| Err(fault.to_string()));
            }
        };
        // SAFETY: `park` yields a request that lives on the fiber's stack.
        let wait = unsafe { reply.read() };
        if self.parked.is_empty() {
            let threads = (self.size.iter().product::<u32>() as usize).next_multiple_of(WARP);
            self.parked.resize_with(threads, || None);
            self.values.resize(threads, 0);
            self.held_steps.resize(threads / WARP, 0);
        }
        self.parked[wait.thread as usize] = Some(Parked { fiber, reply, wait });
        self.parked_count += 1;
        if wait.kind == TRAP {
            // SAFETY: `cugraft::trap` passes a string that outlives the fiber.
            let reason = unsafe { CStr::from_ptr(wait.value as *const c_char) };
            return Err(format!("in thread {}, {}", wait.thread, reason.to_string_lossy()));
        }
        Ok(Some(wait.thread))
    }

    /// Fills `released` with threads that can go on, and answers their requests.
    fn release(&mut self) -> Result<(), String> {
        self.released.clear();
        for first in (0..self.parked.len()).step_by(WARP) {
            let has_stepped = self.release_in_lockstep(first);
            if !self.release_in_warp(first, WARP_OPERATION) && !has_stepped {
                self.release_in_warp(first, CONVERGE);
            }
        }
        if !self.released.is_empty() {
            return Ok(());
        }
        if let Some(stuck) = self.parked.iter().flatten().find(|parked| parked.wait.kind != BARRIER) {
            let Wait { thread, mask, .. } = stuck.wait;
            return Err(format!(
                "thread {thread} waits in a warp operation for lanes {mask:#010x}, and some of them \
                 wait at __syncthreads() or with another mask"
            ));
        }
        let agreed = self.parked.iter().flatten().filter(|parked| parked.wait.value != 0).count();
        for parked in self.parked.iter_mut().flatten() {
            parked.wait.agreed = agreed as u32;
            self.released.push(parked.wait.thread as usize);
        }
        Ok(())
    }

    /// Releases the lanes that are earliest in the code, so that those which took a branch catch up with
    /// those which passed it by. Lanes that spin on a lock go on too, and hold nobody back.
    fn release_in_lockstep(&mut self, first: usize) -> bool {
        let waits = || self.parked[first..first + WARP].iter().flatten().map(|parked| &parked.wait);
        let places = || waits().filter_map(Wait::place);
        let earliest = places().min();
        let held_steps = &mut self.held_steps[first / WARP];
        *held_steps = if places().max() == earliest { 0 } else { held_steps.saturating_add(1) };
        let is_due = |place| Some(place) == earliest || *held_steps > MAX_HELD_STEPS;
        let going = waits().filter(|wait| wait.kind == SPIN || wait.place().is_some_and(is_due));
        self.released.extend(going.map(|wait| wait.thread as usize));
        earliest.is_some()
    }

    /// Releases each complete group of `kind` in the warp that starts at thread `first`.
    fn release_in_warp(&mut self, first: usize, kind: u32) -> bool {
        let warp = &mut self.parked[first..first + WARP];
        let lanes_where = |warp: &[Option<Parked>], test: &dyn Fn(&Wait) -> bool| {
            let passes = |lane: &usize| warp[*lane].as_ref().is_some_and(|parked| test(&parked.wait));
            (0..WARP).filter(passes).fold(0u32, |mask, lane| mask | 1 << lane)
        };
        let before = self.released.len();
        let mut undecided = lanes_where(warp, &|wait| wait.kind == kind);
        while undecided != 0 {
            let Some(Parked { wait: leader, .. }) = warp[undecided.trailing_zeros() as usize] else { break };
            let together = |wait: &Wait| match kind {
                CONVERGE => wait.value == leader.value,
                _ => wait.mask == leader.mask,
            };
            let group = undecided & lanes_where(warp, &together);
            undecided &= !group;
            if leader.mask & !group != 0 && leader.mask & !group & lanes_where(warp, &|_| true) != 0 {
                continue;
            }
            for lane in (0..WARP).filter(|lane| group >> lane & 1 == 1) {
                let Some(Parked { wait, .. }) = &mut warp[lane] else { continue };
                self.values[first + lane] = wait.value;
                (wait.mask, wait.lanes) = (group, self.values.as_ptr().wrapping_add(first));
                self.released.push(first + lane);
            }
        }
        self.released.len() > before
    }

    fn stack(&mut self) -> Result<DefaultStack, String> {
        let spare =
            self.stacks.pop().or_else(|| SPARE_STACKS.lock().unwrap_or_else(PoisonError::into_inner).pop());
        spare.map_or_else(
            || DefaultStack::new(STACK_BYTES).map_err(|e| format!("no memory for a thread's stack: {e}")),
            Ok,
        )
    }

    /// Drops parked fibers without unwinding through the kernel's frames.
    fn abandon(&mut self) {
        for Parked { mut fiber, .. } in self.parked.iter_mut().filter_map(Option::take) {
            // SAFETY: the stack holds the kernel's frames and `park`, and none owns anything.
            unsafe { fiber.force_reset() };
            self.stacks.push(fiber.into_stack());
        }
        self.parked_count = 0;
    }
}

impl Drop for Scheduler<'_> {
    fn drop(&mut self) {
        SPARE_STACKS.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.stacks);
    }
}
