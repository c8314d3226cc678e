//! Lists a frame's passes: every opaque shape into the visibility buffer, then shadows and occlusion,
//! transparent layers, media and additive points, and last one pass that shades it all. A batch of cameras has those
//! passes for each of its pieces, and a very large picture for each of its strips. `rasterising` has the
//! passes that take shapes, and the shaders say how each works.

use std::ops::Range;

use cugraft_shaders::{
    self as shaders, BANDS_IN_STRIP, Draw, MAX_WORKGROUPS, PATTERN_SIDE, RASTER_THREADS, TILE,
};

use super::{
    annotating,
    batching::{BatchKey, Batcher, MAX_BATCHED_WORKGROUPS},
    builder::{Builder, ScheduleInput, Selection},
    media,
    pass::{Arguments, Dispatch, Pass, Piece, Shader, Workgroups},
    programs::Programs,
    rasterising::{additive_points, solid_shapes},
};
use crate::{bloom, description::DrawPlan, effects, fit::Tracking, kinds::Kind, mipmaps, pyramid};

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

#[derive(Default)]
pub(crate) struct Schedule {
    /// The passes that run in every frame.
    pub(crate) prepare: Vec<Pass>,
    /// Those that follow in a frame that is drawn.
    pub(crate) draw: Vec<Pass>,
    /// Those that work on the post steps' picture.
    pub(crate) after_post: Vec<Pass>,
    batcher: Batcher,
}

impl Schedule {
    pub(crate) fn rebuild(&mut self, input: ScheduleInput) {
        self.prepare.clear();
        self.draw.clear();
        self.after_post.clear();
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
        prepare(&mut builder);
        builder.passes = &mut self.draw;
        builder.piece = Piece::default();
        mipmaps(&mut builder);
        find_ranges(&mut builder);
        media::scan_volumes(&mut builder);
        histograms(&mut builder);
        pieces(&mut builder);
        if input.has_post {
            builder.passes = &mut self.after_post;
            builder.piece.view_count = 1;
            annotating::paint(&mut builder);
        }
    }

    /// As [`shaders::Frame::batches`].
    pub(crate) fn batches(&self) -> &[u32] {
        &self.batcher.members
    }
}

fn prepare(builder: &mut Builder) {
    let ScheduleInput { description, programs, tracking, batch_views, .. } = builder.input;
    builder.push(programs.prepare(), Workgroups::Direct([1; 3]), 0);
    if tracking != Tracking::BySurvey {
        return;
    }
    // The bounds hold every camera's world.
    let worlds = if description.has_worlds { batch_views } else { 1 };
    // The second survey does nothing unless the first has found what may be outliers.
    let may_have_outliers = 3 * description.shapes > shaders::OUTLIERS_ONE_IN.into();
    for _ in 0..=u32::from(may_have_outliers) {
        for first_view in (0..worlds).step_by(MAX_WORKGROUPS as usize) {
            builder.piece =
                Piece { first_view, view_count: MAX_WORKGROUPS.min(worlds - first_view), ..Piece::default() };
            survey(builder, |_, _| true, false);
        }
        builder.piece = Piece::default();
        builder.push(programs.refit(), Workgroups::Direct([1; 3]), 0);
    }
}

fn pieces(builder: &mut Builder) {
    let ScheduleInput { views: (first, end), views_in_piece, .. } = builder.input;
    let mut template: Option<Range<usize>> = None;
    for first_view in (first..end).step_by(views_in_piece as usize) {
        let view_count = views_in_piece.min(end - first_view);
        let is_last = first_view + view_count == end;
        let start = builder.passes.len();
        // Those in the middle differ only in their views, and so share their batches of draws.
        if let Some(template) = template.clone().filter(|_| !is_last) {
            builder.passes.extend_from_within(template);
            builder.passes[start..]
                .iter_mut()
                .for_each(|pass| pass.arguments_mut().piece.first_view = first_view);
            continue;
        }
        builder.piece = Piece { first_view, view_count, ..Piece::default() };
        one_piece(builder, is_last);
        template = (first_view > first).then_some(start..builder.passes.len());
    }
}

fn one_piece(builder: &mut Builder, is_last: bool) {
    let ScheduleInput { programs, has_bloom, has_post, .. } = builder.input;
    if programs.has_strips {
        in_strips(builder, is_last);
    } else {
        at_once(builder, is_last);
    }
    if has_bloom {
        bloom(builder);
    }
    if !has_post {
        annotating::paint(builder);
    }
}

fn at_once(builder: &mut Builder, is_last: bool) {
    let ScheduleInput { programs, effects, size, has_centres, joining, .. } = builder.input;
    let has_own_centres = own_centres(builder);
    let has_shapes = !matches!(joining, shaders::JOIN_SURVEY | shaders::JOIN_FINISH);
    if has_shapes {
        survey_unwatched(builder);
        solid_shapes(builder);
    }
    annotating::make_marks(builder);
    if has_centres && !has_own_centres {
        builder.each_pixel(programs.outputs(), 0);
    }
    if joining >= shaders::JOIN_OFFER {
        builder.each_pixel(programs.join(), 0);
    }
    if has_shapes {
        pyramids(builder);
        if effects.finds_occlusion {
            distances(builder);
            occlusion(builder);
        }
        light_and_sort_media(builder);
        transparent_layers(builder, 0..effects::bands(size));
        media::composite(builder);
        additive_points(builder);
    }
    annotating::bin_marks(builder);
    builder.each_pixel(programs.shade(), (!is_last).into());
}

