//! Lets code outside the plan use a ring's memory between two frames. On a GPU the host waits for none of
//! this.

use std::sync::Arc;

use super::Ring;
use crate::{
    Block, BufferId, Error, Kernels, Launch, Outlet, Result, Sharing, Step,
    cuda::{Device, Event, RawStream, Work},
    engine::KernelSet,
    plan::Operation,
};

/// The end of all that a ring had been given at some moment, on both sides.
#[derive(Clone)]
#[doc(alias("event", "fence"))]
pub struct Mark(Option<Arc<Event>>);

impl Mark {
    /// Whether all of that has finished. It does not wait.
    pub fn is_reached(&self) -> Result<bool> {
        self.0.as_ref().map_or(Ok(true), |event| event.has_happened())
    }

    /// Makes the stream's later work wait until it is reached.
    #[doc(alias = "cuStreamWaitEvent")]
    pub fn hold_up(&self, stream: RawStream) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |event| event.hold_up(stream))
    }
}

/// Events that are used again once no mark holds them, which spares two driver calls.
#[derive(Default)]
pub(super) struct EventPool(Vec<Arc<Event>>);

impl EventPool {
    const MAX_EVENTS: usize = 16;

    /// Whether a mark that somebody holds has not been reached.
    pub(super) fn is_any_awaited(&self) -> bool {
        self.0.iter().any(|event| Arc::strong_count(event) > 1 && event.has_happened().is_ok_and(|it| !it))
    }

    fn recorded(&mut self, device: &Device, stream: RawStream) -> Result<Arc<Event>> {
        let spare = self.0.iter_mut().position(|event| Arc::get_mut(event).is_some());
        let mut event = match spare {
            Some(index) => self.0.remove(index),
            None => Arc::new(Event::new(device.context())?),
        };
        Arc::get_mut(&mut event).expect("nothing else holds it").record(stream)?;
        self.0.drain(..self.0.len().saturating_sub(Self::MAX_EVENTS));
        self.0.push(event.clone());
        Ok(event)
    }
}

impl Ring {
    /// The memory of a buffer that keeps its contents. It stays the buffer's for as long as later plans have
    /// one of that name, size and sharing. Use it after a [`Self::mark`], and have the next frame
    /// [wait](Self::wait_for_stream) for that.
    pub fn share(&self, buffer: BufferId) -> Result<Block> {
        self.check_unbatched("share a buffer")?;
        self.check_persistent(buffer).map(|()| self.bridge.block(buffer))
    }

    /// New memory where the kernels run. Its contents are not defined.
    pub fn allocate(&self, bytes: u64) -> Result<Block> {
        self.bridge.context.block(bytes)
    }

    /// New memory for Vulkan to write and kernels to read. The two sides must [share
    /// memory](Self::shares_memory).
    #[doc(hidden)]
    pub fn outlet(&self, bytes: u64) -> Result<Outlet> {
        self.bridge.context.outlet(bytes)
    }

    /// Makes all later kernels wait for the work that `stream` has now. On the CPU it does nothing.
    pub fn wait_for_stream(&mut self, stream: RawStream) -> Result<()> {
        let Some(device) = self.bridge.context.cuda.as_ref().filter(|_| !self.is_recording()) else {
            return Ok(());
        };
        let own = RawStream::of(device.stream());
        let event = self.events.recorded(device, stream)?;
        event.hold_up(own)
    }

    /// Whether its stream is still a part of another library's capture, as it is from a recording to that capture's end.
    #[doc(hidden)]
    pub fn is_in_capture(&self) -> Result<bool> {
        let own = self.bridge.context.cuda.as_ref().map(|device| RawStream::of(device.stream()));
        own.map_or(Ok(false), |stream| self.is_capturing(stream))
    }

