//! What is written down while a scene runs: its plots, and its timeline.

use std::{collections::VecDeque, path::PathBuf};

use cugraft_interop::Span;

use super::Session;
use crate::{
    Result,
    output::{InputFiles, csv::Csv, trace::Trace},
};

const SPANS_KEPT: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct LogPaths {
    pub(crate) csv: Option<PathBuf>,
    pub(crate) trace: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Logs {
    pub(super) csv: Option<Csv>,
    trace: Option<Trace>,
    /// The latest, while the ring is tracing.
    pub(crate) spans: VecDeque<Span>,
}

impl Session {
    /// The files that no output of this session may replace.
    pub(crate) fn input_files(&self) -> InputFiles {
        self.scene().input_files()
    }

    /// The files get their names from [`Self::end_logs`].
    pub(crate) fn begin_logs(&mut self, paths: &LogPaths) -> Result<()> {
        let inputs = self.input_files();
        self.logs.csv =
            paths.csv.as_ref().map(|path| Csv::create(path, &inputs, &self.blueprint.plots)).transpose()?;
        if let Some(path) = &paths.trace {
            let title = format!("{}: {}", self.scene().name(), self.description());
            self.logs.trace =
                Some(Trace::create(path, &inputs, &title, ["host", self.compute.lane_name(), "Vulkan"])?);
            self.ring.start_tracing();
        }
        Ok(())
    }

    pub(crate) fn end_logs(&mut self) -> Result<()> {
        self.finish()?;
        self.logs.csv.take().map_or(Ok(()), Csv::finish)?;
        self.logs.trace.take().map_or(Ok(()), Trace::finish)
    }

    /// After a failure, gives the logs the frames that had finished before it.
    pub(crate) fn salvage(&mut self) {
        let (frames, slots) = (self.ring.frames(), self.ring.slots() as u64);
        for frame in
            (frames.saturating_sub(slots)..frames).take_while(|frame| self.ring.wait_for(frame + 1).is_ok())
        {
            self.renderer.read_report_of((frame % slots) as usize);
        }
        let _ = self.check_alarms(0);
        let _ = self.collect_plots().and_then(|()| self.collect_spans());
    }

    pub(super) fn collect_spans(&mut self) -> Result<()> {
        let Logs { trace, spans, .. } = &mut self.logs;
        for span in self.ring.take_spans() {
            trace.iter().try_for_each(|trace| trace.add(&span))?;
            if spans.len() == SPANS_KEPT {
                spans.pop_front();
            }
            spans.push_back(span);
        }
        Ok(())
    }
}
