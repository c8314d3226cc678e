//! The files that are written while a scene runs: its plots as CSV, and its timeline.

use std::{collections::VecDeque, path::PathBuf};

use cugraft_error::Result;
use cugraft_formats::{
    csv::Csv,
    trace::{Event, Trace},
};
use cugraft_interop::{Lane, Ring, Span};

/// The lanes of a timeline, in the order that they are shown.
pub const LANES: [Lane; 3] = [Lane::Host, Lane::Compute, Lane::Vulkan];

const SPANS_KEPT: usize = 256;

#[derive(Clone, Default)]
pub struct LogPaths {
    pub csv: Option<PathBuf>,
    pub trace: Option<PathBuf>,
}

#[derive(Default)]
pub struct Logs {
    pub(crate) csv: Option<Csv>,
    pub(crate) trace: Option<Trace>,
    /// The timeline's latest spans, while the ring is tracing.
    pub spans: VecDeque<Span>,
}

impl Logs {
    pub(crate) fn collect_spans(&mut self, ring: &mut Ring) -> Result<()> {
        for span in ring.take_spans() {
            if let Some(trace) = &self.trace {
                let lane = LANES.iter().position(|&lane| lane == span.lane).unwrap_or(0);
                trace.add(Event {
                    lane,
                    name: span.name,
                    launch: span.frame,
                    during: span.during.clone(),
                })?;
            }
            if self.spans.len() == SPANS_KEPT {
                self.spans.pop_front();
            }
            self.spans.push_back(span);
        }
        Ok(())
    }

    /// Closes the files, and gives them their names.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.csv.take().map_or(Ok(()), Csv::finish)?;
        self.trace.take().map_or(Ok(()), Trace::finish)
    }
}
