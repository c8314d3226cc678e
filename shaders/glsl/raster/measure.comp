#version 460
#extension GL_GOOGLE_include_directive : require
// Counts the pixels that one draw's shapes cover, and fills none. It serves both rasterisers.

#include "raster/points.glsl"
#include "raster/triangles.glsl"
#include "spheres.glsl"
#include "workload.glsl"

layout(constant_id = 4) const uint PRIMITIVE = POINTS;
layout(local_size_x = RASTER_THREADS) in;

shared float sums[RASTER_THREADS];

float pixels_of_point(uint point) {
    if (HAS_FORM(SPHERES)) {
        vec4 sphere, box;
        if (!find_sphere(vertex_at(current_draw, point), sphere, box)) return 0.0;
        return (box.z - box.x + 1.0) * (box.w - box.y + 1.0);
    }
    uint vertex;
    vec3 place;
    ivec4 box;
    if (!find_point(point, 0.5 * DRAW.width, vertex, place, box)) return 0.0;
    return max(float(box.z - box.x + 1), 0.0) * max(float(box.w - box.y + 1), 0.0);
}

float pixels_of_triangle(uint triangle) {
    uvec3 vertices;
    mat3 corners;
    vec3 across;
    if (!find_triangle(PRIMITIVE, triangle, vertices, corners, across)) return 0.0;
    Corner a = snap(to_clip(corners[0])), b = snap(to_clip(corners[1])), c = snap(to_clip(corners[2]));
    return shares_of(PRIMITIVE, a, b, c) > SMALL ? work_of(a, b, c) : 0.0;
}

void main() {
    current_draw = push.draw;
    uint count = PRIMITIVE == POINTS ? primitives(current_draw) : triangle_count(PRIMITIVE);
    if (BOUNDS.is_refused != 0) count = 0;
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * RASTER_THREADS)
        sum += PRIMITIVE == POINTS ? pixels_of_point(i) : pixels_of_triangle(i);
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    for (uint other = 1; other < RASTER_THREADS; ++other) sum += sums[other];
    if (sum > 0.0) charge(current_draw, sum);
}
