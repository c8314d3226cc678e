//! Lists a frame's passes: every opaque shape into the visibility buffer, then shadows and occlusion, transparent
//! layers and additive points, and last one pass that shades it all. A batch of cameras has those passes for each of
//! its pieces. `rasterising` has the passes that take shapes, and the shaders say how each works.

mod rasterising;

use std::ops::Range;

use cugraft_shaders::{self as shaders, Draw, MAX_WORKGROUPS, PATTERN_SIDE, RASTER_THREADS, TILE};

use super::{
    batching::{BatchKey, Batcher, MAX_BATCHED_WORKGROUPS},
    pass::{Arguments, Dispatch, Pass, Piece, Program, Shader, Workgroups},
    programs::Programs,
};
use crate::{
    bloom,
    description::{Description, DrawPlan},
    effects::Effects,
    fit::Tracking,
    kinds::Kind,
    mipmaps, pyramid,
};

/// The scalars that a workgroup takes, in a pass that reduces them to a few numbers.
const REDUCED_BY_WORKGROUP: u64 = 1024;
/// Likewise for primitives or boxed instances.
const SURVEYED_BY_WORKGROUP: u64 = 512;
/// Such a pass ends with atomics on the same words from each workgroup, so it has few for a draw.
const MAX_SURVEY_WORKGROUPS: u64 = 4096;
const MAX_RANGE_WORKGROUPS: u64 = 2048;
/// They all end at once where no pixel needs the pyramid.
const MAX_PYRAMID_WORKGROUPS: u64 = 4096;
/// Past this, each thread makes several texels.
const MAX_MIPMAP_WORKGROUPS: u64 = 4096;
/// The texels of a shadow map that a workgroup clears.
const CLEARED_BY_WORKGROUP: u32 = 8192;

/// What decides a frame's passes.
#[derive(Clone, Copy)]
pub(crate) struct ScheduleInput<'a> {
    pub(crate) description: &'a Description,
    pub(crate) programs: &'a Programs,
    /// The picture's.
    pub(crate) size: [u32; 2],
    pub(crate) tracking: Tracking,
    /// The first view that is drawn, and where they end.
    pub(crate) views: (u32, u32),
    pub(crate) views_in_piece: u32,
    /// All the views of the batch.
    pub(crate) batch_views: u32,
    /// Whether depths, normals or ids are wanted.
    pub(crate) has_centres: bool,
    pub(crate) has_bloom: bool,
    pub(crate) effects: Effects,
    /// As [`shaders::Frame::joining`].
    pub(crate) joining: u32,
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// The passes that run in every frame.
    pub(crate) prepare: Vec<Pass>,
    /// Those that follow in a frame that is drawn.
    pub(crate) draw: Vec<Pass>,
    batcher: Batcher,
}

impl Schedule {
    pub(crate) fn rebuild(&mut self, input: ScheduleInput) {
        self.prepare.clear();
        self.draw.clear();
        self.batcher.members.clear();
        let plans = &input.description.plans;
        let large = u64::from(MAX_BATCHED_WORKGROUPS * RASTER_THREADS);
        let large_draws = plans.iter().filter(|plan| plan.shapes > large).count() as u32;
        let crowding = large_draws.div_ceil(16).max(1);

        let mut builder = Builder {
            input,
            crowding,
            programs: *input.programs,
            size: input.size,
            selection: Selection::Opaque,
            piece: Piece::default(),
            batcher: &mut self.batcher,
            passes: &mut self.prepare,
        };
        builder.prepare();
        builder.passes = &mut self.draw;
        builder.piece = Piece::default();
        builder.mipmaps();
        builder.find_ranges();
        builder.pieces();
    }

    /// As [`shaders::Frame::batches`].
    pub(crate) fn batches(&self) -> &[u32] {
        &self.batcher.members
    }
}

/// The solid draws that the rasterisers take.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Selection {
    All,
    Opaque,
    Transparent,
}