    /// Marks the end of every frame and launch so far. On the CPU it waits for them.
    #[doc(alias = "record_event")]
    pub fn mark(&mut self) -> Result<Mark> {
        if self.is_recording() {
            return Ok(Mark(None));
        }
        self.order_after_vulkan()?;
        let record = |it: &Device| self.events.recorded(it, RawStream::of(it.stream()));
        self.bridge.context.cuda.as_ref().map(record).transpose().map(Mark)
    }

    /// Runs one of `kernels` after every frame so far has been drawn, and before the next. On the CPU it
    /// waits for that.
    ///
    /// # Safety
    ///
    /// A word that the kernel takes as an address stays valid until a later [`Self::mark`] is reached. A
    /// [`Block`] that is dropped waits by itself.
    pub unsafe fn launch_between(&mut self, kernels: &Kernels, step: &Step) -> Result<()> {
        step.accesses().into_iter().try_for_each(|(buffer, _)| self.check_persistent(buffer))?;
        // SAFETY: the caller's promise.
        unsafe { self.launch_on_last_frame(kernels, step) }
    }

    /// As [`Self::launch_between`], but a buffer may rotate. The kernel then gets the copy that
    /// [`Self::launch_again`] would draw.
    ///
    /// # Safety
    ///
    /// As there.
    #[doc(hidden)]
    pub unsafe fn launch_on_last_frame(&mut self, kernels: &Kernels, step: &Step) -> Result<()> {
        step.check()?;
        let index = match step.operation {
            Operation::Kernel(index)
                if index < kernels.len() && step.control.is_none() && step.alarms().next().is_none() =>
            {
                index
            }
            _ => {
                return Err(Error::invalid(format!(
                    "step `{}` is not a launch of one of these kernels",
                    step.name
                )));
            }
        };
        step.accesses().into_iter().try_for_each(|(buffer, _)| self.spec(buffer).map(drop))?;
        self.order_after_vulkan()?;
        let slot = self.last_slot.unwrap_or(0);
        let words = step.words(|buffer| self.bridge.address_in(buffer, slot), Default::default());
        match (&kernels.0, &self.bridge.context.cuda) {
            (KernelSet::Cuda(_, module), Some(device)) => {
                module.call(index, step, &words).named(&step.name).launch(device.stream())
            }
            (KernelSet::Cpu(kernels), None) => {
                let _idle = self.bridge.context.host_stream.exclusive();
                Launch::of(step, words, None).run(&kernels[index])
            }
            _ => Err(Error::invalid("those kernels are of another back end than the ring's")),
        }
    }

    pub(super) fn check_unbatched(&self, what: &str) -> Result<()> {
        match self.max_batch {
            1 => Ok(()),
            _ => Err(Error::invalid(format!(
                "cannot {what} while frames are batched, because a buffer could then move"
            ))
            .with_help("ask for a batch of 1")),
        }
    }

    pub(super) fn check_persistent(&self, buffer: BufferId) -> Result<()> {
        let spec = self.spec(buffer)?;
        match spec.sharing {
            Sharing::Rotating => {
                Err(Error::invalid(format!("buffer `{}` rotates, so it has no one place", spec.name)))
            }
            _ => Ok(()),
        }
    }

    /// Whatever runs next on the kernels' side then follows Vulkan's last frame.
    pub(super) fn order_after_vulkan(&mut self) -> Result<()> {
        if self.bridge.context.is_cpu() {
            return self.finish();
        }
        // SAFETY: there are no commands.
        unsafe { self.submit(&[], None) }?;
        // With no semaphores, Vulkan has finished already or reads a copy.
        if !self.uses_semaphores() || self.followed == self.launched {
            return Ok(());
        }
        // The signal must be issued before its wait.
        if self.queued < self.launched {
            self.submit_pending(None)?;
        }
        if let (Some((_, [drawn, _])), Some(device)) = (&self.bridge.context.link, &self.bridge.context.cuda)
        {
            Work::wait_for(drawn, self.launched).launch(device.stream())?;
        }
        self.followed = self.launched;
        Ok(())
    }
}
