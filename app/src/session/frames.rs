//! Runs frames.
//!
//! Post steps open the next frame's graph, so a stream of frames shows each picture one frame late.
//! Where this frame's own picture is wanted, they are launched by themselves.

use std::{
    f64::consts::TAU,
    time::{Duration, Instant},
};

use ash::vk;
use cugraft_interop::{Frame, Parts};
use cugraft_shaders::View;

use super::{
    Session, Stopwatch, capture::Captures, check_validation, device_capture::DeviceCaptures,
    read_back::Reader,
};
use crate::{
    Result,
    blueprint::Blueprint,
    options::Turntable,
    render::{Submitted, legend::Legend, target::Target},
    scene::expression::{Inputs, ViewInputs},
};

/// How often the host waits for kernels that call `printf` on a GPU, since only a wait prints their text.
const PRINTING: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    /// The next frame, undrawn.
    Step,
    Draw,
    /// The post steps of the frame drawn last.
    Post,
}

/// The frame drawn last.
#[derive(Default)]
pub(super) struct Drawn {
    frame: u64,
    params: Vec<f64>,
    inputs: ViewInputs,
    view: View,
    /// Whether its picture is waiting for the post steps.
    is_waiting: bool,
    /// Whether they have made any picture.
    has_result: bool,
}

impl Drawn {
    /// The pictures on their way are gone, because the plan has changed.
    pub(super) fn forget_pictures(&mut self) {
        (self.is_waiting, self.has_result) = (false, false);
    }
}

/// A frame whose kernels are launched, and what is needed to finish it.
pub(crate) struct Launched<'a> {
    pub(crate) frame: Frame<'a>,
    /// The renderer's, to submit before any others.
    pub(crate) commands: Vec<vk::CommandBuffer>,
    pub(crate) target: &'a Target,
    pub(super) reader: &'a mut Reader,
    pub(super) captures: &'a mut Captures,
    pub(super) device_captures: &'a DeviceCaptures,
    pub(super) blueprint: &'a Blueprint,
}

impl Launched<'_> {
    pub(super) fn submit(self) -> Result<()> {
        // SAFETY: the renderer's commands and all that they use outlive the ring.
        Ok(unsafe { self.frame.submit(&self.commands, None) }?)
    }
}

impl Session {
    /// Runs the next frame without drawing it. It does not wait for the frame to finish.
    pub fn step(&mut self) -> Result<()> {
        self.measured(|session| session.run(Job::Step, |launched| launched.submit()))?;
        self.grow_if_outgrown()
    }

    /// Runs and draws the next frame, and leaves the picture on the device: a window's frame less
    /// the window. It does not wait for the frame to finish, so if the frame is too much work to draw, a
    /// later call or [`finish`](Self::finish) fails.
    pub fn draw(&mut self) -> Result<()> {
        self.measured(|session| session.run(Job::Draw, |launched| launched.submit()))?;
        if self.renderer.refusals.has_any() && !self.recipe.is_live {
            return self.finish();
        }
        self.grow_if_outgrown()
    }

    /// Within `act`, the next frame is the last one again: no step runs, but the view and the materials are today's.
    /// Where the buffers have nothing to draw, a frame runs as usual.
    pub(crate) fn holding<T>(&mut self, act: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.finish()?;
        self.is_held = self.has_geometry;
        self.drawn.forget_pictures();
        let result = act(self);
        self.is_held = false;
        result
    }

    /// The number of the frame that is run or drawn next.
    pub(super) fn coming(&self) -> u64 {
        self.frame - u64::from(self.is_held)
    }

    /// Runs and draws the next frame, and has `submit` finish it with a picture in the target. That is this
    /// frame's if `is_exact` is set or the scene has no post steps.
    pub(crate) fn show(&mut self, is_exact: bool, submit: impl FnOnce(Launched) -> Result<()>) -> Result<()> {
        self.measured(|session| {
            let has_earlier = session.drawn.is_waiting || session.drawn.has_result;
            if !session.blueprint.has_post() || has_earlier && !is_exact {
                return session.run(Job::Draw, submit);
            }
            session.run(Job::Draw, |launched| launched.submit())?;
            session.run(Job::Post, submit)
        })
    }

    pub(super) fn measured(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let stopwatch = Stopwatch::start(&self.ring);
        run(self)?;
        self.stats = stopwatch.stop(&self.ring, self.stats);
        check_validation(self.device.instance().validation_log())
    }