struct Builder<'a> {
    input: ScheduleInput<'a>,
    /// Even threads with nothing to do take time, so many large draws each get this many times fewer.
    crowding: u32,
    /// The input's, with the samples and the destination of the passes in hand.
    programs: Programs,
    /// That of their destination.
    size: [u32; 2],
    selection: Selection,
    piece: Piece,
    batcher: &'a mut Batcher,
    passes: &'a mut Vec<Pass>,
}

impl<'a> Builder<'a> {
    fn prepare(&mut self) {
        let ScheduleInput { description, programs, tracking, batch_views, .. } = self.input;
        self.push(programs.prepare(), Workgroups::Direct([1; 3]), 0);
        if tracking != Tracking::BySurvey {
            return;
        }
        // The bounds hold every camera's world.
        let worlds = if description.has_worlds { batch_views } else { 1 };
        // The second survey does nothing unless the first has found what may be outliers.
        let may_have_outliers = 3 * description.shapes > shaders::OUTLIERS_ONE_IN.into();
        for _ in 0..=u32::from(may_have_outliers) {
            for first_view in (0..worlds).step_by(MAX_WORKGROUPS as usize) {
                self.piece = Piece {
                    first_view,
                    view_count: MAX_WORKGROUPS.min(worlds - first_view),
                    ..Piece::default()
                };
                self.survey(|_, _| true, false);
            }
            self.piece = Piece::default();
            self.push(programs.refit(), Workgroups::Direct([1; 3]), 0);
        }
    }

    fn pieces(&mut self) {
        let ScheduleInput { views: (first, end), views_in_piece, .. } = self.input;
        let mut template: Option<Range<usize>> = None;
        for first_view in (first..end).step_by(views_in_piece as usize) {
            let view_count = views_in_piece.min(end - first_view);
            let is_last = first_view + view_count == end;
            let start = self.passes.len();
            // Those in the middle differ only in their views, and so share their batches of draws.
            if let Some(template) = template.clone().filter(|_| !is_last) {
                self.passes.extend_from_within(template);
                self.passes[start..]
                    .iter_mut()
                    .for_each(|pass| pass.arguments_mut().piece.first_view = first_view);
                continue;
            }
            self.piece = Piece { first_view, view_count, ..Piece::default() };
            self.one_piece(is_last);
            template = (first_view > first).then_some(start..self.passes.len());
        }
    }

    fn one_piece(&mut self, is_last: bool) {
        let ScheduleInput { programs, description, has_centres, has_bloom, joining, .. } = self.input;
        // The outputs are those of the nearest surface, even if that is transparent.
        let has_own_centres = has_centres && (!programs.has_one_sample || description.has_transparency);
        if has_own_centres {
            let programs = Programs { has_one_sample: true, has_transparency: false, ..*programs };
            self.in_stage(programs, Selection::All, Piece { is_repeat: true, ..self.piece }, |it| {
                it.solid_shapes();
                it.each_pixel(programs.outputs(), 1);
            });
        }
        let has_shapes = !matches!(joining, shaders::JOIN_SURVEY | shaders::JOIN_FINISH);
        if has_shapes {
            self.survey_unwatched();
            self.solid_shapes();
        }
        if has_centres && !has_own_centres {
            self.each_pixel(programs.outputs(), 0);
        }
        if joining >= shaders::JOIN_OFFER {
            self.each_pixel(programs.join(), 0);
        }
        if has_shapes {
            self.pyramids();
            self.occlusion();
            self.transparent_layers();
            self.additive_points();
        }
        self.each_pixel(programs.shade(), (!is_last).into());
        if has_bloom {
            self.bloom();
        }
    }

    /// Has `add` add passes with these in place of its own.
    fn in_stage(
        &mut self,
        programs: Programs,
        selection: Selection,
        piece: Piece,
        add: impl FnOnce(&mut Self),
    ) {
        let own = (self.programs, self.selection, self.piece, self.size);
        (self.programs, self.selection, self.piece) = (programs, selection, piece);
        add(self);
        (self.programs, self.selection, self.piece, self.size) = own;
    }

