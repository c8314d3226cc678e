// Adds a draw's light to the sums. They are integers, so the order of the additions makes no difference.
// A point has a thread for each channel, so that a pixel's three atomics travel together.
// Define `add_to_sum` first.

#include "colours.glsl"
#include "kinds/points.glsl"
#include "raster/point_loops.glsl"
#include "transparency/buffers.glsl"

// The share of a pixel's samples that a point at this depth shows in.
float share_seen(ivec2 pixel, float depth) {
    vec4 seen = given(push.visibility) ? step(depths_at(pixel), vec4(depth)) : vec4(1.0);
    if (HAS_BLENDS) seen *= share_through(blend_at(pixel), depth);
    return dot(seen, vec4(0.25));
}

void main() {
    select_dispatched_draw();
    uint channel = gl_GlobalInvocationID.x % 3;
    float radius = additive_radius();
    EACH_POINT(point, 3) {
        uint vertex;
        vec3 place;
        ivec4 box;
        // Only a pixel whose centre is within the radius gets any.
        bool is_seen = find_point(point, radius - 0.5, vertex, place, box);
        end_shape();
        if (!is_seen) continue;
        vec3 colour = vertex_colour(vertex, position_of(vertex)) * DRAW.tint * additive_strength();
        colour *= flat_colour() * blended_opacity(uvec3(vertex), vec3(1.0, 0.0, 0.0));
        if (any(isnan(colour))) continue;
        float own = channel == 0 ? colour.r : channel == 1 ? colour.g : colour.b;
        EACH_PIXEL(pixel, box) {
            float light = additive_light(own, pixel + 0.5 - place.xy, radius) / LIGHT_UNIT;
            if (HAS_BLENDS || given(push.visibility)) light *= share_seen(pixel, place.z);
            if (light >= 0.5) add_to_sum(strip_address(push.sums, pixel, 32), channel, light + 0.5);
        }
    }
    finish_watching_points(3);
}
