//! Carries a plan out: finds buffers for it, and copies its arrays in.

use cugraft_error::{ErrorExt, Result};
use cugraft_interop::{Argument, Ring, Visibility};
use cugraft_world::BufferHandle;

use super::{
    form::Form,
    layout::{Layout, Slot, Slots},
    plan::Plan,
};
use crate::{
    arrays::{Staged, Transfers},
    context::Context,
    store::{BufferStore, Contents, Fill},
};

/// No buffer is empty, so that each has an address that Vulkan and other libraries accept.
const MIN_BYTES: u64 = 16;

/// A replaced object's buffer of up to this size is used again, however little of it the new one needs.
const ALWAYS_REUSED_BYTES: u64 = 64 << 20;

/// The parts of a session that bring arrays to the device.
pub(crate) struct Uploader<'a> {
    pub(crate) context: &'a Context,
    pub(crate) ring: &'a mut Ring,
    pub(crate) transfers: &'a mut Transfers,
}

pub(super) type Buffers = Slots<BufferHandle>;

impl Uploader<'_> {
    /// Returns the buffers that hold the plan's arrays: those of `kept`, grown if need be, and new ones for
    /// the other slots. All that can run out of memory comes before the first write.
    pub(super) fn run(&mut self, store: &mut BufferStore, plan: &Plan, kept: Buffers) -> Result<Buffers> {
        let staged = self.stage(plan)?;
        let mut buffers = kept;
        let done = self
            .reserve(store, &plan.layout, &mut buffers)
            .and_then(|()| self.write(store, plan, &staged, &buffers));
        if done.is_err() {
            free_all_but(store, &buffers, &kept);
        }
        done.map(|()| buffers)
    }

    fn stage<'s>(&mut self, plan: &Plan<'s>) -> Result<Vec<Staged<'s>>> {
        let mut staged = Vec::with_capacity(plan.writes.len());
        for write in &plan.writes {
            let column = plan.layout.columns[write.slot].expect("a plan writes only its own columns");
            let name = column.attribute.name(plan.look.spelling());
            let source = self.transfers.converter(self.context)?.stage(self.ring, &write.source);
            staged.push(source.map_err(|error| error.context(format_args!("cannot take `{name}`")))?);
        }
        Ok(staged)
    }

    fn reserve(&mut self, store: &mut BufferStore, layout: &Layout, buffers: &mut Buffers) -> Result<()> {
        for slot in Slot::ALL {
            let Some(bytes) = bytes_of(layout, slot) else { continue };
            match buffers[slot] {
                Some(handle) => store.reserve(self.ring, handle, bytes, Contents::Keep)?,
                None => {
                    let handle = store.allocate(self.ring, bytes, visibility(layout, slot), Fill::Unset)?;
                    buffers[slot] = Some(handle);
                }
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        store: &BufferStore,
        plan: &Plan,
        staged: &[Staged],
        buffers: &Buffers,
    ) -> Result<()> {
        for (write, source) in plan.writes.iter().zip(staged) {
            let block = store.block(buffers[write.slot].expect("each column has a buffer"));
            let number = write.slot.number();
            let start = (write.offset * number.bytes()) as u64;
            let end = start + write.source.count() * number.bytes() as u64;
            assert!(end <= block.bytes() as u64, "a write stays inside its buffer");
            let to = Argument::Word(block.address() + start);
            // SAFETY: the buffer has room.
            unsafe { self.transfers.converter(self.context)?.copy(self.ring, source, to, number) }?;
        }
        Ok(())
    }
}

/// The buffers of a replaced object that its successor can take over. A lent one stays with its borrower.
pub(super) fn reusable(store: &BufferStore, old: &Layout, buffers: &Buffers, new: &Layout) -> Buffers {
    let mut kept = Buffers::default();
    for slot in Slot::ALL {
        let Some(bytes) = bytes_of(new, slot) else { continue };
        kept[slot] = buffers[slot].filter(|&handle| {
            let is_wasteful = store.capacity(handle) > ALWAYS_REUSED_BYTES.max(8 * bytes);
            !store.is_lent(handle) && !is_wasteful && visibility(old, slot) == visibility(new, slot)
        });
    }
    kept
}

pub(super) fn free_all_but(store: &mut BufferStore, buffers: &Buffers, kept: &Buffers) {
    for slot in Slot::ALL {
        if let Some(handle) = buffers[slot].filter(|&handle| kept[slot] != Some(handle)) {
            store.free(handle);
        }
    }
}

fn bytes_of(layout: &Layout, slot: Slot) -> Option<u64> {
    let column = layout.columns[slot].as_ref()?;
    let numbers = layout.capacity(column) * layout.row_len(column);
    Some(MIN_BYTES.max((numbers * slot.number().bytes()) as u64))
}

fn visibility(layout: &Layout, slot: Slot) -> Visibility {
    if layout.form == Form::Field && slot == Slot::Main {
        Visibility::KernelsOnly
    } else {
        Visibility::Vulkan
    }
}