    /// The legends of the next frame.
    pub(crate) fn legends(&mut self) -> Result<Vec<Legend>> {
        let view = self.view()?;
        Legend::all(
            &self.blueprint,
            &Inputs {
                params: &self.params,
                frame: self.coming(),
                fps: self.fps,
                view: self.view_inputs(&view),
            },
        )
    }

    /// The camera of the next frame.
    pub(super) fn view(&mut self) -> Result<View> {
        if let Some(Turntable { start, frames }) = self.turntable {
            self.renderer.orbit.set_yaw((TAU * (self.frame as f64 - start as f64) / frames as f64) as f32);
        }
        let inputs = Inputs { params: &self.params, frame: self.coming(), fps: self.fps, ..Inputs::NONE };
        self.renderer.view(&self.blueprint, &inputs, self.turntable.is_some())
    }

    pub(super) fn view_inputs(&self, view: &View) -> ViewInputs {
        self.mouse.inputs(view, &self.blueprint)
    }

    /// Launches one graph, and has `submit` do the Vulkan side.
    pub(super) fn run(&mut self, job: Job, submit: impl FnOnce(Launched) -> Result<()>) -> Result<()> {
        let (view, fps) = (if job == Job::Post { self.drawn.view } else { self.view()? }, self.fps);
        let next = Inputs { params: &self.params, frame: self.coming(), fps, view: self.view_inputs(&view) };
        let drawn =
            Inputs { params: &self.drawn.params, frame: self.drawn.frame, fps, view: self.drawn.inputs };
        let (parts, inputs, drawn) = match job {
            Job::Post => (Parts::Post, drawn, drawn),
            _ if self.drawn.is_waiting => (Parts::Both, next, drawn),
            _ => (Parts::Steps, next, next),
        };
        match self.is_held {
            true => self.blueprint.parameters_to_redraw(&drawn, &mut self.parameter_block)?,
            false => self.blueprint.parameters(&inputs, &drawn, &mut self.parameter_block)?,
        }
        let runs_steps = job != Job::Post && !self.is_held;
        self.alarms.note_launch(self.ring.frames(), inputs.frame);
        let frame = match runs_steps || job == Job::Post {
            true => self.ring.launch_parts(parts, &self.parameter_block)?,
            false => self.ring.launch_again(&self.parameter_block)?,
        };
        (self.frame, self.has_geometry) =
            (self.frame + u64::from(runs_steps), self.has_geometry || runs_steps);
        let submitted = Submitted { prepare: job != Job::Post, draw: job == Job::Draw };
        let recorded = self.renderer.commands(&frame, &self.blueprint, &inputs, &view, submitted)?;
        let seen = inputs.view;
        self.drawn.has_result |= std::mem::take(&mut self.drawn.is_waiting);
        let wanted = [
            (recorded.prepare, submitted.prepare),
            (recorded.draw, submitted.draw),
            (recorded.receive, job != Job::Step && self.drawn.has_result),
        ];
        let commands =
            wanted.into_iter().filter_map(|(commands, is_wanted)| is_wanted.then_some(commands)).collect();
        let (target, reader) = (self.renderer.target(), &mut self.reader);
        submit(Launched {
            frame,
            commands,
            target,
            reader,
            captures: &mut self.captures,
            device_captures: &self.device_captures,
            blueprint: &self.blueprint,
        })?;
        if self.renderer.is_batch_full() {
            self.ring.flush()?;
        }
        self.stats = self.device_times.update(&self.ring, job == Job::Draw);
        let alarms = self.check_alarms(u64::MAX);
        self.collect_plots().and(alarms)?;
        self.collect_spans()?;
        if self.blueprint.program.holds_back_output() && self.printed.elapsed() >= PRINTING {
            self.ring.finish()?;
            self.printed = Instant::now();
        }
        if runs_steps && !self.blueprint.growing.is_empty() {
            self.recipe.note(
                self.frame - 1,
                (&self.params, self.mouse),
                job == Job::Draw && self.blueprint.has_post(),
            );
        }
        if job != Job::Post {
            self.mouse.before = self.mouse.now;
        }
        if job == Job::Draw {
            let drawn = &mut self.drawn;
            drawn.params.clone_from(&self.params);
            (drawn.frame, drawn.inputs, drawn.view) = (self.frame - 1, seen, view);
            drawn.is_waiting = self.blueprint.has_post();
        }
        Ok(())
    }
}
