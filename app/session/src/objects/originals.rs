//! The work that the device does on the originals of an object's arrays: the doubles or wide integers that
//! their floats were rounded from.

use cugraft_error::Result;
use cugraft_formats::{Number, RowLayout};
use cugraft_interop::{Argument, Block, Ring};
use cugraft_world::{BufferHandle, Narrowing, RowSample};

use super::{
    layout::{BufferRole, Layout},
    upload::Buffers,
};
use crate::{
    context::Context,
    narrower::{LazyNarrower, Narrower, Rows},
    store::BufferStore,
};

/// The parts of a session that narrowing uses.
pub(super) struct Workspace<'a> {
    pub(super) context: &'a Context,
    pub(super) ring: &'a mut Ring,
    pub(super) store: &'a mut BufferStore,
    pub(super) narrower: &'a mut LazyNarrower,
}

/// An object's arrays, and the workspace that they are in.
pub(super) struct Arrays<'a, 'w> {
    pub(super) layout: &'a mut Layout,
    pub(super) buffers: &'a mut Buffers,
    pub(super) workspace: &'a mut Workspace<'w>,
}

/// Some of an array's elements, in a row.
struct Stretch {
    block: Block,
    number: Number,
    layout: RowLayout,
    /// The first one's index, in the array and in the block.
    start: u64,
    count: u64,
}

impl Stretch {
    fn rows(&self) -> Rows<'_> {
        let first = Argument::Word(self.block.address() + self.start * self.layout.stride);
        Rows { first, layout: &self.layout, count: self.count }
    }
}

impl Workspace<'_> {
    fn narrower(&mut self) -> Result<(&Narrower, &mut Ring)> {
        Ok((self.narrower.get(self.context, self.ring)?, self.ring))
    }
}

impl Arrays<'_, '_> {
    /// Waits for every frame, and samples the rows that were given, or of lent floats all the rows.
    pub(super) fn sample(&mut self, role: BufferRole) -> Result<RowSample> {
        let [given, spare] = self.stretches(role);
        let is_open = self.layout.is_lent(role) && !self.layout.is_wide(role);
        let count = if is_open { given.count + spare.count } else { given.count };
        let (narrower, ring) = self.workspace.narrower()?;
        // SAFETY: the rows are in one of the store's buffers.
        unsafe { narrower.sample(ring, Rows { count, ..given.rows() }) }
    }

    /// Fills `to`, which is as large as the array's own buffer. On a GPU the host does not wait.
    pub(super) fn narrow(&mut self, role: BufferRole, to: BufferHandle, by: &Narrowing) -> Result<()> {
        let to = self.workspace.store.block(to).clone();
        for stretch in self.stretches(role) {
            let row_bytes = (stretch.layout.lanes.len() * size_of::<f32>()) as u64;
            assert!((stretch.start + stretch.count) * row_bytes <= to.bytes() as u64, "the copy has room");
            let first = Argument::Word(to.address() + stretch.start * row_bytes);
            let (narrower, ring) = self.workspace.narrower()?;
            // SAFETY: the rows are in one of the store's buffers, and `to` has room.
            unsafe { narrower.narrow(ring, stretch.rows(), first, by) }?;
        }
        Ok(())
    }

    /// Whether an array has an original that its floats were not rounded from. If it has one, the host waits.
    pub(super) fn differs_from_original(&mut self, role: BufferRole) -> Result<bool> {
        if !self.layout.is_wide(role) {
            return Ok(false);
        }
        let [original, floats] = self.stretches(role);
        let numbers = original.count * original.layout.lanes.len() as u64;
        let floats = Argument::Word(floats.block.address());
        let (narrower, ring) = self.workspace.narrower()?;
        // SAFETY: both buffers have so many numbers.
        unsafe { narrower.differ(ring, floats, original.rows().first, original.number, numbers) }
    }

    pub(super) fn drop_original(&mut self, role: BufferRole) {
        if let Some(column) = &mut self.layout.columns[role] {
            column.wide = None;
        }
        if let Some(buffer) = role.original().and_then(|original| self.buffers[original].take()) {
            self.workspace.store.free(buffer);
        }
    }

    /// Waits for every frame, and returns all of an array's rows as closely as they are known.
    pub(super) fn read(&mut self, role: BufferRole) -> Result<Vec<f64>> {
        self.workspace.ring.finish()?;
        let mut numbers = Vec::new();
        for Stretch { block, layout, start, count, .. } in self.stretches(role) {
            if count > 0 {
                let mut bytes = vec![0; ((start + count) * layout.stride) as usize];
                // SAFETY: a program writes a lent buffer only between the session's calls.
                unsafe { block.read(&mut bytes) }?;
                numbers.extend(layout.read(&bytes[(start * layout.stride) as usize..]));
            }
        }
        Ok(numbers)
    }

    /// The elements that were given, from any original, and then the floats of the spare ones.
    fn stretches(&self, role: BufferRole) -> [Stretch; 2] {
        let column = self.layout.columns[role].expect("the object has the array");
        let in_row = self.layout.row_len(&column) / column.words();
        let [given, all] = [column.rows, self.layout.capacity(&column)].map(|rows| (rows * in_row) as u64);
        let floats = (role, Number::F32);
        let best = role.original().zip(column.wide).unwrap_or(floats);
        [(best, 0, given), (floats, given, all - given)].map(|((role, number), start, count)| Stretch {
            block: self.workspace.store.block(self.buffers[role].expect("each column has a buffer")).clone(),
            number,
            layout: RowLayout::packed(number, column.words() as u32),
            start,
            count,
        })
    }
}
