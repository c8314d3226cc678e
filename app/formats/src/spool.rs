//! Keeps the bytes that a buffer starts as, for each restart. Large ones go to a temporary file with no name,
//! so that they are not in memory twice, and a restart gives the same bytes whatever has become of the user's
//! file.

use std::{
    fmt,
    fs::File,
    os::{fd::AsRawFd, unix::fs::FileExt},
};

use bytemuck::Pod;
use cugraft_error::{Error, ErrorExt, Result};

use crate::memory;

/// About how many bytes are handled at a time.
pub(crate) const CHUNK_BYTES: usize = 1 << 20;
const MAX_IN_MEMORY: usize = 4 << 20;

/// Bytes that are kept for later.
pub struct Spool(Storage);

enum Storage {
    Memory(Vec<u8>),
    Disk { file: File, bytes: usize },
}

impl Spool {
    /// So many zeros.
    pub fn new(bytes: u64) -> Result<Self> {
        memory::check_room(bytes)?;
        Self::on_disk(bytes as usize)
            .map_or_else(|| memory::filled(0, bytes as usize).map(|all| Self(Storage::Memory(all))), Ok)
    }

    /// The bytes of these values, which are then freed.
    pub fn of<T: Pod>(values: Vec<T>) -> Result<Self> {
        let bytes = bytemuck::cast_slice(&values);
        let mut spool = Self::on_disk(bytes.len()).map_or_else(|| Self::new(bytes.len() as u64), Ok)?;
        spool.write(0, bytes).map(|()| spool)
    }

    /// `None` for a small size, and where the temporary folder has no room.
    fn on_disk(bytes: usize) -> Option<Self> {
        let file = (bytes > MAX_IN_MEMORY).then(tempfile::tempfile)?.ok()?;
        // SAFETY: the file is open.
        let status = unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes.try_into().ok()?) };
        (status == 0).then_some(Self(Storage::Disk { file, bytes }))
    }

    /// How many bytes it has.
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Storage::Memory(all) => all.len(),
            Storage::Disk { bytes, .. } => *bytes,
        }
    }

    /// Replaces the bytes from `offset` on.
    pub fn write(&mut self, offset: usize, from: &[u8]) -> Result<()> {
        match &mut self.0 {
            Storage::Memory(all) => all[offset..][..from.len()].copy_from_slice(from),
            Storage::Disk { file, .. } => file.write_all_at(from, offset as u64).map_err(failure)?,
        }
        Ok(())
    }

    pub(crate) fn read(&self, offset: usize, to: &mut [u8]) -> Result<()> {
        match &self.0 {
            Storage::Memory(all) => to.copy_from_slice(&all[offset..][..to.len()]),
            Storage::Disk { file, .. } => file.read_exact_at(to, offset as u64).map_err(failure)?,
        }
        Ok(())
    }

    /// Gives `take` each chunk in turn, with its offset. A chunk has whole items of `item` bytes.
    pub fn for_each_chunk(
        &self,
        item: usize,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let step = CHUNK_BYTES.next_multiple_of(item);
        let mut chunk = memory::filled(0, step.min(self.bytes()))?;
        for offset in (0..self.bytes()).step_by(step) {
            chunk.truncate(self.bytes() - offset);
            self.read(offset, &mut chunk)?;
            take(offset, &chunk)?;
        }
        Ok(())
    }
}

fn failure(cause: std::io::Error) -> Error {
    Error::file("the data's copy in the temporary folder failed").caused_by(cause)
}

impl fmt::Debug for Spool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.bytes())
    }
}

/// A spool that cannot be read equals no other.
impl PartialEq for Spool {
    fn eq(&self, other: &Self) -> bool {
        let mut theirs = Vec::new();
        let compare = |offset, own: &[u8]| {
            theirs.resize(own.len(), 0);
            other.read(offset, &mut theirs)?;
            if own == theirs { Ok(()) } else { Err(Error::file("they differ")) }
        };
        std::ptr::eq(self, other) || self.bytes() == other.bytes() && self.for_each_chunk(1, compare).is_ok()
    }
}
