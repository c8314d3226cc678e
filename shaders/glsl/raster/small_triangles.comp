#version 460
#extension GL_GOOGLE_include_directive : require
// Gives each triangle of a draw to a thread, or to four.

#include "dispatch.glsl"
#include "raster/small_triangles.glsl"

// 1, or 4 for a thread on each of a pixel's samples. That repeats the set-up, but their atomics travel
// together.
layout(constant_id = 5) const uint LANES = 1;
layout(local_size_x = RASTER_THREADS) in;

void rasterise(Corner a, Corner b, Corner c, uint triangle, uint lane) {
    int shares = shares_of(a, b, c);
    uint shape = DRAW.first_shape + triangle;
    if (shares == SMALL) {
        Setup setup;
        if (!set_up(a, b, c, setup)) return;
        // A mesh's triangles vary more in size, and fill faster a sample at a time.
        if (LANES == 1 && IS(GRID_KINDS)) {
            fill_sample_rows(setup, shape);
            return;
        }
        for (uint index = lane; index < 4; index += LANES) {
            ivec4 box = LANES > 1 ? pixel_box(a.at, b.at, c.at) : sample_box(setup, index);
            fill_samples(setup, index, box, shape);
        }
    } else if (shares != CULLED && lane == 0) {
        queue_triangle(a, b, c, shape, shares);
    }
}

// A grid's thread takes a whole cell, whose two triangles have four corners between them.
void rasterise_cell(uint first_triangle, uint lane) {
    if (!select_shape(first_triangle)) return;
    uint cell = current_shape / 2;
    if (!is_cell(cell)) return;
    Corner own = corner_at(cell);
    Corner beside = corner_at(cell + 1);
    Corner below = corner_at(cell + DRAW.columns);
    Corner opposite = corner_at(cell + DRAW.columns + 1);
    rasterise(own, below, beside, first_triangle, lane);
    rasterise(below, opposite, beside, first_triangle + 1, lane);
}

void main() {
    select_dispatched_draw();
    uint lane = gl_GlobalInvocationID.x % LANES;
    uint stride = gl_NumWorkGroups.x * RASTER_THREADS / LANES;
    uint count = BOUNDS.is_refused != 0 ? 0 : shape_count() / (IS(GRID_KINDS) ? 2 : 1);
    for (uint i = gl_GlobalInvocationID.x / LANES; i < count; i += stride) {
        Corner a, b, c;
        if (IS(GRID_KINDS)) rasterise_cell(2 * i, lane);
        else if (find_corners(i, a, b, c)) rasterise(a, b, c, i, lane);
    }
    charge_queued_work();
}
