//! What each slot of the ring has of its own. A slot's memory is replaced only while the slot is free, so it
//! grows with no wait.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, Bounds, DrawCommand, DrawState, View};

use crate::{
    device::{DrawDevice, Memory, Region},
    executors::Recording,
    media,
    scratch::Scratch,
};

/// A slot has room for at least this many draws.
const MIN_DRAWS: usize = 32;
/// A table larger than this is shared among the slots for as long as it stays the same.
const MAX_UNSHARED_BYTES: usize = 64 << 10;

/// The draws, the colour maps, the batches, the annotations, their glyphs, and the media. They lie one after another in a
/// buffer, with a gap before the last so that it is aligned.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a>(pub(crate) [&'a [u8]; PARTS]);

const PARTS: usize = 6;

impl Table<'_> {
    fn len(self) -> usize {
        self.offsets()[PARTS - 1] + self.0[PARTS - 1].len()
    }

    /// Where each part starts.
    fn offsets(self) -> [usize; PARTS] {
        let mut offsets: [usize; PARTS] =
            std::array::from_fn(|part| self.0[..part].iter().map(|earlier| earlier.len()).sum());
        offsets[PARTS - 1] = offsets[PARTS - 1].next_multiple_of(media::RECORD_ALIGNMENT);
        offsets
    }

    fn write_to(self, bytes: &mut [u8]) {
        for (part, offset) in self.0.into_iter().zip(self.offsets()) {
            bytes[offset..][..part.len()].copy_from_slice(part);
        }
    }

    fn is_in(self, bytes: &[u8]) -> bool {
        let mut parts = self.0.into_iter().zip(self.offsets());
        self.len() == bytes.len() && parts.all(|(part, offset)| bytes[offset..].starts_with(part))
    }
}

/// The last large table that was written.
#[derive(Default)]
pub(crate) struct SharedTable {
    buffer: Option<Arc<Memory>>,
    /// A copy of what that holds, since reading upload memory is slow.
    bytes: Vec<u8>,
}

pub(crate) struct Slot {
    device: DrawDevice,
    /// A [`View`], then a [`shaders::Frame`].
    header: Memory,
    table: Arc<Memory>,
    /// As [`shaders::Push::bounds`]. With one for each slot, a frame can be prepared while the last is
    /// shaded.
    pub(crate) bounds: Memory,
    /// For the hardware rasteriser.
    pub(crate) draw_commands: Option<Memory>,
    /// The draws that those two have room for.
    capacity: usize,
    /// A GPU's kernels read copies of the header and the table, since the host's are far away.
    mirror: Option<Mirror>,
    /// Keeps the memory that its last frame worked in, and that its images were given.
    pub(crate) held: (Scratch, Option<Arc<Memory>>),
    /// Where Vulkan draws.
    pub(crate) recordings: Option<Recordings>,
}

/// One frame's commands, in the order that they run in.
pub(crate) struct Recordings {
    pub(crate) prepare: Recording,
    pub(crate) draw: Recording,
    pub(crate) receive: Recording,
    /// The copy of the post steps' picture to where passes reach it, and those passes.
    pub(crate) after_post: [Recording; 2],
}

struct Mirror {
    header: Memory,
    table: Memory,
    /// The bytes of the slot's table that it lacks.
    stale_bytes: u64,
}

impl Slot {
    /// It has room for `draws`, and for a table like this one unless that is large enough to share.
    pub(crate) fn new(device: &DrawDevice, draws: usize, table: Table, is_hardware: bool) -> Result<Self> {
        let capacity = draws.max(MIN_DRAWS);
        let header_bytes = size_of::<View>() + size_of::<shaders::Frame>();
        let table = table_buffer(device, table.len().min(MAX_UNSHARED_BYTES))?;
        let mirror = || -> Result<_> {
            let on_device = |bytes| Memory::new(device, bytes, Place::Device);
            Ok(Mirror {
                header: on_device(header_bytes as u64)?,
                table: on_device(table.bytes())?,
                stale_bytes: 0,
            })
        };
        let recordings = |device| -> Result<_> {
            Ok(Recordings {
                prepare: Recording::new(device)?,
                draw: Recording::new(device)?,
                receive: Recording::new(device)?,
                after_post: [Recording::new(device)?, Recording::new(device)?],
            })
        };
        Ok(Self {
            device: device.clone(),
            mirror: (device.vulkan().is_none() && !device.is_cpu()).then(mirror).transpose()?,
            header: Memory::new(device, header_bytes as u64, Place::Upload)?,
            table: Arc::new(table),
            bounds: bounds_buffer(device, capacity)?,
            draw_commands: is_hardware.then(|| commands_buffer(device, capacity)).transpose()?,
            capacity,
            held: Default::default(),
            recordings: device.vulkan().map(recordings).transpose()?,
        })
    }

