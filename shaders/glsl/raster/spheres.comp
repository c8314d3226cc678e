#version 460
#extension GL_GOOGLE_include_directive : require
// Fills a draw's spheres. A team takes each, and its threads are the samples of neighbouring columns of pixels.

#include "fit/watch.glsl"
#include "raster/plot.glsl"
#include "raster/point_loops.glsl"
#include "kinds/spheres.glsl"

layout(constant_id = 5) const uint LANES = 32;

void watch_sphere() {
    if (!has_position) return;
    uint vertex = min(vertex_at(current_shape), DRAW.max_vertices - 1);
    float radius = corner_radius(vertex) * local_scale() * BOUNDS.scale;
    if (!finite(radius)) has_gap = true;
    if (!finite(radius) || radius == 0.0) return;
    vec3 centre = position_of(vertex);
    compares_positions = true;
    watch_ball(centre, radius);
}

void main() {
    select_dispatched_draw();
    uint lane = gl_LocalInvocationIndex % LANES;
    uint index = lane % SAMPLE_COUNT;
    vec2 offset = sample_offset(index);
    EACH_POINT(point, LANES) {
        vec4 sphere, box;
        compares_positions = false;
        bool is_seen = find_sphere(point, sphere, box);
        watch_sphere();
        end_shape();
        if (!is_seen) continue;
        ivec2 first = ivec2(box.xy) + ivec2(lane / SAMPLE_COUNT, gl_WorkGroupID.y);
        ivec2 last = min(ivec2(box.zw), LAST_PIXEL);
        for (int y = first.y; y <= last.y; y += int(gl_NumWorkGroups.y)) {
            for (int x = first.x; x <= last.x; x += int(LANES / SAMPLE_COUNT)) {
                float depth = sphere_depth(sphere, vec2(x, y) + offset);
                if (depth > 0.0) plot(row_address(y), ivec2(x, y), index, depth, DRAW.first_shape + point);
            }
        }
    }
    finish_watching_points(LANES);
}
