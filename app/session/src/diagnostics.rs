//! Collects what finished frames tell besides pictures: alarms, notes, plots and the timeline.

use cugraft_error::Result;
use cugraft_interop::{Alarm, Ring};

use crate::{alarms::Alarms, logs::Logs, notes::Notes, omissions::Omissions, simulation::Simulation};

#[derive(Default)]
pub struct Diagnostics {
    pub notes: Notes,
    pub logs: Logs,
    pub(crate) alarms: Alarms,
    pub(crate) omissions: Omissions,
}

impl Diagnostics {
    /// Takes in the frames that are known to have finished, and fails if one has raised an error.
    pub(crate) fn collect(
        &mut self,
        ring: &mut Ring,
        simulation: Option<&mut Simulation>,
        fps: f64,
    ) -> Result<()> {
        if let Some(simulation) = simulation {
            let alarms = self.check_alarms(ring, simulation, u64::MAX);
            self.collect_plots(simulation, fps).and(alarms)?;
        }
        self.logs.collect_spans(ring)
    }

    /// After a failure, gives the logs the frames that had finished before it.
    pub(crate) fn salvage(&mut self, ring: &mut Ring, simulation: Option<&mut Simulation>, fps: f64) {
        let Some(simulation) = simulation else { return };
        let slots = ring.slots() as u64;
        for frame in ring.frames().saturating_sub(slots)..ring.frames() {
            if ring.wait_for(frame + 1).is_err() {
                break;
            }
            simulation.reports.read_slot((frame % slots) as usize);
        }
        let _ = self.check_alarms(ring, simulation, 0);
        let _ = self.collect_plots(simulation, fps).and_then(|()| self.logs.collect_spans(ring));
    }

    /// Takes in the ring's alarms, and fails if one of its first `ring_frames` frames has raised an error.
    pub(crate) fn check_alarms(
        &mut self,
        ring: &mut Ring,
        simulation: &mut Simulation,
        ring_frames: u64,
    ) -> Result<()> {
        let mut raised = ring.take_alarms();
        if !raised.is_empty() && !simulation.blueprint.growing.is_empty() {
            // A frame that has outgrown its buffers runs again, and its alarms mean nothing.
            let is_known =
                |alarm: &Alarm| matches!(alarm, Alarm::Note(text) if self.notes.has_mentioned(text));
            if !raised.iter().all(|(_, alarm)| is_known(alarm)) {
                ring.finish()?;
                simulation.reports.read_all();
                raised.extend(ring.take_alarms());
            }
            if simulation.is_outgrown() {
                raised.clear();
            }
        }
        for (ring_frame, alarm) in raised {
            self.alarms.raise(ring_frame, alarm, &mut self.notes);
        }
        self.alarms.check(ring_frames)
    }

    /// A frame that may have been cut short or wrong gives no row.
    fn collect_plots(&mut self, simulation: &mut Simulation, fps: f64) -> Result<()> {
        let is_whole = !simulation.is_outgrown();
        let Simulation { reports, plots, blueprint, .. } = simulation;
        for row in reports.rows.drain(..) {
            if is_whole && plots.is_new(row.frame) && self.alarms.is_sound(row.frame) {
                if let Some(csv) = &mut self.logs.csv {
                    csv.add(row.frame, row.frame as f64 / fps, &blueprint.plots, &row.values)?;
                }
                plots.push(row);
            }
        }
        Ok(())
    }

    /// Adds the notes of a plan or a launch mode that is new.
    pub(crate) fn note_plan(&mut self, ring: &Ring, simulation: Option<&Simulation>) {
        for note in simulation.iter().flat_map(|simulation| &simulation.blueprint.notes) {
            self.notes.add_once(note, || note.clone());
        }
        if let Some(missing) = ring.fallback() {
            let note = format!("kernels are launched one by one, in the `stream` mode, because {missing}");
            let remedy = missing.help().map_or(String::new(), |help| format!("; {help}"));
            self.notes.add_once(&note, || format!("{note}{remedy}"));
        }
    }
}
