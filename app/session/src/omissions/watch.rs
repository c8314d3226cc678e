//! Chooses what each frame checks, and makes notes of what it finds. A check runs only until it has its
//! answer, so a run that has settled pays for none.

use std::collections::{HashSet, VecDeque};

use cugraft_interop::Ring;
use cugraft_render::findings::{Checks, Findings, FrameFindings};
use cugraft_shaders::{HAS_SHAPES, HAS_WRITTEN_SHAPES, IS_SEEN};
use cugraft_world::World;

use super::{
    cause::Cause,
    counts::{self, Counts},
    suspicions::{PATIENCE, Subject, Suspicions},
    wording,
};
use crate::{derived::BlankField, notes::Notes, simulation::Simulation};

/// A check that has had no answer for long, as with colours that stay black, runs once in this many frames.
const RETRY_INTERVAL: u64 = 64;

/// When one of the [`Checks`] is due.
#[derive(Default)]
struct Question {
    /// The ring's first frame whose findings can answer it.
    asked: u64,
    /// The frames that have been drawn since then.
    drawn: u64,
    is_answered: bool,
}

impl Question {
    fn from(asked: u64) -> Self {
        Self { asked, ..Self::default() }
    }

    /// Counts a drawn frame, and returns whether that should check.
    fn is_due(&mut self) -> bool {
        self.drawn += 1;
        !self.is_answered && (self.drawn <= PATIENCE || self.drawn.is_multiple_of(RETRY_INTERVAL))
    }

    fn answer(&mut self, found: &FrameFindings, is_answered: bool) {
        self.is_answered |= is_answered && found.launched() >= self.asked;
    }
}

/// A picture that has nothing to do with the frames before it, and whose findings have not arrived.
struct Standalone {
    /// Its frame is the first that the ring draws from this one on.
    launched: u64,
    counts: Counts,
}

#[derive(Default)]
pub(crate) struct Omissions {
    /// Whether the next drawn frame is a [`Standalone`].
    pub(crate) is_standalone: bool,
    counts: Counts,
    suspicions: Suspicions,
    view: Question,
    colours: Question,
    /// Oldest first.
    standalone: VecDeque<Standalone>,
    /// The scene's meshes that have had a triangle.
    filled_meshes: HashSet<String>,
}

/// What the program has changed. `next` is the ring's next frame.
impl Omissions {
    pub(crate) fn object_inserted(&mut self, name: &str, next: u64) {
        self.counts.forget(name);
        self.suspicions.clear(|subject| matches!(subject, Subject::Field(own) if own == name));
        self.camera_changed(next);
        self.colours_changed(next);
    }

    pub(crate) fn camera_changed(&mut self, next: u64) {
        self.view = Question::from(next);
        self.counts.is_camera_noted = false;
    }

    pub(crate) fn colours_changed(&mut self, next: u64) {
        self.colours = Question::from(next);
    }

    /// Everything may be noted again.
    pub(crate) fn scene_changed(&mut self) {
        let with_gaps = std::mem::take(&mut self.counts.with_gaps);
        *self = Self::default();
        self.counts.with_gaps = with_gaps;
    }

    pub(crate) fn expect_gaps(&mut self, name: &str, has_gaps: bool) {
        if has_gaps {
            self.counts.with_gaps.insert(name.into());
        } else {
            self.counts.with_gaps.remove(name);
        }
    }

    /// Whether the next frame would get no note for this object's positions that are not finite.
    pub(crate) fn needs_no_count_of_gaps(&self, name: &str) -> bool {
        self.counts.with_gaps.contains(name)
            || !self.is_standalone && self.counts.is_noted(Cause::NonFinite, name)
    }

    /// Takes in an isosurface that has just been extracted for the next frame.
    pub(crate) fn surface_found(
        &mut self,
        name: &str,
        blank: Option<BlankField>,
        frame: FrameNumbers,
        notes: &mut Notes,
    ) {
        let note = |blank| wording::about(name, None, &wording::blank_field(blank));
        match blank {
            Some(blank) if self.is_standalone => notes.add_for_frame(frame.in_scene, note(blank)),
            // A field of zeros is waiting to be written.
            Some(blank) if blank.range != Some([0.0; 2]) => {
                self.suspicions.raise(Subject::Field(name.into()), frame.in_ring, || note(blank));
            }
            _ => self.suspicions.clear(|subject| matches!(subject, Subject::Field(own) if own == name)),
        }
    }
}

/// One frame's two numbers.
#[derive(Clone, Copy)]
pub(crate) struct FrameNumbers {
    pub(crate) in_ring: u64,
    pub(crate) in_scene: u64,
}

/// The parts of a session that its findings are about.
pub(crate) struct Run<'a> {
    pub(crate) ring: &'a Ring,
    pub(crate) findings: &'a mut Findings,
    pub(crate) world: &'a World,
    /// `None` without a scene, and until its buffers have a frame's results.
    pub(crate) simulation: Option<&'a mut Simulation>,
    pub(crate) notes: &'a mut Notes,
}

/// What frames look for, and what they have found.
impl Omissions {
    /// What the ring's frame `next`, which is drawn, should check. `judges_view` is false where the view is
    /// fitted and not clipped, or the user has moved it.
    pub(crate) fn choose_checks(&mut self, next: u64, judges_view: bool) -> Checks {
        if self.is_standalone {
            let mut counts = Counts::default();
            counts.with_gaps.clone_from(&self.counts.with_gaps);
            self.standalone.push_back(Standalone { launched: next, counts });
            return Checks { view: judges_view, colours: true };
        }
        let Self { suspicions, view, colours, .. } = self;
        if !judges_view {
            view.is_answered = true;
            suspicions.clear(|subject| *subject == Subject::Camera);
        }
        let is_view_due = view.is_due() || suspicions.has_open(|it| *it == Subject::Camera);
        Checks {
            view: is_view_due && !suspicions.is_noted(&Subject::Camera),
            colours: colours.is_due() || suspicions.has_open(|it| matches!(it, Subject::Colours(_))),
        }
    }

