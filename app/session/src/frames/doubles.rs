//! The frame loop's part in narrowing a scene's doubles.

use cugraft_error::Result;
use cugraft_world::World;

use super::{frame_loop::FrameLoop, kind::Advance};
use crate::{
    doubles::{Placed, SceneDoubles, Workspace},
    simulation::Simulation,
};

impl FrameLoop {
    /// `None` with no scene.
    pub(crate) fn doubles_parts(&mut self) -> Option<(&mut SceneDoubles, Workspace<'_>, &mut World)> {
        let workspace = Workspace {
            context: &self.context,
            ring: &mut self.ring,
            store: &mut self.objects.store,
            narrower: &mut self.objects.narrower,
            blueprint: &self.simulation.as_ref()?.blueprint,
        };
        Some((&mut self.doubles, workspace, &mut self.world))
    }

    /// For a scene whose buffers start again from their files.
    pub(crate) fn restart_doubles(&mut self) {
        if let Some(simulation) = &self.simulation {
            self.doubles.restart(&simulation.blueprint, &mut self.objects.store);
        }
    }

    /// Whether a frame's doubles may have moved away from the offsets that were chosen before it ran.
    pub(crate) fn guesses_offsets(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| self.doubles.is_guessing(&simulation.blueprint))
    }

    /// Waits to see where the last frame's doubles lie. It says whether that frame must be drawn again.
    pub(crate) fn narrow_last_frame_again(&mut self) -> Result<bool> {
        let Some(simulation) = self.simulation.as_ref().filter(|_| self.guesses_offsets()) else {
            return Ok(false);
        };
        self.doubles.doubt_samples(&simulation.blueprint);
        Ok(self.place_doubles(Advance::Hold)?.is_changed)
    }

    pub(super) fn place_doubles(&mut self, advance: Advance) -> Result<Placed> {
        let Some(Simulation { blueprint, reports, .. }) =
            self.simulation.as_mut().filter(|_| self.doubles.is_active())
        else {
            return Ok(Placed::default());
        };
        reports.read_latest_samples(self.ring.finished_frames());
        self.doubles.take_reports(blueprint, reports.samples.0, &reports.samples.1);
        // The camera and the ranges help to choose the offsets.
        self.update_world(advance)?;
        let (doubles, mut workspace, world) = self.doubles_parts().expect("it has a scene");
        let placed = doubles.place(&mut workspace, world, advance == Advance::Step)?;
        if placed.needs_new_fit {
            self.renderer.fit_afresh();
        }
        Ok(placed)
    }
}
