//! Limits on what a scene may ask for, and the memory that there is. `docs/scenes.md` lists them all.

use indicatif::HumanBytes;
use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

/// The largest scene file.
pub const SCENE_BYTES: u64 = 4 << 20;
/// The largest source or header.
pub const SOURCE_BYTES: u64 = 64 << 20;
/// The largest mesh or array file.
pub const DATA_BYTES: u64 = 16 << 30;
/// The most entries in one of a scene's tables, such as `[buffers]`.
pub const ENTRIES: usize = 4096;
/// The largest buffer.
pub const BUFFER_BYTES: u64 = 1 << 40;
/// The most pixels along a side of a picture.
pub const PICTURE_SIDE: u32 = 16384;

/// The host's memory and swap, or what a container allows if that is less.
pub fn host_memory() -> u64 {
    match memory_figures() {
        Some((_, Some(container))) => container.total_memory,
        Some((system, None)) => system.total_memory() + system.total_swap(),
        None => u64::MAX,
    }
}

/// How much of [`host_memory`] is not in use. Cached files count as free, since the system gives those up.
pub fn free_host_memory() -> u64 {
    let Some((system, container)) = memory_figures() else { return u64::MAX };
    let allowed = container.map_or(u64::MAX, |it| it.total_memory.saturating_sub(it.rss));
    allowed.min(system.available_memory() + system.free_swap())
}

/// The system's figures, and those of this process's control group if that has a limit.
fn memory_figures() -> Option<(System, Option<CGroupLimits>)> {
    let mut system = System::new().ok()?;
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_memory();
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let container = system.process(own).and_then(|it| it.cgroup_limits()).or_else(|| system.cgroup_limits());
    let container = container.filter(|it| it.total_memory < system.total_memory());
    (system.total_memory() > 0).then_some((system, container))
}

/// Such as `4.00 MiB`.
pub fn in_words(bytes: u64) -> String {
    HumanBytes(bytes).to_string()
}
