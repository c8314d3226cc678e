//! Keeps the bytes that a buffer starts as, for each restart. Large ones go to a temporary file with no name,
//! so that they are not in memory twice, and a restart gives the same bytes whatever has become of the user's
//! file.

use std::{
    fs::File,
    os::{fd::AsRawFd, unix::fs::FileExt},
};

use bytemuck::Pod;

use super::memory;

/// About how many bytes are handled at a time.
pub(super) const CHUNK: usize = 1 << 20;
const MAX_IN_MEMORY: usize = 4 << 20;

pub(super) enum Store {
    Memory(Vec<u8>),
    Disk { file: File, bytes: usize },
}

impl Store {
    /// So many zeros.
    pub(super) fn new(bytes: u64) -> Result<Self, String> {
        memory::check_room(bytes)?;
        Self::on_disk(bytes as usize).map_or_else(|| memory::filled(0, bytes as usize).map(Self::Memory), Ok)
    }

    pub(super) fn of<T: Pod>(values: Vec<T>) -> Result<Self, String> {
        let bytes = bytemuck::cast_slice(&values);
        let mut store = Self::on_disk(bytes.len()).map_or_else(|| Self::new(bytes.len() as u64), Ok)?;
        store.write(0, bytes).map(|()| store)
    }

    /// `None` for a small size, and where the temporary folder has no room.
    fn on_disk(bytes: usize) -> Option<Self> {
        let file = (bytes > MAX_IN_MEMORY).then(tempfile::tempfile)?.ok()?;
        // SAFETY: the file is open.
        let status = unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes.try_into().ok()?) };
        (status == 0).then_some(Self::Disk { file, bytes })
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Memory(all) => all.len(),
            Self::Disk { bytes, .. } => *bytes,
        }
    }

    pub(super) fn write(&mut self, offset: usize, from: &[u8]) -> Result<(), String> {
        match self {
            Self::Memory(all) => all[offset..][..from.len()].copy_from_slice(from),
            Self::Disk { file, .. } => file.write_all_at(from, offset as u64).map_err(failure)?,
        }
        Ok(())
    }

    pub(super) fn read(&self, offset: usize, to: &mut [u8]) -> Result<(), String> {
        match self {
            Self::Memory(all) => to.copy_from_slice(&all[offset..][..to.len()]),
            Self::Disk { file, .. } => file.read_exact_at(to, offset as u64).map_err(failure)?,
        }
        Ok(())
    }

    /// Gives `take` each chunk in turn, with its offset. A chunk has whole items of `item` bytes.
    pub(super) fn for_each_chunk(
        &self,
        item: usize,
        mut take: impl FnMut(usize, &[u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        let step = CHUNK.next_multiple_of(item);
        let mut chunk = memory::filled(0, step.min(self.len()))?;
        for offset in (0..self.len()).step_by(step) {
            chunk.truncate(self.len() - offset);
            self.read(offset, &mut chunk)?;
            take(offset, &chunk)?;
        }
        Ok(())
    }
}

fn failure(cause: std::io::Error) -> String {
    format!("its copy in the temporary folder failed: {cause}")
}

/// A store that cannot be read equals no other.
impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        let mut theirs = Vec::new();
        let compare = |offset, own: &[u8]| {
            theirs.resize(own.len(), 0);
            other.read(offset, &mut theirs)?;
            if own == theirs { Ok(()) } else { Err(String::new()) }
        };
        std::ptr::eq(self, other) || self.len() == other.len() && self.for_each_chunk(1, compare).is_ok()
    }
}
