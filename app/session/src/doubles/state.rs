//! What is known of each of a scene's drawn arrays, and how it was last narrowed.

use std::collections::{HashMap, HashSet};

use cugraft_interop::{BufferId, Step};
use cugraft_scene::{ArrayRole, Blueprint, DrawnArray, SceneBuffer};
use cugraft_world::{BufferHandle, Narrowing, OffsetScale, Region, RowSample, World};

use super::copies::PreciseCopies;
use crate::store::BufferStore;

/// When steps may write a buffer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Written {
    Never,
    Once,
    EveryFrame,
}

pub(super) struct ArrayState {
    /// Whether it has doubles: its buffer's own, or a precise copy.
    pub(super) is_wide: bool,
    pub(super) written: Written,
    /// Whether the next frame's steps may change its rows.
    pub(super) awaits_steps: bool,
    pub(super) sample: Option<Sample>,
    /// Whether its rows must be sampled before they are drawn.
    pub(super) needs_sample: bool,
    /// Whether the sample that a frame takes must be read before that frame is drawn.
    pub(super) needs_report: bool,
    /// Whether the host has written its buffer since the last frame took that sample.
    pub(super) is_report_old: bool,
    /// Whether its rows have changed since they were sampled, and no frame reports them.
    pub(super) is_stale: bool,
    /// The scene's frame before which the host last wrote its buffer.
    pub(super) written_before: Option<u64>,
    pub(super) wanted: Narrowing,
    /// What the floats that are drawn were narrowed by. It is `None` if the rows have changed since.
    pub(super) applied: Option<Narrowing>,
    /// The floats that are drawn in place of the scene's own.
    pub(super) floats: Option<BufferHandle>,
}

pub(super) struct Sample {
    pub(super) rows: RowSample,
    /// Where most rows lie.
    pub(super) region: Option<Region<3>>,
    /// How many frames the ring had launched.
    pub(super) ring_frames: u64,
}

#[derive(Default)]
pub(crate) struct SceneDoubles {
    pub(super) copies: PreciseCopies,
    /// For each of the blueprint's arrays.
    pub(super) states: Vec<ArrayState>,
    /// The arrays whose numbers each buffer has.
    pub(super) by_source: HashMap<BufferId, Vec<usize>>,
    /// The arrays that may need an offset or a scale. Poses stand for their positions too.
    pub(super) active: Vec<usize>,
    /// Whether the world's objects are behind `states`.
    pub(super) is_changed: bool,
    /// What each of these objects' radius and arrows' scale are multiplied by to be in stored units.
    pub(super) length_factors: Vec<(usize, f64)>,
    /// Whether a step other than a draw's conversion uses each buffer that the host has written doubles to.
    pub(super) is_computed_with: HashMap<BufferId, bool>,
}

impl ArrayState {
    pub(super) fn set_sample(&mut self, rows: RowSample, ring_frames: u64) {
        self.sample = Some(Sample { region: rows.region(), rows, ring_frames });
    }
}

impl SceneDoubles {
    /// Follows a blueprint whose buffers start again from their files.
    pub(crate) fn restart(&mut self, blueprint: &Blueprint, store: &mut BufferStore) {
        self.copies.load(blueprint);
        self.follow(blueprint, store);
    }

    /// Follows another blueprint of the same scene, whose buffers keep their contents. The world's objects
    /// must be that blueprint's.
    pub(crate) fn follow(&mut self, blueprint: &Blueprint, store: &mut BufferStore) {
        self.states.iter().filter_map(|state| state.floats).for_each(|floats| store.free(floats));
        let plan = &blueprint.plan;
        let once = written_by(plan.setup_steps().iter());
        let always = written_by(plan.steps().iter().chain(plan.post_steps()));
        let has_graph = has_attached_graph(blueprint);
        let written = |buffer: &SceneBuffer, is_lent: bool| {
            if always.contains(&buffer.id) || is_lent && has_graph {
                Written::EveryFrame
            } else if once.contains(&buffer.id) {
                Written::Once
            } else {
                Written::Never
            }
        };
        self.copies.retain(blueprint, |buffer, is_lent| written(buffer, is_lent) != Written::Never);
        let state = |array: &DrawnArray| {
            let written = written(&array.source, self.copies.is_lent(&array.source));
            ArrayState {
                is_wide: false,
                written,
                awaits_steps: written != Written::Never,
                sample: None,
                needs_sample: array.narrowed.is_none(),
                needs_report: array.sample.is_some(),
                is_report_old: false,
                is_stale: false,
                written_before: None,
                wanted: Narrowing::IDENTITY,
                applied: None,
                floats: None,
            }
        };
        self.states = blueprint.arrays.iter().map(state).collect();
        self.by_source.clear();
        for (index, array) in blueprint.arrays.iter().enumerate() {
            self.by_source.entry(array.source.id).or_default().push(index);
        }
        self.length_factors.clear();
        self.is_computed_with.clear();
        self.find_active(blueprint);
        self.is_changed = false;
    }

    /// Notes that a buffer has kept its contents through a reload, so that they may not be its file's.
    pub(crate) fn suspect(&mut self, name: &str) {
        self.copies.suspect(name);
    }

