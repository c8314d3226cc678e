//! A run's timeline in the JSON format that Perfetto and Chrome's tracing page open.

use std::{path::Path, time::Instant};

use cugraft_error::Result;
use cugraft_interop::{Lane, Span};
use serde_json::json;

use super::{InputFiles, log::Log};

pub const LANES: [Lane; 3] = [Lane::Host, Lane::Compute, Lane::Vulkan];

pub struct Trace {
    log: Log,
    began: Instant,
}

impl Trace {
    /// `lanes` has a name for each of [`LANES`].
    pub fn create(path: &Path, inputs: &InputFiles, title: &str, lanes: [&str; 3]) -> Result<Self> {
        let naming = |what, thread, name| {
            json!({ "ph": "M", "name": what, "pid": 1, "tid": thread, "args": { "name": name } }).to_string()
        };
        let threads = (1..).zip(lanes).map(|(thread, name)| naming("thread_name", thread, name));
        let names: Vec<_> = threads.chain([naming("process_name", 1, title)]).collect();
        let opening = format!("{{\"traceEvents\":[\n{}", names.join(",\n"));
        Ok(Self {
            log: Log::create(path, inputs, "traced frames", (&opening, "\n]}\n"))?,
            began: Instant::now(),
        })
    }

    pub fn add(&self, Span { lane, name, frame, during, .. }: &Span) -> Result<()> {
        let thread = 1 + LANES.iter().position(|it| it == lane).unwrap_or(0);
        let [start, length] =
            [during.start - self.began, during.end - during.start].map(|time| time.as_secs_f64() * 1e6);
        self.log.add(format_args!(
            ",\n{{\"ph\":\"X\",\"name\":\"{name}\",\"pid\":1,\"tid\":{thread},\"ts\":{start:.3},\"dur\":{length:.3},\"args\":{{\"launch\":{frame}}}}}"
        ))
    }

    pub fn finish(self) -> Result<()> {
        self.log.finish()
    }
}
