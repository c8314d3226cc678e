#version 460
#extension GL_GOOGLE_include_directive : require
// Counts the pixels that a draw's shapes cover, and fills none. It serves both rasterisers.

#include "dispatch.glsl"
#include "kinds/points.glsl"
#include "kinds/spheres.glsl"
#include "raster/triangles.glsl"
#include "workload.glsl"

layout(local_size_x = RASTER_THREADS) in;

shared float sums[RASTER_THREADS];

float pixels_of_sphere(uint shape) {
    vec4 sphere, box;
    if (!find_sphere(shape, sphere, box)) return 0.0;
    return (box.z - box.x + 1.0) * (box.w - box.y + 1.0);
}

float pixels_of_point(uint shape) {
    uint vertex;
    vec3 place;
    ivec4 box;
    if (!find_point(shape, 0.5 * DRAW.width, vertex, place, box)) return 0.0;
    return max(float(box.z - box.x + 1), 0.0) * max(float(box.w - box.y + 1), 0.0);
}

float pixels_of_triangle(uint shape) {
    Corner a, b, c;
    if (!find_corners(shape, a, b, c)) return 0.0;
    return shares_of(a, b, c, 1) > SMALL ? work_of(a, b, c) : 0.0;
}

float pixels_of(uint shape) {
    if (IS(SPHERES)) return pixels_of_sphere(shape);
    return IS(POINT_KINDS) ? pixels_of_point(shape) : pixels_of_triangle(shape);
}

void main() {
    select_dispatched_draw();
    uint count = BOUNDS.is_refused != 0 ? 0 : shape_count();
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * RASTER_THREADS)
        sum += pixels_of(i);
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    for (uint other = 1; other < RASTER_THREADS; ++other) sum += sums[other];
    if (sum > 0.0) charge(sum);
}
