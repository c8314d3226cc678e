//! The passes that take a frame's shapes, and how their work is shared out among threads.

use cugraft_shaders::{self as shaders, Draw, RASTER_THREADS};

use super::{
    batching::BatchKey,
    builder::Builder,
    pass::{Arguments, Dispatch, Pass, Shader, SolidDraw, Workgroups},
};
use crate::{description::DrawPlan, kinds::Kind};

const MAX_MEASURING_WORKGROUPS: u64 = 4096;
/// A draw with more points than this for each pixel is drawn in stretches, each as long as all before
/// it.
const POINTS_IN_A_PIXEL: u64 = 2;
const MAX_TRIANGLE_ROWS: u64 = 8;
/// Enough to fill a large GPU twice.
const MIN_THREADS: u64 = 1 << 19;
/// The triangles of an instance that keep a workgroup busy, but not for long.
const WORKGROUP_TRIANGLES: std::ops::RangeInclusive<u32> = RASTER_THREADS..=8192;

/// Puts the selected draws in the destination.
pub(super) fn solid_shapes(builder: &mut Builder) {
    measure(builder);
    hardware(builder);
    small_triangles(builder);
    spheres_and_rods(builder);
    large_triangles(builder);
    solid_points(builder);
}

fn measure(builder: &mut Builder) {
    // The compute rasteriser counts large triangles as it queues them.
    let computed = builder.computed().filter(|(_, _, plan)| !plan.variant.kind.has_triangles());
    for (index, _, plan) in computed.chain(builder.selected_for(true)).filter(|(_, _, plan)| plan.is_measured)
    {
        let workgroups = plan.shapes.div_ceil(RASTER_THREADS.into()).min(MAX_MEASURING_WORKGROUPS);
        let key = BatchKey::new(Shader::Measure, Some(plan.variant));
        builder.batcher.request(key, index, workgroups as u32);
    }
    builder.flush(0);
}

fn hardware(builder: &mut Builder) {
    let draws = Vec::from_iter(builder.selected_for(true).map(|(index, _, plan)| SolidDraw {
        index,
        constants: builder.programs.constants_for(plan.variant),
        max_shapes: plan.shapes,
    }));
    if !draws.is_empty() {
        builder
            .passes
            .push(Pass::Hardware(draws, Arguments { piece: builder.piece, ..Arguments::default() }));
    }
}

fn small_triangles(builder: &mut Builder) {
    let crowd = builder.input.description.draws.len().div_ceil(16) as u64;
    for (index, draw, plan) in builder.computed().filter(|(_, _, plan)| plan.variant.kind.has_triangles()) {
        let variant = Some(plan.variant);
        // With few triangles each covers several pixels, and filling them costs more than finding them.
        let are_few = 2 * plan.shapes * crowd < builder.pixels();
        // The shader for instances has no form that reads colours.
        let needs_colours = builder.programs.reads_colours() && draw.is_transparent != 0;
        if !are_few && !needs_colours && suits_workgroup_per_instance(draw, plan) {
            let workgroups = draw.max_instances.min(builder.max_workgroups(1));
            builder.batcher.request(BatchKey::new(Shader::InstancedTriangles, variant), index, workgroups);
            continue;
        }
        // Where the queue is full, `large_triangles.comp` takes all that one lane would not have filled. A
        // transparent triangle must not be filled twice.
        let lanes =
            if are_few && !builder.programs.has_one_sample && draw.is_transparent == 0 { 4 } else { 1 };
        // A grid's thread takes a whole cell.
        let is_grid = matches!(plan.variant.kind, Kind::Grid | Kind::Image);
        let items = if is_grid { plan.shapes / 2 } else { plan.shapes };
        // A thread sets itself up once for two, where there are plenty.
        let in_thread =
            if lanes == 1 && items * u64::from(builder.piece.view_count) > 2 * MIN_THREADS { 2 } else { 1 };
        // So few that they would leave a GPU idle share their rows too.
        let all_items = items * crowd * u64::from(builder.piece.view_count);
        let rows = if lanes > 1 {
            (builder.pixels() / 16 / all_items.max(1)).clamp(1, MAX_TRIANGLE_ROWS) as u32
        } else {
            1
        };
        let key = BatchKey { lanes, rows, ..BatchKey::new(Shader::SmallTriangles, variant) };
        builder.batcher.request(key, index, builder.workgroups(items * u64::from(lanes) / in_thread, 1));
    }
    builder.flush(0);
}

