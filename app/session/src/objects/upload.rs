//! Carries a change out: finds buffers for it, and copies its arrays in.

use cugraft_error::{ErrorExt, Result};
use cugraft_interop::{Argument, Ring, Visibility};
use cugraft_world::BufferHandle;

use super::{
    change::Change,
    form::Form,
    in_place,
    layout::{BufferRole, ByRole, Layout},
};
use crate::{
    arrays::{Staged, Transfers},
    context::Context,
    store::{Borrowed, BufferStore, Contents, Fill},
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

pub(super) type Buffers = ByRole<BufferHandle>;

impl Uploader<'_> {
    /// Returns the buffers that hold the change's arrays: those of `kept`, grown if need be, and new ones for
    /// the other roles. All that can run out of memory comes before the first write.
    pub(super) fn run(&mut self, store: &mut BufferStore, change: &Change, kept: Buffers) -> Result<Buffers> {
        let borrowed = match self.context.drawing.vulkan() {
            Some(_) => ByRole::default(),
            None => in_place::borrowed(change, self.context.compute.ordinal()),
        };
        let staged = self.stage(change, &borrowed)?;
        let mut buffers = kept;
        let done = self
            .reserve(store, &change.layout, &borrowed, &mut buffers)
            .and_then(|()| self.write(store, change, &staged, &buffers));
        if done.is_err() {
            free_all_but(store, &buffers, &kept);
        }
        done.map(|()| buffers)
    }

    /// There is none for an array that is borrowed.
    fn stage<'s>(
        &mut self,
        change: &Change<'s>,
        borrowed: &ByRole<Borrowed>,
    ) -> Result<Vec<Option<Staged<'s>>>> {
        let mut staged = Vec::with_capacity(change.writes.len());
        for write in &change.writes {
            if borrowed[write.role].is_some() {
                staged.push(None);
                continue;
            }
            let column = change.layout.columns[write.role].expect("a change writes only its own columns");
            let name = column.attribute.name(change.appearance.spelling());
            let source = self.transfers.converter(self.context).stage(self.ring, &write.source);
            staged.push(Some(source.map_err(|error| error.context(format_args!("cannot take `{name}`")))?));
        }
        Ok(staged)
    }

    fn reserve(
        &mut self,
        store: &mut BufferStore,
        layout: &Layout,
        borrowed: &ByRole<Borrowed>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        for role in BufferRole::ALL {
            let Some(bytes) = bytes_of(layout, role) else { continue };
            let bytes = if borrowed[role].is_some() { MIN_BYTES } else { bytes };
            match buffers[role] {
                Some(handle) => store.reserve(self.ring, handle, bytes, Contents::Keep)?,
                None => {
                    let handle = store.allocate(self.ring, bytes, visibility(layout, role), Fill::Unset)?;
                    buffers[role] = Some(handle);
                }
            }
            buffers[role].into_iter().for_each(|handle| store.set_borrowed(handle, borrowed[role]));
        }
        Ok(())
    }

    fn write(
        &mut self,
        store: &BufferStore,
        change: &Change,
        staged: &[Option<Staged>],
        buffers: &Buffers,
    ) -> Result<()> {
        for (write, source) in change.writes.iter().zip(staged) {
            let Some(source) = source else { continue };
            let handle = buffers[write.role].expect("each column has a buffer");
            let block = store.block(handle);
            let number = write.role.number();
            let start = (write.offset * number.bytes()) as u64;
            let end = start + write.source.count() * number.bytes() as u64;
            assert!(end <= block.bytes() as u64, "a write stays inside its buffer");
            if let (Some(colours), BufferHandle::Stored(buffer)) = (write.colours, handle) {
                let converter = self.transfers.colour_converter(self.context, self.ring)?;
                // SAFETY: the buffer has room.
                unsafe { converter.copy(self.ring, source, colours, buffer, block.address() + start) }?;
                continue;
            }
            let to = Argument::Word(block.address() + start);
            // SAFETY: the buffer has room.
            unsafe { self.transfers.converter(self.context).copy(self.ring, source, to, number) }?;
            let wide = write.source.wide_number().filter(|_| change.layout.is_wide(write.role));
            if let Some((original, wide)) = write.role.original().zip(wide) {
                let block = store.block(buffers[original].expect("each wide column has an original"));
                let bytes = write.source.count() * wide.bytes() as u64;
                assert!(bytes <= block.bytes() as u64, "a write stays inside its original");
                let to = Argument::Word(block.address());
                // SAFETY: the original has room.
                unsafe { self.transfers.converter(self.context).copy(self.ring, source, to, wide) }?;
            }
        }
        Ok(())
    }
}

/// The buffers of a replaced object that its successor can take over. A lent one stays with its borrower.
pub(super) fn reusable(store: &BufferStore, old: &Layout, buffers: &Buffers, new: &Layout) -> Buffers {
    let mut kept = Buffers::default();
    for role in BufferRole::ALL {
        let Some(bytes) = bytes_of(new, role) else { continue };
        kept[role] = buffers[role].filter(|&handle| {
            let is_wasteful = store.capacity(handle) > ALWAYS_REUSED_BYTES.max(8 * bytes);
            !store.is_lent(handle)
                && !store.is_in_graph(handle)
                && !is_wasteful
                && visibility(old, role) == visibility(new, role)
        });
    }
    kept
}

pub(super) fn free_all_but(store: &mut BufferStore, buffers: &Buffers, kept: &Buffers) {
    for role in BufferRole::ALL {
        if let Some(handle) = buffers[role].filter(|&handle| kept[role] != Some(handle)) {
            store.free(handle);
        }
    }
}

pub(super) fn bytes_of(layout: &Layout, role: BufferRole) -> Option<u64> {
    if let Some(own) = original_of(role) {
        let column = layout.columns[own].as_ref()?;
        return Some(MIN_BYTES.max((column.rows * layout.row_len(column) * column.wide?.bytes()) as u64));
    }
    let column = layout.columns[role].as_ref()?;
    let numbers = layout.capacity(column) * layout.row_len(column);
    Some(MIN_BYTES.max((numbers * role.number().bytes()) as u64))
}

/// The buffer whose original has this role.
fn original_of(role: BufferRole) -> Option<BufferRole> {
    BufferRole::WITH_ORIGINALS.into_iter().find(|own| own.original() == Some(role))
}

pub(super) fn visibility(layout: &Layout, role: BufferRole) -> Visibility {
    if original_of(role).is_some() || (layout.form == Form::Field && role == BufferRole::Main) {
        Visibility::KernelsOnly
    } else {
        Visibility::Vulkan
    }
}
