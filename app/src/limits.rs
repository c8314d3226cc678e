//! Limits on what a scene may ask for, and the memory that there is. `docs/scenes.md` lists them all.

use std::fs;

pub(crate) const SCENE_BYTES: u64 = 4 << 20;
pub(crate) const SOURCE_BYTES: u64 = 64 << 20;
pub(crate) const DATA_BYTES: u64 = 16 << 30;
/// In one of a scene's tables, such as `[buffers]`.
pub(crate) const ENTRIES: usize = 4096;
pub(crate) const DRAWS: usize = 256;
pub(crate) const BUFFER_BYTES: u64 = 1 << 40;
pub(crate) const PICTURE_SIDE: u32 = 16384;

/// The host's memory and swap, or what a container allows if that is less.
pub(crate) fn host_memory() -> u64 {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let all = read("/proc/meminfo");
    let field = |name| {
        all.lines().find_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
    };
    let installed = field("MemTotal:").map(|memory| (memory + field("SwapTotal:").unwrap_or(0)) << 10);
    let allowed = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    allowed
        .into_iter()
        .filter_map(|path| read(path).trim().parse().ok())
        .chain(installed)
        .min()
        .unwrap_or(u64::MAX)
}

/// Such as `4 MiB` or `1.5 GiB`.
pub(crate) fn in_words(bytes: u64) -> String {
    let power = bytes.max(1).ilog2() / 10;
    let number = format!("{:.1}", bytes as f64 / (1u64 << (10 * power)) as f64);
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
    format!("{} {unit}", number.trim_end_matches(".0"))
}