    /// Notes that other code may write a buffer from now on.
    pub(crate) fn lend(&mut self, buffer: &SceneBuffer, blueprint: &Blueprint) {
        self.copies.lend(&buffer.name.value);
        if has_attached_graph(blueprint) {
            for &index in self.by_source.get(&buffer.id).into_iter().flatten() {
                self.states[index].written = Written::EveryFrame;
                self.states[index].awaits_steps = true;
            }
            if self.copies.remove(buffer) {
                self.find_active(blueprint);
            }
        }
    }

    /// Whether there is anything to do before a frame.
    pub(crate) fn is_active(&self) -> bool {
        self.is_changed || !self.active.is_empty()
    }

    /// Whether a frame may turn out to have been narrowed by an offset or a scale that lost its detail.
    pub(crate) fn is_guessing(&self, blueprint: &Blueprint) -> bool {
        self.members(blueprint)
            .any(|index| blueprint.arrays[index].sample.is_some() || self.states[index].is_stale)
    }

    /// Puts into the parameter block of a frame that runs the steps what those narrow by.
    pub(crate) fn set_parameters(&mut self, blueprint: &Blueprint, block: &mut [u64]) {
        let mut is_any = false;
        for &index in &self.active {
            for index in
                members_of(index, blueprint).filter(|&index| blueprint.arrays[index].narrowed.is_some())
            {
                self.states[index].applied = Some(self.states[index].wanted);
                is_any = true;
            }
        }
        if is_any {
            blueprint.set_narrowings(|index| self.states[index].wanted, block);
        }
    }

    /// Takes in the samples of a frame that finished when the ring had launched `ring_frames`.
    pub(crate) fn take_reports(&mut self, blueprint: &Blueprint, ring_frames: u64, mut numbers: &[f64]) {
        for (array, state) in blueprint.arrays.iter().zip(&mut self.states).filter(|it| it.0.sample.is_some())
        {
            let Some(own) = numbers.split_off(..RowSample::ROWS * array.layout.lanes.len()) else { return };
            if !state.is_report_old
                && state.sample.as_ref().is_some_and(|sample| sample.ring_frames < ring_frames)
            {
                state.set_sample(RowSample::from_numbers(own.to_vec()), ring_frames);
            }
        }
    }

    /// Gives objects the blueprint's radii and scales again, for its bindings to change.
    pub(crate) fn reset_lengths(&self, blueprint: &Blueprint, world: &mut World) {
        for &(draw, _) in &self.length_factors {
            let mut given = blueprint.world.objects[draw].geometry.clone();
            world.objects[draw]
                .geometry
                .lengths_mut()
                .zip(given.lengths_mut())
                .for_each(|(own, given)| *own = *given);
        }
    }

    /// Turns those from the user's units to stored ones.
    pub(crate) fn scale_lengths(&self, world: &mut World) {
        for &(draw, factor) in &self.length_factors {
            world.objects[draw].geometry.lengths_mut().for_each(|length| *length *= factor);
        }
    }

    /// Every active array, with the positions that go with poses.
    pub(super) fn members<'a>(&'a self, blueprint: &'a Blueprint) -> impl Iterator<Item = usize> + 'a {
        self.active.iter().flat_map(|&index| members_of(index, blueprint))
    }

    /// Follows the precise copies' coming and going.
    pub(super) fn find_active(&mut self, blueprint: &Blueprint) {
        for (array, state) in blueprint.arrays.iter().zip(&mut self.states) {
            // A member that lies across a word has no place in the copy.
            let is_in_words = || array.layout.lanes.iter().all(|lane| lane.offset.is_multiple_of(4));
            let is_wide =
                array.narrowed.is_some() || self.copies.get(&array.source).is_some() && is_in_words();
            if std::mem::replace(&mut state.is_wide, is_wide) != is_wide && array.narrowed.is_none() {
                state.needs_sample = true;
                state.applied = None;
            }
        }
        let needs_work = |&index: &usize| {
            let array = &blueprint.arrays[index];
            let corners = blueprint.world.objects[array.draws[0]].geometry.corners();
            let has_far_corners = array.role == ArrayRole::Poses
                && corners.is_some_and(|[low, high]| !OffsetScale::for_bounds(low, high).is_identity());
            has_far_corners || members_of(index, blueprint).any(|member| self.states[member].is_wide)
        };
        let leads = |&index: &usize| {
            blueprint.arrays[index].role != ArrayRole::Positions || blueprint.arrays[index].partner.is_none()
        };
        let active: Vec<_> = (0..self.states.len()).filter(leads).filter(needs_work).collect();
        for ended in std::mem::replace(&mut self.active, active) {
            if self.active.binary_search(&ended).is_err() {
                members_of(ended, blueprint)
                    .for_each(|member| self.states[member].wanted = Narrowing::IDENTITY);
            }
        }
        self.is_changed = true;
    }
}

/// An active array, after the positions that go with it if it is poses.
pub(super) fn members_of(index: usize, blueprint: &Blueprint) -> impl Iterator<Item = usize> + use<> {
    blueprint.arrays[index].partner.into_iter().chain([index])
}

fn written_by<'a>(steps: impl Iterator<Item = &'a Step>) -> HashSet<BufferId> {
    steps.flat_map(Step::accesses).filter_map(|(buffer, writes)| writes.then_some(buffer)).collect()
}

/// Such a graph may write any buffer that is lent.
fn has_attached_graph(blueprint: &Blueprint) -> bool {
    blueprint.plan.steps().first().is_some_and(|step| step.kind() == "graph")
}