    /// Here and below, the slot's last frame has finished.
    pub(crate) fn reserve(&mut self, draws: usize) -> Result<()> {
        if draws > self.capacity {
            let capacity = draws.next_power_of_two();
            self.forget_commands();
            self.bounds = bounds_buffer(&self.device, capacity)?;
            if let Some(draw_commands) = &mut self.draw_commands {
                *draw_commands = commands_buffer(&self.device, capacity)?;
            }
            self.capacity = capacity;
        }
        Ok(())
    }

    /// Returns the address of each of the table's parts.
    pub(crate) fn write_table(&mut self, table: Table, shared: &mut SharedTable) -> Result<[u64; PARTS]> {
        let mut is_new = true;
        if let Some(buffer) = shared.buffer.as_ref().filter(|_| table.is_in(&shared.bytes)) {
            is_new = !Arc::ptr_eq(&self.table, buffer);
            self.table = buffer.clone();
        } else {
            shared.buffer = None;
            match Arc::get_mut(&mut self.table).filter(|own| own.bytes() >= table_room(table.len())) {
                Some(own) => table.write_to(own.mapped()),
                None => {
                    let mut own = table_buffer(&self.device, table.len())?;
                    table.write_to(own.mapped());
                    self.table = Arc::new(own);
                }
            }
            if table.len() > MAX_UNSHARED_BYTES {
                shared.bytes.resize(table.len(), 0);
                table.write_to(&mut shared.bytes);
                shared.buffer = Some(self.table.clone());
            }
        }
        if let Some(mirror) = self.mirror.as_mut().filter(|_| is_new) {
            if mirror.table.bytes() < self.table.bytes() {
                mirror.table = Memory::new(&self.device, self.table.bytes(), Place::Device)?;
            }
            // A whole number of workgroups' worth, so that the copy's launch seldom changes.
            mirror.stale_bytes = (table.len() as u64).next_multiple_of(1024).min(self.table.bytes());
        }
        Ok(table.offsets().map(|offset| self.read_table().address() + offset as u64))
    }

    /// The table that the passes read.
    fn read_table(&self) -> &Memory {
        self.mirror.as_ref().map_or(&self.table, |mirror| &mirror.table)
    }

    /// The copies that must come before its frame's passes, if there are any.
    pub(crate) fn take_uploads(&mut self) -> Option<[[Region; 2]; 2]> {
        let Mirror { header, table, stale_bytes } = self.mirror.as_mut()?;
        let stale = self.table.whole().part(0, std::mem::take(stale_bytes));
        Some([[self.header.whole(), header.whole()], [stale, table.whole()]])
    }

    pub(crate) fn write_header(&mut self, view: &View, frame: &shaders::Frame) {
        let (for_view, for_frame) = self.header.mapped().split_at_mut(size_of::<View>());
        for_view.copy_from_slice(bytemuck::bytes_of(view));
        for_frame[..size_of_val(frame)].copy_from_slice(bytemuck::bytes_of(frame));
    }

    /// `push` with the addresses of its own buffers.
    pub(crate) fn addresses(&self, push: shaders::Push) -> shaders::Push {
        let header = self.mirror.as_ref().map_or(&self.header, |mirror| &mirror.header).address();
        shaders::Push {
            view: shaders::address(header),
            frame: shaders::address(header + size_of::<View>() as u64),
            draws: shaders::address(self.read_table().address()),
            bounds: shaders::address(self.bounds.address()),
            commands: shaders::address(self.draw_commands.as_ref().map_or(0, Memory::address)),
            ..push
        }
    }

    pub(crate) fn forget_commands(&mut self) {
        if let Some(Recordings { prepare, draw, receive, after_post }) = &mut self.recordings {
            [prepare, draw, receive].into_iter().chain(after_post).for_each(Recording::forget);
        }
    }
}

/// With some bytes to spare, so that even a part that is empty has a readable address.
fn table_room(bytes: usize) -> u64 {
    bytes as u64 + 64
}

fn table_buffer(device: &DrawDevice, bytes: usize) -> Result<Memory> {
    let room = table_room(bytes.max(MIN_DRAWS * size_of::<shaders::Draw>()));
    Ok(Memory::new(device, room.next_power_of_two(), Place::Upload)?)
}

fn bounds_buffer(device: &DrawDevice, draws: usize) -> Result<Memory> {
    let bytes = size_of::<Bounds>() + draws * size_of::<DrawState>();
    Ok(Memory::new(device, bytes as u64, Place::Device)?)
}

fn commands_buffer(device: &DrawDevice, draws: usize) -> Result<Memory> {
    Ok(Memory::new(device, (draws * size_of::<DrawCommand>()) as u64, Place::Device)?)
}
