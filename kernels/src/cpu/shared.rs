//! Finds writes past the dynamic shared memory that a launch asked for.

use std::{slice, sync::LazyLock};

use crate::Error;

/// The storage that each host thread has. It is larger than any block may use.
pub(crate) const STORAGE_BYTES: usize = 232 * 1024;

/// The symbol of the generated function that gives the calling thread's storage.
pub(crate) const LOCATOR: &str = "cugraft_dynamic_shared_memory";
pub(super) type Locator = unsafe extern "C" fn() -> *mut u8;

/// A signalling NaN, so that arithmetic on it changes it, and a read of it shows in the result.
static CANARY: LazyLock<Vec<u8>> = LazyLock::new(|| 0xffa5_a5a5_u32.to_le_bytes().repeat(STORAGE_BYTES / 4));

/// Runs `blocks` on this thread, and fails if they wrote beyond the first `asked` bytes of its storage.
///
/// # Safety
///
/// `locate` must be the [`LOCATOR`] of a library that is loaded.
pub(super) unsafe fn guarding(
    locate: Locator,
    asked: usize,
    blocks: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let canary = &CANARY[asked..];
    // SAFETY: the storage has `STORAGE_BYTES`, and only kernels on this thread use it.
    let rest = unsafe { locate().add(asked) };
    // SAFETY: as above.
    unsafe { rest.copy_from_nonoverlapping(canary.as_ptr(), canary.len()) };
    blocks()?;
    // SAFETY: as above, and the kernels have returned.
    let rest = unsafe { slice::from_raw_parts(rest, canary.len()) };
    if rest == canary {
        return Ok(());
    }
    let last = rest.iter().zip(canary).rposition(|(found, expected)| found != expected).unwrap_or(0);
    Err(Error::Fault(format!(
        "it wrote {} bytes into its dynamic shared memory, and `shared_bytes` is {asked}",
        asked + last + 1
    )))
}
