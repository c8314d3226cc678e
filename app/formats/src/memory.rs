//! Allocation for a file's data. Where memory is short it fails, rather than ending the process.

use std::{collections::HashMap, hash::Hash};

use cugraft_error::{Error, ErrorExt, Result};

use crate::limits::{free_host_memory, in_words};

/// Smaller requests go straight to the allocator, since asking the system takes about a millisecond.
const CHECKED_BYTES: u64 = 4 << 20;
/// What a large request must leave over, for the program's small allocations, which cannot fail.
const HEADROOM: usize = 32 << 20;

/// Fails unless the host could hold so many more bytes, within its container's and its address space's
/// limits.
pub(crate) fn check_room(bytes: u64) -> Result<()> {
    if bytes < CHECKED_BYTES {
        return Ok(());
    }
    let wanted = bytes.saturating_add(HEADROOM as u64);
    let free = free_host_memory();
    if wanted > free {
        let [bytes, free] = [bytes, free].map(in_words);
        return Err(Error::out_of_memory(format!(
            "it does not fit in memory: it needs {bytes} more, and {free} is free"
        )));
    }
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(usize::try_from(wanted).unwrap_or(usize::MAX));
    // The optimiser would otherwise remove the allocation, and its failure with it.
    std::hint::black_box(&trial);
    outcome.map_err(|_| refusal(bytes))
}

fn refusal(bytes: u64) -> Error {
    let bytes = in_words(bytes);
    Error::out_of_memory(format!(
        "it does not fit in memory: it needs {bytes} more, which the process's limits forbid"
    ))
}

/// Makes room for exactly `more` further items.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let lacking = more.saturating_sub(items.capacity() - items.len());
    let bytes = (lacking as u64).saturating_mul(size_of::<T>() as u64);
    check_room(bytes)?;
    items.try_reserve_exact(more).map_err(|_| refusal(bytes))
}

/// Makes room for `more` further items, and for a quarter as many again if the vector must grow.
#[inline]
pub(crate) fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    reserve(items, more.max(items.len() / 4).max(64))
}

/// Adds an item.
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    grow(items, 1).map(|()| items.push(item))
}

/// So many copies of an item.
pub fn filled<T: Clone>(item: T, count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, count)?;
    items.resize(count, item);
    Ok(items)
}

/// A vector of items, of which there are at most `count`.
pub(crate) fn collect<T>(count: usize, items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, count)?;
    all.extend(items);
    Ok(all)
}

/// Adds an entry.
pub(crate) fn insert<K: Eq + Hash, V>(map: &mut HashMap<K, V>, key: K, value: V) -> Result<()> {
    if map.len() == map.capacity() {
        let bytes = 3 * (map.len() * size_of::<(K, V)>()) as u64;
        check_room(bytes)?;
        map.try_reserve(1).map_err(|_| refusal(bytes))?;
    }
    map.insert(key, value);
    Ok(())
}

/// Makes room in several vectors that are yet to be filled. The system does not count such memory as used.
#[derive(Default)]
pub(crate) struct Reservation {
    bytes: u64,
}

impl Reservation {
    /// As [`reserve`], if there is room for the earlier vectors too.
    pub(crate) fn add<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add((more as u64).saturating_mul(size_of::<T>() as u64));
        check_room(self.bytes)?;
        reserve(items, more)
    }
}

/// Follows many allocations that are each too small to be checked.
#[derive(Default)]
pub(crate) struct Growth {
    unchecked_bytes: u64,
}

impl Growth {
    /// Counts bytes that have been allocated. Now and then it fails unless there is room to go on.
    pub(crate) fn add(&mut self, bytes: usize) -> Result<()> {
        self.unchecked_bytes += bytes as u64;
        if self.unchecked_bytes < CHECKED_BYTES {
            return Ok(());
        }
        self.unchecked_bytes = 0;
        check_room(CHECKED_BYTES)
    }
}

/// [`grow`], for text.
pub(crate) fn grow_text(text: &mut String, more: usize) -> Result<()> {
    // SAFETY: only the capacity changes.
    grow(unsafe { text.as_mut_vec() }, more)
}