fn large_triangles(builder: &mut Builder) {
    if builder.computed().any(|(_, _, plan)| plan.variant.kind.has_triangles()) {
        let program = builder.programs.large_triangles();
        builder.push(program, Workgroups::IndirectFromQueue, 0);
    }
}

fn spheres_and_rods(builder: &mut Builder) {
    for (index, _, plan) in builder.computed() {
        let (shader, lanes) = match plan.variant.kind {
            Kind::Tubes | Kind::Arrows => (Shader::Rods, plan.lanes),
            Kind::Spheres if builder.programs.destination == shaders::TO_SHADOW_MAP => {
                (Shader::Spheres, plan.lanes)
            }
            Kind::Spheres => (Shader::Spheres, shaders::SPHERE_THREADS),
            _ => continue,
        };
        let key = BatchKey { lanes, rows: plan.rows, ..BatchKey::new(shader, Some(plan.variant)) };
        builder.batcher.request(key, index, builder.workgroups(plan.shapes * u64::from(lanes), plan.rows));
    }
    builder.flush(u32::MAX);
}

pub(super) fn additive_points(builder: &mut Builder) {
    points(builder, Kind::AdditivePoints, builder.programs.additive_shader(), 3, u32::MAX);
}

/// The first stretch of every draw, and then the later stretches of each.
fn solid_points(builder: &mut Builder) {
    let programs = builder.programs;
    // Only a whole picture's visibility buffer has farthest depths.
    if programs.destination != shaders::TO_VISIBILITY || programs.has_strips {
        return points(builder, Kind::Points, Shader::SolidPoints, 1, u32::MAX);
    }
    let first_stretch = POINTS_IN_A_PIXEL * builder.pixels();
    points(builder, Kind::Points, Shader::SolidPoints, 1, first_stretch as u32);
    for (index, _, plan) in builder.computed().filter(|(_, _, plan)| plan.variant.kind == Kind::Points) {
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
            builder.each_pixel(programs.farthest(), 0);
            let piece = builder.piece;
            builder.passes.push(Pass::Compute(Dispatch {
                program: programs.for_variant(Shader::SolidPoints, plan.variant),
                workgroups: Workgroups::Direct([
                    builder.workgroups(threads, plan.rows),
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
fn points(builder: &mut Builder, kind: Kind, shader: Shader, threads: u32, end: u32) {
    for (index, _, plan) in builder.computed().filter(|(_, _, plan)| plan.variant.kind == kind) {
        let workgroups = builder.workgroups(plan.shapes.min(end.into()) * u64::from(threads), plan.rows);
        let key = BatchKey { rows: plan.rows, ..BatchKey::new(shader, Some(plan.variant)) };
        builder.batcher.request(key, index, workgroups);
    }
    builder.flush(end);
}

/// Whether an instance's vertices fit in shared memory, and serve enough triangles to be worth putting there.
/// That shader culls none.
fn suits_workgroup_per_instance(draw: &Draw, plan: &DrawPlan) -> bool {
    draw.is_boxed != 0
        && draw.culls_backs == 0
        && plan.variant.kind.is_mesh()
        && WORKGROUP_TRIANGLES.contains(&draw.max_shapes_in_instance)
        && draw.max_vertices <= shaders::MAX_SHARED_VERTICES.min(3 * draw.max_shapes_in_instance)
}
