//! Lists a frame's passes: every solid shape into the visibility buffer, by either rasteriser, then additive
//! points, then one pass that shades it all. A batch of cameras has those passes for each of its pieces. The shaders say how each works.

use std::ops::Range;

use cugraft_shaders::{self as shaders, Draw, MAX_WORKGROUPS, RASTER_THREADS, TILE};

use super::{
    batching::{BatchKey, Batcher, MAX_BATCHED_WORKGROUPS},
    pass::{Arguments, Dispatch, Pass, Piece, Program, Shader, SolidDraw, Workgroups},
    programs::Programs,
};
use crate::{
    bloom,
    description::{Description, DrawPlan},
    fit::Tracking,
    kinds::Kind,
    pyramid,
};

/// The scalars that a workgroup takes, in a pass that reduces them to a few numbers.
const REDUCED_BY_WORKGROUP: u64 = 1024;
/// Likewise for primitives or boxed instances.
const SURVEYED_BY_WORKGROUP: u64 = 512;
/// Such a pass ends with atomics on the same words from each workgroup, so it has few for a draw.
const MAX_SURVEY_WORKGROUPS: u64 = 4096;
const MAX_RANGE_WORKGROUPS: u64 = 2048;
const MAX_MEASURING_WORKGROUPS: u64 = 4096;
/// They all end at once where no pixel needs the pyramid.
const MAX_PYRAMID_WORKGROUPS: u64 = 4096;
/// A draw with more points than this for each pixel is drawn in stretches, each as long as all before
/// it.
const POINTS_IN_A_PIXEL: u64 = 2;
const MAX_TRIANGLE_ROWS: u64 = 8;
/// Enough to fill a large GPU twice.
const MIN_THREADS: u64 = 1 << 19;
/// The triangles of an instance that keep a workgroup busy, but not for long.
const WORKGROUP_TRIANGLES: std::ops::RangeInclusive<u32> = RASTER_THREADS..=8192;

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
            piece: Piece::default(),
            batcher: &mut self.batcher,
            passes: &mut self.prepare,
        };
        builder.prepare();
        builder.passes = &mut self.draw;
        builder.piece = Piece::default();
        builder.find_ranges();
        builder.pieces();
    }

    /// As [`shaders::Frame::batches`].
    pub(crate) fn batches(&self) -> &[u32] {
        &self.batcher.members
    }
}

