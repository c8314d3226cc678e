#version 460
#extension GL_GOOGLE_include_directive : require
// Gives each triangle of a draw to a thread, or to four.

#include "dispatch.glsl"
#include "fit/watch.glsl"
#include "raster/small_triangles.glsl"

// 1, or 4 for a thread on each of a pixel's samples. That repeats the set-up, but their atomics travel
// together.
layout(constant_id = 5) const uint LANES = 1;
layout(local_size_x = RASTER_THREADS) in;

// With four lanes, workgroups along y may share the rows of a triangle too.
uint row_count() { return LANES > 1 ? gl_NumWorkGroups.y : 1; }
uint first_row() { return LANES > 1 ? gl_WorkGroupID.y : 0; }

void rasterise(Corner a, Corner b, Corner c, uint triangle, uint lane) {
    int shares = shares_of(a, b, c, LANES * row_count());
    uint shape = DRAW.first_shape + triangle;
    if (shares == SMALL) {
        Setup setup;
        if (!set_up(a, b, c, setup)) return;
        // A batch's small views have triangles of a few pixels, which fill faster a sample at a time.
        if (LANES == 1 && !HAS_ONE_SAMPLE && (IS(GRID_KINDS) || !HAS_VIEWS)) {
            fill_sample_rows(setup, shape);
            return;
        }
        for (uint index = lane; index < SAMPLE_COUNT; index += LANES) {
            ivec4 box = LANES > 1 ? pixel_box(a.at, b.at, c.at) : sample_box(setup, index);
            box.y += int(first_row());
            fill_samples(setup, index, box, int(row_count()), shape);
        }
    } else if (shares != CULLED && lane + first_row() == 0) {
        queue_triangle(a, b, c, shape, shares);
    }
}

// A cell compares only its first corner with the bounds, so those in the last row and column have more to do.
bool is_at_far_edge(uint cell) { return owns_corner(cell, 1) || owns_corner(cell, 2); }
bool has_far_edge = false;

void watch_far_edge(uint first_triangle) {
    if (!select_shape(first_triangle)) return;
    uint cell = current_shape / 2;
    if (!is_cell(cell) || !is_at_far_edge(cell)) return;
    [[dont_unroll]] for (uint corner = 1; corner < 4; ++corner) position_of(vertex_of(cell, corner));
}

// A grid's thread takes a whole cell, whose two triangles have four corners between them.
void rasterise_cell(uint first_triangle, uint lane) {
    if (!select_shape(first_triangle)) return;
    uint cell = current_shape / 2;
    has_position = true;
    if (!is_cell(cell)) return;
    Corner own = corner_at(cell);
    compares_positions = false;
    Corner beside = corner_at(cell + 1);
    Corner below = corner_at(cell + DRAW.columns);
    Corner opposite = corner_at(cell + DRAW.columns + 1);
    compares_positions = true;
    if (TRACKS_BOUNDS && is_at_far_edge(cell)) has_far_edge = true;
    rasterise(own, below, beside, first_triangle, lane);
    rasterise(below, opposite, beside, first_triangle + 1, lane);
}

// A quad is counted by its first half, which must then know of the corner that it lacks.
void watch_rest_of_quad() {
    if (!IS(QUADS) || current_shape % 2 != 0) return;
    for (uint corner = 0; corner < 4; corner += 3)
        position_of(min(vertex_of(current_shape / 2, corner), DRAW.max_vertices - 1));
}

void rasterise_triangle(uint triangle, uint lane) {
    Corner a, b, c;
    if (!find_corners(triangle, a, b, c)) return;
    watch_rest_of_quad();
    rasterise(a, b, c, triangle, lane);
}

void main() {
    select_dispatched_draw();
    uint lane = gl_GlobalInvocationID.x % LANES;
    uint shapes_in_turn = IS(GRID_KINDS) ? 2 : 1;
    uint first = gl_GlobalInvocationID.x / LANES * shapes_in_turn;
    uint stride = gl_NumWorkGroups.x * RASTER_THREADS / LANES * shapes_in_turn;
    uint end = is_skipped() ? 0 : shape_count();
    for (uint shape = first; shape < end; shape += stride) {
        if (IS(GRID_KINDS)) rasterise_cell(shape, lane);
        else rasterise_triangle(shape, lane);
        end_shape();
    }
    charge_queued_work();
    for (uint shape = first; has_far_edge && shape < end; shape += stride) watch_far_edge(shape);
    finish_watching(first, end, stride, lane + first_row() == 0);
}
