#version 460
#extension GL_GOOGLE_include_directive : require
// Counts the pixels that a draw's shapes cover, and fills none. It serves both rasterisers.

#include "dispatch.glsl"
#include "kinds/points.glsl"
#include "kinds/rods.glsl"
#include "raster/triangles.glsl"
#include "workload.glsl"

layout(local_size_x = RASTER_THREADS) in;

shared float sums[RASTER_THREADS];

float pixels_of_sphere(uint shape) {
    vec4 sphere, box;
    if (!find_sphere(shape, sphere, box)) return 0.0;
    return (box.z - box.x + 1.0) * (box.w - box.y + 1.0);
}

// What the larger of its ends' boxes sweeps, or all of its own box if that is less.
float pixels_of_rod(uint shape) {
    Rod rod;
    Sweep sweep;
    if (!find_rod(shape, rod) || !project_rod(rod, sweep)) return 0.0;
    ivec4 box = box_of_sweep(sweep);
    vec2 sides = box.zw - box.xy + 1;
    vec2 widths = max(sweep.first.zw - sweep.first.xy, sweep.last.zw - sweep.last.xy) + 1.0;
    float swept = dot(sides, widths.yx);
    return swept < sides.x * sides.y ? swept : sides.x * sides.y;
}

float pixels_of_point(uint shape) {
    uint vertex;
    vec3 place;
    ivec4 box;
    if (!find_point(shape, 0.5 * drawn_width(), vertex, place, box)) return 0.0;
    return max(float(box.z - box.x + 1), 0.0) * max(float(box.w - box.y + 1), 0.0);
}

float pixels_of_triangle(uint shape) {
    Corner a, b, c;
    if (!find_corners(shape, a, b, c)) return 0.0;
    return shares_of(a, b, c, 1) > SMALL ? work_of(a, b, c) : 0.0;
}

float pixels_of(uint shape) {
    if (IS(SPHERES)) return pixels_of_sphere(shape);
    if (IS(ROD_KINDS)) return pixels_of_rod(shape);
    return IS(POINT_KINDS) ? pixels_of_point(shape) : pixels_of_triangle(shape);
}

void main() {
    select_dispatched_draw();
    uint count = is_skipped() ? 0 : shape_count();
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * RASTER_THREADS)
        sum += pixels_of(i);
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    for (uint other = 1; other < RASTER_THREADS; ++other) sum += sums[other];
    if (sum > 0.0) charge(sum);
}