    fn occlusion(&mut self) {
        let ScheduleInput { programs, effects, size: [width, height], .. } = self.input;
        if !effects.finds_occlusion {
            return;
        }
        let [across, down, _] = shaders::DISTANCES_COMPUTE.workgroup(&[]);
        self.each_view(programs.distances(), [width.div_ceil(across), height.div_ceil(down)]);
        if let Some(side) = effects.shadow_side {
            self.each_view(programs.aim_light(), [1; 2]);
            for part in 0..shaders::CASCADES {
                let piece = Piece { is_repeat: true, part, ..self.piece };
                self.in_stage(programs.for_shadow_map(), Selection::All, piece, |it| {
                    it.size = [side; 2];
                    it.each_view(it.programs.clear(), [(side * side).div_ceil(CLEARED_BY_WORKGROUP), 1]);
                    it.solid_shapes();
                });
            }
        }
        // A workgroup takes pixels with one place in the pattern.
        let [across, down, _] = shaders::OCCLUSION_COMPUTE.workgroup(&[]);
        let workgroups = |pixels: u32, threads: u32| pixels.div_ceil(threads * PATTERN_SIDE) * PATTERN_SIDE;
        self.each_view(programs.occlusion(), [workgroups(width, across), workgroups(height, down)]);
    }

    fn transparent_layers(&mut self) {
        let ScheduleInput { programs, effects, size: [width, height], .. } = self.input;
        let Some(rows) = effects.band_rows else { return };
        for part in 0..effects.bands(height) {
            for destination in [shaders::TO_LAYERS, shaders::TO_TAIL] {
                let is_repeat = part > 0 || destination == shaders::TO_TAIL;
                let tracks_bounds = programs.tracks_bounds && destination == shaders::TO_LAYERS;
                let programs = Programs { destination, tracks_bounds, ..*programs };
                self.in_stage(
                    programs,
                    Selection::Transparent,
                    Piece { is_repeat, part, ..self.piece },
                    |it| {
                        it.each_view(programs.clear(), [1; 2]);
                        it.solid_shapes();
                    },
                );
            }
            self.in_stage(*programs, Selection::Transparent, Piece { part, ..self.piece }, |it| {
                it.each_view(programs.blend(), [width.div_ceil(TILE), rows / TILE]);
            });
        }
    }

    fn bloom(&mut self) {
        let levels = bloom::levels(self.input.size);
        let down = (1..=levels.len())
            .map(|level| (level, if level == 1 { shaders::BLOOM_EXTRACT } else { shaders::BLOOM_SHRINK }));
        let up = (1..levels.len()).rev().map(|level| (level, shaders::BLOOM_SPREAD));
        for (level, stage) in down.chain(up) {
            let [across, down] = levels[level - 1].map(|side| side.div_ceil(TILE));
            self.push(self.programs.bloom(stage), Workgroups::Direct([across, down, 1]), level as u32);
        }
        self.each_pixel(self.programs.develop(), 0);
    }

    /// The draws whose own passes neither gather their bounds nor count what is left out of them.
    fn survey_unwatched(&mut self) {
        let is_first = self.piece.first_view == 0;
        let is_unwatched = |draw: &Draw, plan: &DrawPlan| draw.is_boxed != 0 || plan.is_hardware;
        self.survey(|draw, plan| is_unwatched(draw, plan) && (is_first || draw.world_stride != 0), true);
    }

    fn survey(&mut self, is_wanted: impl Fn(&Draw, &DrawPlan) -> bool, counts: bool) {
        for (index, draw, plan) in self.draws().filter(|(_, draw, plan)| is_wanted(draw, plan)) {
            let primitives = plan.shapes / plan.variant.kind.shapes_in_primitive();
            let items = if draw.is_boxed != 0 { draw.max_instances.into() } else { primitives };
            let workgroups = items.div_ceil(SURVEYED_BY_WORKGROUP).min(MAX_SURVEY_WORKGROUPS);
            self.batcher.request(BatchKey::new(Shader::Survey, Some(plan.variant)), index, workgroups as u32);
        }
        self.flush(counts.into());
    }