/// Occlusion reaches across strips, so with that each is rasterised twice: for its distances, and to be
/// shaded.
fn in_strips(builder: &mut Builder, is_last: bool) {
    let ScheduleInput { programs, effects, size, has_centres, .. } = builder.input;
    let bands = effects::bands(size);
    let strips = || (0..bands).step_by(BANDS_IN_STRIP as usize);
    let whole = builder.piece;
    survey_unwatched(builder);
    annotating::make_marks(builder);
    annotating::bin_marks(builder);
    pyramids(builder);
    if effects.finds_occlusion {
        for part in strips() {
            builder.piece = Piece { is_repeat: true, part, ..whole };
            solid_shapes(builder);
            distances(builder);
            builder.each_view(programs.clear(), [1; 2]);
        }
        builder.piece = whole;
        occlusion(builder);
        builder.each_view(programs.clear(), [1; 2]);
    }
    light_and_sort_media(builder);
    for part in strips() {
        let end = bands.min(part + BANDS_IN_STRIP);
        builder.piece = Piece { is_repeat: part > 0, part, ..whole };
        let has_own_centres = own_centres(builder);
        solid_shapes(builder);
        if has_centres && !has_own_centres {
            builder.each_pixel(programs.outputs(), 0);
        }
        transparent_layers(builder, part..end);
        media::composite(builder);
        additive_points(builder);
        builder.each_pixel(programs.shade(), (!is_last || end < bands).into());
    }
    builder.piece = whole;
}

/// Rasterises the pixels' centres for the outputs, unless the picture's own samples will do. Returns whether
/// it has.
fn own_centres(builder: &mut Builder) -> bool {
    let ScheduleInput { programs, description, has_centres, .. } = builder.input;
    // The outputs are those of the nearest surface, even if that is transparent.
    let are_needed = has_centres && (!programs.has_one_sample || description.has_transparency);
    if are_needed {
        let programs = Programs { has_one_sample: true, has_transparency: false, ..*programs };
        builder.in_stage(programs, Selection::All, Piece { is_repeat: true, ..builder.piece }, |it| {
            solid_shapes(it);
            it.each_pixel(programs.outputs(), 1);
        });
    }
    are_needed
}

fn distances(builder: &mut Builder) {
    let [width, height] = builder.strip_size();
    let [across, down, _] = shaders::DISTANCES_COMPUTE.workgroup(&[]);
    builder.each_view(builder.programs.distances(), [width.div_ceil(across), height.div_ceil(down)]);
}

/// With the shadows. It needs the whole picture's distances.
fn occlusion(builder: &mut Builder) {
    let ScheduleInput { programs, effects, size: [width, height], .. } = builder.input;
    if let Some(side) = effects.shadow_side {
        builder.each_view(programs.aim_light(), [1; 2]);
        for part in 0..shaders::CASCADES {
            let piece = Piece { is_repeat: true, part, ..builder.piece };
            builder.in_stage(programs.for_shadow_map(), Selection::All, piece, |it| {
                it.size = [side; 2];
                it.each_view(it.programs.clear(), [(side * side).div_ceil(CLEARED_BY_WORKGROUP), 1]);
                solid_shapes(it);
            });
        }
        media::light_volumes(builder);
    }
    // A workgroup takes pixels with one place in the pattern.
    let [across, down, _] = shaders::OCCLUSION_COMPUTE.workgroup(&[]);
    let workgroups = |pixels: u32, threads: u32| pixels.div_ceil(threads * PATTERN_SIDE) * PATTERN_SIDE;
    builder.each_view(programs.occlusion(), [workgroups(width, across), workgroups(height, down)]);
}

/// With shadows, volumes are lit earlier, since they take them and cast them.
fn light_and_sort_media(builder: &mut Builder) {
    if builder.input.effects.shadow_side.is_none() {
        media::light_volumes(builder);
    }
    media::sort_splats(builder);
}

fn transparent_layers(builder: &mut Builder, bands: Range<u32>) {
    let ScheduleInput { programs, effects, size, .. } = builder.input;
    for part in bands.filter(|_| effects.has_layers) {
        for destination in [shaders::TO_LAYERS, shaders::TO_TAIL] {
            let is_repeat = part > 0 || destination == shaders::TO_TAIL;
            let tracks_bounds = programs.tracks_bounds && destination == shaders::TO_LAYERS;
            let programs = Programs { destination, tracks_bounds, ..*programs };
            builder.in_stage(
                programs,
                Selection::Transparent,
                Piece { is_repeat, part, ..builder.piece },
                |it| {
                    it.each_view(programs.clear(), [1; 2]);
                    solid_shapes(it);
                },
            );
        }
        builder.in_stage(*programs, Selection::Transparent, Piece { part, ..builder.piece }, |it| {
            it.each_view(programs.blend(), [size[0].div_ceil(TILE), effects::band_rows(size) / TILE]);
        });
    }
}

