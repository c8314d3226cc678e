//! The doubles that a scene's buffers of floats were filled from, for as long as nothing else writes those.

use std::collections::{HashMap, HashSet};

use cugraft_error::Result;
use cugraft_formats::{Lane, Number, RowLayout, memory};
use cugraft_interop::{Argument, Block, Ring};
use cugraft_scene::{Blueprint, FileDoubles, SceneBuffer};

use crate::{
    context::Context,
    narrower::{LazyNarrower, Narrower},
    store::BufferStore,
};

/// The parts of a session that work on doubles needs.
pub(crate) struct Workspace<'a> {
    pub(crate) context: &'a Context,
    pub(crate) ring: &'a mut Ring,
    pub(crate) store: &'a mut BufferStore,
    pub(crate) narrower: &'a mut LazyNarrower,
    pub(crate) blueprint: &'a Blueprint,
}

impl Workspace<'_> {
    pub(super) fn narrower(&mut self) -> Result<(&Narrower, &mut Ring)> {
        Ok((self.narrower.get(self.context, self.ring)?, self.ring))
    }
}

/// A double for each four bytes of a buffer. It is in one of two places, or in both.
pub(super) struct PreciseCopy {
    pub(super) in_file: Option<FileDoubles>,
    on_device: Option<Block>,
    /// The buffer's size.
    bytes: u64,
    /// Whether the buffer may have been written since the two were compared, though it is not lent.
    is_suspect: bool,
}

/// By their buffers' names.
#[derive(Default)]
pub(super) struct PreciseCopies {
    copies: HashMap<String, PreciseCopy>,
    /// The buffers that other code may write at any time. They stay so through reloads, as their memory may.
    lent: HashSet<String>,
}

fn bytes_of(buffer: &SceneBuffer) -> u64 {
    buffer.count * u64::from(buffer.element.bytes)
}

/// Where a precise copy has the rows that `floats` finds in its buffer.
pub(super) fn widened(floats: &RowLayout) -> RowLayout {
    let lanes = floats.lanes.iter().map(|lane| Lane { number: Number::F64, offset: 2 * lane.offset });
    RowLayout { stride: 2 * floats.stride, lanes: lanes.collect() }
}

impl PreciseCopies {
    /// Starts again with the files' doubles.
    pub(super) fn load(&mut self, blueprint: &Blueprint) {
        let copy = |buffer: &SceneBuffer| {
            let in_file = Some(buffer.contents.as_ref()?.doubles.clone()?);
            let copy = PreciseCopy { in_file, on_device: None, bytes: bytes_of(buffer), is_suspect: false };
            Some((buffer.name.value.clone(), copy))
        };
        self.copies = blueprint.buffers.iter().filter_map(copy).collect();
    }

    /// Ends the copies of buffers that have another size, and of those that `is_written` picks.
    pub(super) fn retain(&mut self, blueprint: &Blueprint, is_written: impl Fn(&SceneBuffer, bool) -> bool) {
        self.copies.retain(|name, copy| {
            let suits =
                |buffer| bytes_of(buffer) == copy.bytes && !is_written(buffer, self.lent.contains(name));
            blueprint.buffers.find(name).is_some_and(suits)
        });
    }

    pub(super) fn get(&self, buffer: &SceneBuffer) -> Option<&PreciseCopy> {
        self.copies.get(&buffer.name.value)
    }

    /// Says whether the buffer had a copy.
    pub(super) fn remove(&mut self, buffer: &SceneBuffer) -> bool {
        self.copies.remove(&buffer.name.value).is_some()
    }

    /// Makes `doubles` the buffer's copy.
    pub(super) fn insert(&mut self, buffer: &SceneBuffer, doubles: Block) {
        let copy = PreciseCopy {
            in_file: None,
            on_device: Some(doubles),
            bytes: bytes_of(buffer),
            is_suspect: false,
        };
        self.copies.insert(buffer.name.value.clone(), copy);
    }

    pub(super) fn lend(&mut self, name: &str) {
        self.lent.insert(name.into());
    }

    pub(super) fn is_lent(&self, buffer: &SceneBuffer) -> bool {
        self.lent.contains(&buffer.name.value)
    }

    pub(super) fn suspect(&mut self, name: &str) {
        self.copies.get_mut(name).into_iter().for_each(|copy| copy.is_suspect = true);
    }

    /// The buffer's copy where kernels can read it, if it has one.
    pub(super) fn on_device(&mut self, buffer: &SceneBuffer, ring: &mut Ring) -> Result<Option<Block>> {
        let Some(copy) = self.copies.get_mut(&buffer.name.value) else { return Ok(None) };
        if let (None, Some(in_file)) = (&copy.on_device, &copy.in_file) {
            let block = ring.allocate(2 * copy.bytes)?;
            // SAFETY: the block is new.
            in_file.copy(|offset, chunk| Ok(unsafe { block.write_at(offset, chunk) }?))?;
            copy.on_device = Some(block);
        }
        Ok(copy.on_device.clone())
    }

    /// Ends the buffer's copy if other code has written the buffer, and says whether it did. It waits, if
    /// other code could have.
    pub(super) fn end_if_written(&mut self, buffer: &SceneBuffer, workspace: &mut Workspace) -> Result<bool> {
        if !self.get(buffer).is_some_and(|copy| copy.is_suspect || self.is_lent(buffer)) {
            return Ok(false);
        }
        let doubles = self.on_device(buffer, workspace.ring)?.expect("it has a copy");
        let (narrower, ring) = workspace.narrower()?;
        let [floats, originals] = [Argument::Read(buffer.id), Argument::Word(doubles.address())];
        // SAFETY: the copy has a double for each of the buffer's words.
        if unsafe { narrower.differ(ring, floats, originals, Number::F64, bytes_of(buffer) / 4) }? {
            return Ok(self.remove(buffer));
        }
        self.copies.get_mut(&buffer.name.value).into_iter().for_each(|copy| copy.is_suspect = false);
        Ok(false)
    }
}

impl PreciseCopy {
    /// Its bytes, on the host.
    pub(super) fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::filled(0, 2 * self.bytes as usize)?;
        if let Some(in_file) = &self.in_file {
            in_file.copy(|offset, chunk| {
                bytes[offset..][..chunk.len()].copy_from_slice(chunk);
                Ok(())
            })?;
        } else if let Some(block) = &self.on_device {
            // SAFETY: only the ring's kernels write it.
            unsafe { block.read(&mut bytes) }?;
        }
        Ok(bytes)
    }
}