    fn find_ranges(&mut self) {
        for (index, draw, plan) in self.draws().filter(|(_, draw, _)| draw.is_range_automatic != 0) {
            let scalars = match draw.scalars_per {
                shaders::PER_INSTANCE => draw.max_instances.into(),
                shaders::PER_FACE => draw.max_primitives.into(),
                _ if plan.variant.kind == Kind::Image => draw.cells[0] as u64 * draw.cells[1] as u64,
                _ => u64::from(draw.max_vertices),
            };
            let workgroups = scalars.div_ceil(REDUCED_BY_WORKGROUP).min(MAX_RANGE_WORKGROUPS);
            self.batcher.request(BatchKey::new(Shader::ScalarRange, None), index, workgroups as u32);
        }
        self.batcher.flush(self.passes, 0, self.piece, |_, _| self.programs.scalar_range());
    }

    fn mipmaps(&mut self) {
        for level in 0..self.draws().map(|(_, draw, _)| draw.texture_levels).max().unwrap_or(0) {
            for (index, draw, _) in self.draws().filter(|(_, draw, _)| draw.texture_levels > level) {
                let workgroups = mipmaps::texels_in_level(draw, level).div_ceil(RASTER_THREADS.into());
                let key = BatchKey::new(Shader::Mipmap, None);
                self.batcher.request(key, index, workgroups.min(MAX_MIPMAP_WORKGROUPS) as u32);
            }
            self.batcher.flush(self.passes, level, self.piece, |_, _| self.programs.mipmap());
        }
    }

    fn pyramids(&mut self) {
        let levels = self.draws().map(|(_, draw, _)| draw.pyramid_levels).max().unwrap_or(0);
        for source in (0..levels).step_by(pyramid::LEVELS_IN_PASS as usize) {
            for (index, draw, plan) in self.draws().filter(|(_, draw, _)| draw.pyramid_levels > source) {
                let blocks = pyramid::max_blocks(draw, source + pyramid::LEVELS_IN_PASS);
                let key = BatchKey::new(Shader::Pyramid, Some(plan.variant));
                self.batcher.request(key, index, blocks.min(MAX_PYRAMID_WORKGROUPS) as u32);
            }
            self.flush(source);
        }
    }

    /// Here and below, `end` is the pass's [`Arguments::end`].
    fn each_pixel(&mut self, program: Program, end: u32) {
        let [across, down] = self.input.size.map(|side| side.div_ceil(TILE));
        self.push(program, Workgroups::Direct([across, down, self.piece.view_count]), end);
    }

    /// With so many workgroups across and down for each view.
    fn each_view(&mut self, program: Program, [across, down]: [u32; 2]) {
        self.push(program, Workgroups::Direct([across, down, self.piece.view_count]), 0);
    }

    fn push(&mut self, program: Program, workgroups: Workgroups, end: u32) {
        let arguments = Arguments { end, piece: self.piece, ..Arguments::default() };
        self.passes.push(Pass::Compute(Dispatch { program, workgroups, arguments }));
    }

    /// For requests that each have a variant.
    fn flush(&mut self, end: u32) {
        let programs = self.programs;
        self.batcher.flush(self.passes, end, self.piece, |key, is_batched| {
            let variant = key.variant.expect("it takes one variant");
            match key.shader {
                Shader::SmallTriangles => programs.small_triangles(variant, key.lanes, is_batched),
                Shader::Spheres | Shader::Rods => programs.ray_caster(variant, key.lanes),
                shader => programs.for_variant(shader, variant),
            }
        });
    }

    fn draws(&self) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        let Description { draws, plans, .. } = self.input.description;
        (0..).zip(draws.iter().zip(plans)).map(|(index, (draw, plan))| (index, draw, plan))
    }
}