fn bloom(builder: &mut Builder) {
    let levels = bloom::levels(builder.input.size);
    let down = (1..=levels.len())
        .map(|level| (level, if level == 1 { shaders::BLOOM_EXTRACT } else { shaders::BLOOM_SHRINK }));
    let up = (1..levels.len()).rev().map(|level| (level, shaders::BLOOM_SPREAD));
    for (level, stage) in down.chain(up) {
        let [across, down] = levels[level - 1].map(|side| side.div_ceil(TILE));
        builder.push(builder.programs.bloom(stage), Workgroups::Direct([across, down, 1]), level as u32);
    }
    builder.each_view(builder.programs.develop(), builder.input.size.map(|side| side.div_ceil(TILE)));
}

/// The draws whose own passes neither gather their bounds nor count what is left out of them.
fn survey_unwatched(builder: &mut Builder) {
    let is_first = builder.piece.first_view == 0;
    let needs_bounds = builder.input.tracking != Tracking::Nothing;
    let is_unwatched = |draw: &Draw, plan: &DrawPlan| match plan.variant.kind {
        Kind::Volume => needs_bounds || plan.variant.is_instanced,
        Kind::Splats => needs_bounds,
        _ => draw.is_boxed != 0 || plan.is_hardware,
    };
    survey(builder, |draw, plan| is_unwatched(draw, plan) && (is_first || draw.world_stride != 0), true);
}

fn survey(builder: &mut Builder, is_wanted: impl Fn(&Draw, &DrawPlan) -> bool, counts: bool) {
    for (index, draw, plan) in builder.draws().filter(|(_, draw, plan)| is_wanted(draw, plan)) {
        let primitives = plan.shapes / plan.variant.kind.shapes_in_primitive();
        let items = if draw.is_boxed != 0 { draw.max_instances.into() } else { primitives };
        let workgroups = items.div_ceil(SURVEYED_BY_WORKGROUP).min(MAX_SURVEY_WORKGROUPS);
        builder.batcher.request(BatchKey::new(Shader::Survey, Some(plan.variant)), index, workgroups as u32);
    }
    builder.flush(counts.into());
}

fn find_ranges(builder: &mut Builder) {
    // A volume's is found as it is scanned.
    let needs_range = |draw: &Draw| draw.is_range_automatic != 0 && draw.kind != shaders::VOLUME;
    for (index, draw, plan) in builder.draws().filter(|(_, draw, _)| needs_range(draw)) {
        let scalars = match draw.scalars_per {
            shaders::PER_INSTANCE => draw.max_instances.into(),
            shaders::PER_FACE => draw.max_primitives.into(),
            _ if plan.variant.kind == Kind::Image => draw.cells[0] as u64 * draw.cells[1] as u64,
            _ => u64::from(draw.max_vertices),
        };
        let workgroups = scalars.div_ceil(REDUCED_BY_WORKGROUP).min(MAX_RANGE_WORKGROUPS);
        builder.batcher.request(BatchKey::new(Shader::ScalarRange, None), index, workgroups as u32);
    }
    builder.batcher.flush(builder.passes, 0, builder.piece, |_, _| builder.programs.scalar_range());
}

fn histograms(builder: &mut Builder) {
    let workgroups = Workgroups::Direct([shaders::HISTOGRAM_WORKGROUPS, 1, 1]);
    for (end, &draw) in (0..).zip(&builder.input.description.histogram_draws) {
        let program = builder.programs.histogram();
        let arguments = Arguments { draw, end, ..Arguments::default() };
        builder.passes.push(Pass::Compute(Dispatch { program, workgroups, arguments }));
    }
}

fn mipmaps(builder: &mut Builder) {
    for level in 0..builder.draws().map(|(_, draw, _)| draw.texture_levels).max().unwrap_or(0) {
        for (index, draw, _) in builder.draws().filter(|(_, draw, _)| draw.texture_levels > level) {
            let workgroups = mipmaps::texels_in_level(draw, level).div_ceil(RASTER_THREADS.into());
            let key = BatchKey::new(Shader::Mipmap, None);
            builder.batcher.request(key, index, workgroups.min(MAX_MIPMAP_WORKGROUPS) as u32);
        }
        builder.batcher.flush(builder.passes, level, builder.piece, |_, _| builder.programs.mipmap());
    }
}

fn pyramids(builder: &mut Builder) {
    let levels = builder.draws().map(|(_, draw, _)| draw.pyramid_levels).max().unwrap_or(0);
    for source in (0..levels).step_by(pyramid::LEVELS_IN_PASS as usize) {
        for (index, draw, plan) in builder.draws().filter(|(_, draw, _)| draw.pyramid_levels > source) {
            let blocks = pyramid::max_blocks(draw, source + pyramid::LEVELS_IN_PASS);
            let key = BatchKey::new(Shader::Pyramid, Some(plan.variant));
            builder.batcher.request(key, index, blocks.min(MAX_PYRAMID_WORKGROUPS) as u32);
        }
        builder.flush(source);
    }
}