struct Builder<'a> {
    input: ScheduleInput<'a>,
    /// Even threads with nothing to do take time, so many large draws each get this many times fewer.
    crowding: u32,
    /// The input's, with the samples of the passes in hand.
    programs: Programs,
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
                    is_repeat: false,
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
            self.piece = Piece { first_view, view_count, is_repeat: false };
            self.one_piece(is_last);
            template = (first_view > first).then_some(start..self.passes.len());
        }
    }

    fn one_piece(&mut self, is_last: bool) {
        let ScheduleInput { programs, has_centres, has_bloom, joining, .. } = self.input;
        if has_centres && !programs.has_one_sample {
            self.programs.has_one_sample = true;
            self.piece.is_repeat = true;
            self.solid_shapes();
            self.each_pixel(self.programs.outputs(), 1);
            self.programs.has_one_sample = false;
            self.piece.is_repeat = false;
        }
        let has_shapes = !matches!(joining, shaders::JOIN_SURVEY | shaders::JOIN_FINISH);
        if has_shapes {
            self.survey_unwatched();
            self.solid_shapes();
        }
        if has_centres && programs.has_one_sample {
            self.each_pixel(programs.outputs(), 0);
        }
        if joining >= shaders::JOIN_OFFER {
            self.each_pixel(programs.join(), 0);
        }
        if has_shapes {
            self.pyramids();
            self.additive_points();
        }
        self.each_pixel(programs.shade(), (!is_last).into());
        if has_bloom {
            self.bloom();
        }
    }

    fn solid_shapes(&mut self) {
        self.measure();
        if self.programs.is_hardware {
            return self.hardware();
        }
        self.small_triangles();
        self.spheres();
        self.large_triangles();
        self.solid_points();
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
        let is_hardware = self.programs.is_hardware;
        let is_first = self.piece.first_view == 0;
        let is_unwatched =
            |draw: &Draw, plan: &DrawPlan| draw.is_boxed != 0 || is_hardware && plan.variant.kind.is_solid();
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

    fn measure(&mut self) {
        for (index, _, plan) in self.draws().filter(|(_, _, plan)| plan.is_measured) {
            let workgroups = plan.shapes.div_ceil(RASTER_THREADS.into()).min(MAX_MEASURING_WORKGROUPS);
            let key = BatchKey::new(Shader::Measure, Some(plan.variant));
            self.batcher.request(key, index, workgroups as u32);
        }
        self.flush(0);
    }

    fn hardware(&mut self) {
        let solid = self.draws().filter(|(_, _, plan)| plan.variant.kind.is_solid());
        let draws = Vec::from_iter(solid.map(|(index, _, plan)| SolidDraw {
            index,
            constants: self.programs.constants_for(plan.variant),
            max_shapes: plan.shapes,
        }));
        if !draws.is_empty() {
            self.passes.push(Pass::Hardware(draws, Arguments { piece: self.piece, ..Arguments::default() }));
        }
    }

    fn small_triangles(&mut self) {
        let crowd = self.input.description.draws.len().div_ceil(16) as u64;
        for (index, draw, plan) in self.draws().filter(|(_, _, plan)| plan.variant.kind.has_triangles()) {
            let variant = Some(plan.variant);
            // With few triangles each covers several pixels, and filling them costs more than finding them.
            let are_few = 2 * plan.shapes * crowd < self.pixels();
            if !are_few && suits_workgroup_per_instance(draw, plan) {
                let workgroups = draw.max_instances.min(self.max_workgroups(1));
                self.batcher.request(BatchKey::new(Shader::InstancedTriangles, variant), index, workgroups);
                continue;
            }
            let lanes = if are_few && !self.programs.has_one_sample { 4 } else { 1 };
            // A grid's thread takes a whole cell.
            let is_grid = matches!(plan.variant.kind, Kind::Grid | Kind::Image);
            let items = if is_grid { plan.shapes / 2 } else { plan.shapes };
            // A thread sets itself up once for two, where there are plenty.
            let in_thread =
                if lanes == 1 && items * u64::from(self.piece.view_count) > 2 * MIN_THREADS { 2 } else { 1 };
            // So few that they would leave a GPU idle share their rows too.
            let all_items = items * crowd * u64::from(self.piece.view_count);
            let rows = if lanes > 1 {
                (self.pixels() / 16 / all_items.max(1)).clamp(1, MAX_TRIANGLE_ROWS) as u32
            } else {
                1
            };
            let key = BatchKey { lanes, rows, ..BatchKey::new(Shader::SmallTriangles, variant) };
            self.batcher.request(key, index, self.workgroups(items * u64::from(lanes) / in_thread, 1));
        }
        self.flush(0);
    }

    fn large_triangles(&mut self) {
        if self.input.description.variants.has_triangles() {
            let program = self.programs.large_triangles();
            self.push(program, Workgroups::IndirectFromQueue, 0);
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

    fn spheres(&mut self) {
        self.points(Kind::Spheres, Shader::Spheres, shaders::SPHERE_THREADS, u32::MAX);
    }

    fn additive_points(&mut self) {
        self.points(Kind::AdditivePoints, self.programs.additive_shader(), 3, u32::MAX);
    }

    /// The first stretch of every draw, and then the later stretches of each.
    fn solid_points(&mut self) {
        let programs = self.programs;
        let first_stretch = POINTS_IN_A_PIXEL * self.pixels();
        self.points(Kind::Points, Shader::SolidPoints, 1, first_stretch as u32);
        for (index, _, plan) in self.draws().filter(|(_, _, plan)| plan.variant.kind == Kind::Points) {
            let mut first = first_stretch;
            while first < plan.shapes {
                let end = (2 * first).min(plan.shapes);
                // Each thread has a run of points, as far as that leaves enough threads.
                let fewest = (end - first).min(MIN_THREADS);
                let threads = if plan.rows > 1 {
                    end - first
                } else {
                    (end - first).div_ceil(shaders::POINTS_IN_RUN.into()).max(fewest)
                };
                self.each_pixel(programs.farthest(), 0);
                let piece = self.piece;
                self.passes.push(Pass::Compute(Dispatch {
                    program: programs.for_variant(Shader::SolidPoints, plan.variant),
                    workgroups: Workgroups::Direct([
                        self.workgroups(threads, plan.rows),
                        plan.rows,
                        piece.view_count,
                    ]),
                    arguments: Arguments {
                        draw: index,
                        is_batched: false,
                        first: first as u32,
                        end: end as u32,
                        piece,
                    },
                }));
                first = end;
            }
        }
    }

    /// The points up to `end` of each draw of one kind, with `threads` on each row of a point.
    fn points(&mut self, kind: Kind, shader: Shader, threads: u32, end: u32) {
        for (index, _, plan) in self.draws().filter(|(_, _, plan)| plan.variant.kind == kind) {
            let workgroups = self.workgroups(plan.shapes.min(end.into()) * u64::from(threads), plan.rows);
            let key = BatchKey { rows: plan.rows, ..BatchKey::new(shader, Some(plan.variant)) };
            self.batcher.request(key, index, workgroups);
        }
        self.flush(end);
    }

    /// Here and below, `end` is the pass's [`Arguments::end`].
    fn each_pixel(&mut self, program: Program, end: u32) {
        let [across, down] = self.input.size.map(|side| side.div_ceil(TILE));
        self.push(program, Workgroups::Direct([across, down, self.piece.view_count]), end);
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
                shader => programs.for_variant(shader, variant),
            }
        });
    }

    fn draws(&self) -> impl Iterator<Item = (u32, &'a Draw, &'a DrawPlan)> + use<'a> {
        let Description { draws, plans, .. } = self.input.description;
        (0..).zip(draws.iter().zip(plans)).map(|(index, (draw, plan))| (index, draw, plan))
    }

    fn pixels(&self) -> u64 {
        u64::from(self.input.size[0]) * u64::from(self.input.size[1])
    }

    /// Along x. Past the maximum, each thread takes several shapes.
    fn workgroups(&self, threads: u64, rows: u32) -> u32 {
        threads.div_ceil(RASTER_THREADS.into()).min(self.max_workgroups(rows).into()) as u32
    }

    /// It is a multiple of an additive point's three threads.
    fn max_workgroups(&self, rows: u32) -> u32 {
        (MAX_WORKGROUPS / rows / self.crowding / 3 * 3).max(3)
    }
}

/// Whether an instance's vertices fit in shared memory, and serve enough triangles to be worth putting there.
fn suits_workgroup_per_instance(draw: &Draw, plan: &DrawPlan) -> bool {
    draw.is_boxed != 0
        && plan.variant.kind.is_mesh()
        && WORKGROUP_TRIANGLES.contains(&draw.max_shapes_in_instance)
        && draw.max_vertices <= shaders::MAX_SHARED_VERTICES.min(3 * draw.max_shapes_in_instance)
}
