//! Lets other code, such as PyTorch, write a scene's buffers and run inside its frames.

use std::sync::Arc;

use cugraft_interop::{
    Argument, BufferId, Mark,
    cuda::{RawStream, Work},
};

use super::Session;
use crate::{
    DeviceArray, Error, Number, Result, Source,
    arrays::{Converter, Pool},
    blueprint::Attached,
};

#[derive(Default)]
pub(super) struct Sharing {
    /// Compiled when first needed.
    converter: Option<Converter>,
    pub(super) on_host: Arc<Pool>,
}

impl Session {
    /// A buffer's own memory, for other code to read and write between frames. The session needs a
    /// [batch](crate::Options::batch) of 1. If a growing size or a reload changes the buffer's size, the array is no longer the buffer.
    ///
    /// Before each frame, [wait](Self::wait_for_stream) for the stream that uses it. After each, take a [`Self::mark`] and
    /// hold that stream up.
    pub fn share_buffer(&mut self, name: &str) -> Result<DeviceArray> {
        let (id, layout) = self.for_outsiders(name)?;
        let block = self.ring.share(id)?;
        Ok(DeviceArray::new(block, layout, self.ring.mark()?, &self.sharing.on_host))
    }

    /// Replaces the start of a buffer before the next frame, and converts the numbers to its type. One that
    /// does not fit, such as 1.5 or 300 for a byte, is an error that leaves the buffer as it was. The host
    /// waits for an array on a GPU only to check that: not where all of its type would fit, nor if it is
    /// [saturating](Source::saturating).
    pub fn write_buffer(&mut self, name: &str, from: &Source) -> Result<()> {
        let (id, (number, shape)) = self.for_outsiders(name)?;
        let (count, lanes) = (from.count(), shape.get(1).map_or(1, |&lanes| lanes as u64));
        if count > shape[0] as u64 * lanes || !count.is_multiple_of(lanes) {
            return Err(Error::new(format!(
                "buffer `{name}` takes up to {} elements of {lanes} numbers each, and the array has {count} numbers",
                shape[0]
            )));
        }
        // SAFETY: the buffer has room.
        unsafe { self.convert(from, Argument::Write(id), number) }
    }

    /// Makes later frames and writes wait for the work that `stream` has now. The host does not wait.
    pub fn wait_for_stream(&mut self, stream: RawStream) -> Result<()> {
        Ok(self.ring.wait_for_stream(stream)?)
    }

    /// Marks the end of every write and frame so far, drawing included. On the CPU back end it waits for them.
    pub fn mark(&mut self) -> Result<Mark> {
        Ok(self.ring.mark()?)
    }

    /// Makes a [graph](Work::from_raw_graph) the first step of every frame, in place of any earlier one, so that all is
    /// one launch. It needs a GPU, the `graph` launch mode and a [batch](crate::Options::batch) of 1.
    pub fn attach_graph(&mut self, graph: Option<Work>) -> Result<()> {
        self.finish()?;
        let earlier = std::mem::replace(&mut self.recipe.builder.setting.attached, graph.map(Attached::new));
        self.rebuild(false).inspect_err(|_| self.recipe.builder.setting.attached = earlier)?;
        self.recipe.is_fed = true;
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Converter::run`].
    pub(super) unsafe fn convert(&mut self, from: &Source, to: Argument, number: Number) -> Result<()> {
        let converter = match &mut self.sharing.converter {
            Some(converter) => converter,
            empty => empty.insert(Converter::new(&self.compute, &self.recipe.builder.compiler)?),
        };
        // SAFETY: the caller's promise.
        unsafe { converter.run(&mut self.ring, from, to, number) }
    }

    fn for_outsiders(&mut self, name: &str) -> Result<(BufferId, (Number, Vec<usize>))> {
        let buffer = self.blueprint.buffers.own(name)?;
        if buffer.rewritten {
            return Err(Error::new(format!(
                "buffer `{name}` is `rewritten`, so it keeps nothing between frames"
            ))
            .with_help("read a copy of it, or remove `rewritten` from the scene"));
        }
        self.recipe.is_fed = true;
        Ok((buffer.id, Number::of(&buffer.element, buffer.count as usize)))
    }
}
