//! What `bench` prints. The table is made from the JSON, so the two cannot differ.

use std::time::Duration;

use cugraft_interop::{Calls, LaunchMode};
use cugraft_scene::Scene;
use cugraft_session::{FrameStats, SessionInternals};
use serde_json::{Value, json};

use super::run::Run;
use crate::cli::arguments::Bench;

/// The fewest frames in a stretch.
const STRETCH: usize = 8;

pub(super) fn json(scene: &Scene, arguments: &Bench, runs: &[Run]) -> Value {
    let first = &runs[0].session;
    let adapter = first.frames().device().vulkan().map(|device| device.adapter());
    json!({
        "scene": scene.name(),
        "resolution": arguments.resolution,
        "raster": first.raster().name(),
        "read_back": arguments.read_back,
        "hardware": {
            "backend": first.backend().name(),
            "compute": first.frames().compute().describe(),
            "vulkan": adapter.map(|it| &it.name),
            "driver": adapter.map(|it| &it.driver),
            "processor": processor(),
            "cores": std::thread::available_parallelism().map_or(1, usize::from),
        },
        "modes": Vec::from_iter(runs.iter().map(mode)),
        "graph": graph_cost(runs),
    })
}

/// What the graphs took to make, and when that has paid off.
fn graph_cost(runs: &[Run]) -> Option<Value> {
    // A mode's first run has its longest batch.
    let first_in = |mode| runs.iter().find(|run| run.ring().mode() == mode);
    let cost = first_in(LaunchMode::Graph)?.ring().graph_cost()?;
    let time_in = |mode| Some(Duration::from_secs_f64(frame_time(first_in(mode)?)? / 1e6));
    let times = time_in(LaunchMode::Stream).zip(time_in(LaunchMode::Graph));
    Some(json!({
        "graphs": cost.graphs,
        "build_us": microseconds(cost.build),
        "instantiate_us": microseconds(cost.instantiate),
        "break_even_frames": times.and_then(|(stream, graph)| cost.break_even(stream, graph)),
    }))
}

fn mode(run: &Run) -> Value {
    let Run { session, intervals, stats, .. } = run;
    let median =
        |time: fn(&FrameStats) -> Option<Duration>| percentile(stats.iter().filter_map(time).collect(), 50);
    let mean = |count: fn(&Calls) -> u64| {
        stats.iter().map(|frame| count(&frame.calls)).sum::<u64>() as f64 / stats.len() as f64
    };
    json!({
        "launch": run.ring().mode().name(),
        "batch": run.ring().batch(),
        "frames": stats.len(),
        "frame_us": frame_time(run),
        "frame_p99_us": percentile(intervals.clone(), 99),
        "host_us": host_time(run),
        "compute_us": median(|frame| frame.compute),
        "vulkan_us": median(|frame| frame.vulkan),
        "graph_launches": mean(|calls| calls.graph_launches),
        "kernel_launches": mean(|calls| calls.kernel_launches),
        "allocations": mean(|calls| calls.allocations),
        "read_backs": mean(|calls| calls.read_backs),
        "memory_bytes": session.frames().bytes(),
    })
}

/// The median of the means of stretches of `length`. A median of single frames would flatter: frames can end
/// in pairs, and only the last of a batch pays for its submission.
fn median_of_means(times: &[Duration], length: usize) -> Option<f64> {
    let mean = |stretch: &[Duration]| stretch.iter().sum::<Duration>() / stretch.len() as u32;
    percentile(times.chunks(length).map(mean).collect(), 50)
}

fn frame_time(run: &Run) -> Option<f64> {
    median_of_means(&run.intervals, STRETCH.div_ceil(run.ring().batch()))
}

fn host_time(run: &Run) -> Option<f64> {
    let times = Vec::from_iter(run.stats.iter().map(|frame| frame.host));
    median_of_means(&times, STRETCH.next_multiple_of(run.ring().batch()))
}

/// In microseconds.
fn percentile(times: Vec<Duration>, percent: usize) -> Option<f64> {
    cugraft_session::percentile(times, percent).map(microseconds)
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn processor() -> Option<String> {
    let all = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    Some(all.lines().find_map(|line| line.strip_prefix("model name"))?.split_once(':')?.1.trim().into())
}

/// Each column's heading and field, and what its numbers are multiplied by.
const COLUMNS: [(&str, &str, f64); 11] = [
    ("batch", "batch", 1.0),
    ("frame", "frame_us", 1.0),
    ("99%", "frame_p99_us", 1.0),
    ("host", "host_us", 1.0),
    ("CUDA", "compute_us", 1.0),
    ("Vulkan", "vulkan_us", 1.0),
    ("graphs", "graph_launches", 1.0),
    ("kernels", "kernel_launches", 1.0),
    ("allocs", "allocations", 1.0),
    ("reads", "read_backs", 1.0),
    ("MB", "memory_bytes", 1e-6),
];

pub(super) fn table(report: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("unknown").to_owned();
    let hardware = &report["hardware"];
    let [width, height] = [0, 1].map(|side| &report["resolution"][side]);
    let headings = COLUMNS
        .map(|(heading, ..)| if heading == "CUDA" && hardware["backend"] == "cpu" { "CPU" } else { heading });
    let row = |name: &str, cells: [String; 11]| {
        format!("{name:<9}{}", cells.map(|cell| format!(" {cell:>7}")).concat())
    };
    let mut lines = vec![
        format!("{}, {width}×{height}, {} rasteriser", text(&report["scene"]), text(&report["raster"])),
        ["compute", "vulkan", "driver", "processor"]
            .iter()
            .filter_map(|&key| hardware[key].as_str())
            .collect::<Vec<_>>()
            .join("; "),
        "Times are medians in µs, but for the 99th percentile of frames. Calls are for each frame.\n".into(),
        row("launch", headings.map(String::from)),
    ];
    for mode in report["modes"].as_array().into_iter().flatten() {
        let cells = COLUMNS.map(|(_, key, scale)| {
            mode[key].as_f64().map_or("-".into(), |value| format!("{:.0}", value * scale))
        });
        lines.push(row(&text(&mode["launch"]), cells));
    }
    let graph = &report["graph"];
    if let [Some(build), Some(instantiate)] = ["build_us", "instantiate_us"].map(|key| graph[key].as_f64()) {
        lines.push(format!(
            "\nThe ring's {} graphs took {build:.0} µs to build and {instantiate:.0} µs to instantiate.",
            graph["graphs"]
        ));
        lines.extend(
            graph["break_even_frames"]
                .as_u64()
                .map(|frames| format!("Against `stream`, that is paid back in {frames} frames.")),
        );
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn frames_that_end_in_pairs_get_their_mean_time() {
        let intervals = [100, 500].map(std::time::Duration::from_micros).repeat(20);
        assert_eq!(super::median_of_means(&intervals, super::STRETCH), Some(300.0));
    }

    #[test]
    fn percentiles_go_by_rank() {
        let of = |count: u64, percent| {
            super::percentile((1..=count).rev().map(std::time::Duration::from_micros).collect(), percent)
        };
        assert_eq!([of(0, 50), of(1, 99), of(5, 50), of(200, 99)], [None, Some(1.0), Some(3.0), Some(198.0)]);
    }
}