    /// Makes notes of what the ring's first `finished` frames, which have finished, left out.
    pub(crate) fn collect(&mut self, run: Run, finished: u64) {
        let Run { ring, findings, world, mut simulation, notes } = run;
        findings.collect(finished);
        let arrived = findings.take_new();
        let slots = ring.slots() as u64;
        if let Some(simulation) = &mut simulation
            && arrived.iter().any(|found| counts::has_any(found))
        {
            for frame in ring.frames().saturating_sub(slots)..ring.finished_frames() {
                simulation.reports.read_counts((frame % slots) as usize);
            }
        }
        // Frames that outgrew their buffers were cut short, so what they left out is no mistake.
        if !simulation.as_deref().is_some_and(Simulation::is_outgrown) {
            let scene = simulation.as_ref().map(|simulation| &simulation.blueprint.world);
            arrived.iter().for_each(|found| self.judge(found, scene, notes));
        }
        if let Some(simulation) = simulation {
            self.judge_meshes(simulation, ring.frames().saturating_sub(1));
        }
        // A scene's counts are read only when their slots are used again.
        self.note_suspicions(finished.min(ring.frames().saturating_sub(slots)), world, notes);
    }

    /// Notes every suspicion, however short it has lasted. Every frame has finished, and been collected.
    pub(crate) fn conclude(&mut self, run: Run) {
        self.note_suspicions(u64::MAX, run.world, run.notes);
    }

    fn note_suspicions(&mut self, known: u64, world: &World, notes: &mut Notes) {
        let is_shown = |subject: &Subject| match subject {
            Subject::Colours(name) | Subject::Field(name) => world.visible().any(|it| it.name == *name),
            Subject::Camera | Subject::Mesh(_) => true,
        };
        self.suspicions.take_lasting(known, is_shown).into_iter().for_each(|note| notes.add(note));
    }

    /// Suspects each of the scene's meshes until a frame has counted a triangle in it.
    fn judge_meshes(&mut self, simulation: &Simulation, frame: u64) {
        for (size, &needed) in simulation.blueprint.growing.iter().zip(&simulation.reports.needed) {
            let Some(mesh) = size.surface.as_ref().filter(|mesh| !self.filled_meshes.contains(*mesh)) else {
                continue;
            };
            let is_own = |subject: &Subject| matches!(subject, Subject::Mesh(name) if name == mesh);
            if needed > 0 {
                self.filled_meshes.insert(mesh.clone());
                self.suspicions.clear(is_own);
            } else if !self.suspicions.has_open(is_own) {
                self.suspicions.raise(Subject::Mesh(mesh.clone()), frame, || wording::blank_mesh(mesh));
            }
        }
    }

    fn judge(&mut self, found: &FrameFindings, scene: Option<&World>, notes: &mut Notes) {
        let reached =
            std::iter::from_fn(|| self.standalone.pop_front_if(|it| it.launched <= found.launched()));
        if let Some(mut picture) = reached.last() {
            let mut all = picture.counts.notes(found, None, scene);
            if found.checks().view && found.has(HAS_SHAPES) && !found.has(IS_SEEN) {
                all.push(wording::unseen(found));
            }
            all.extend(too_dark(found).map(|name| wording::about(name, scene, wording::TOO_DARK)));
            all.into_iter().for_each(|note| notes.add_for_frame(found.number(), note));
            return;
        }
        self.counts.notes(found, Some(found.number()), scene).into_iter().for_each(|note| notes.add(note));
        if found.checks().view {
            self.judge_view(found);
        }
        if found.checks().colours {
            self.judge_colours(found, scene);
        }
    }

    fn judge_view(&mut self, found: &FrameFindings) {
        let is_written = found.has(HAS_WRITTEN_SHAPES);
        if is_written && !found.has(IS_SEEN) && !self.view.is_answered {
            self.suspicions.raise(Subject::Camera, found.launched(), || wording::unseen(found));
        } else {
            self.suspicions.clear(|subject| *subject == Subject::Camera);
            self.view.answer(found, is_written);
        }
    }

    fn judge_colours(&mut self, found: &FrameFindings, scene: Option<&World>) {
        let dark: HashSet<_> = too_dark(found).collect();
        self.suspicions.clear(|subject| matches!(subject, Subject::Colours(name) if !dark.contains(&**name)));
        for name in dark.into_iter().filter(|_| !self.colours.is_answered) {
            let note = || wording::about(name, scene, wording::TOO_DARK);
            self.suspicions.raise(Subject::Colours(name.into()), found.launched(), note);
        }
        // Black may be a buffer that is waiting to be written.
        let mut unlit = found.objects().filter(|it| it.report.has_colours > it.report.has_bright_colour);
        let are_known = unlit.all(|it| self.suspicions.is_noted(&Subject::Colours(it.name.into())));
        self.colours.answer(found, are_known);
    }
}

/// The names of the objects whose colours are not black, but nearly.
fn too_dark(found: &FrameFindings) -> impl Iterator<Item = &str> {
    found.objects().filter(|it| it.report.has_faint_colour > it.report.has_bright_colour).map(|it| it.name)
}
