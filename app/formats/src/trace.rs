//! A run's timeline in the JSON format that Perfetto and Chrome's tracing page open.

use std::{ops::Range, path::Path, time::Instant};

use cugraft_error::Result;
use serde_json::json;

use crate::{
    input_files::InputFiles,
    log::{Framing, Log},
};

/// A trace that is being written.
pub struct Trace {
    log: Log,
    began: Instant,
}

/// One piece of work.
pub struct Event<'a> {
    /// An index into the trace's lanes.
    pub lane: usize,
    /// It must need no escapes in JSON.
    pub name: &'a str,
    /// The number of the launch that it is part of.
    pub launch: u64,
    /// When it ran.
    pub during: Range<Instant>,
}

impl Trace {
    /// Starts a trace whose lanes have these names.
    pub fn create(path: &Path, inputs: &InputFiles, title: &str, lanes: [&str; 3]) -> Result<Self> {
        let naming = |what, thread, name| {
            json!({ "ph": "M", "name": what, "pid": 1, "tid": thread, "args": { "name": name } }).to_string()
        };
        let threads = (1..).zip(lanes).map(|(thread, name)| naming("thread_name", thread, name));
        let names: Vec<_> = threads.chain([naming("process_name", 1, title)]).collect();
        let opening = &format!("{{\"traceEvents\":[\n{}", names.join(",\n"));
        let framing = Framing { opening, entries: "traced frames", ending: "\n]}\n" };
        Ok(Self { log: Log::create(path, inputs, framing)?, began: Instant::now() })
    }

    /// Adds an event.
    pub fn add(&self, Event { lane, name, launch, during }: Event) -> Result<()> {
        let thread = lane + 1;
        let start = (during.start - self.began).as_secs_f64() * 1e6;
        let length = (during.end - during.start).as_secs_f64() * 1e6;
        self.log.add(format_args!(
            ",\n{{\"ph\":\"X\",\"name\":\"{name}\",\"pid\":1,\"tid\":{thread},\
             \"ts\":{start:.3},\"dur\":{length:.3},\"args\":{{\"launch\":{launch}}}}}"
        ))
    }

    /// Ends the file, and gives it its name.
    pub fn finish(self) -> Result<()> {
        self.log.finish()
    }
}
