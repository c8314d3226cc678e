//! Allocation for a file's data. Where memory is short it fails, rather than ending the process.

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

/// [`grow`], for text.
pub(crate) fn grow_text(text: &mut String, more: usize) -> Result<()> {
    // SAFETY: only the capacity changes.
    grow(unsafe { text.as_mut_vec() }, more)
}
