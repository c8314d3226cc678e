// Adds a draw's light to the sums. They are integers, so the order of the additions makes no difference.
// A point has a thread for each channel, so that a pixel's three atomics travel together.
// Define `add_to_sum` first.

#include "colours.glsl"
#include "kinds/points.glsl"
#include "raster/point_loops.glsl"
#include "raster/visibility.glsl"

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
        colour *= flat_colour();
        if (any(isnan(colour))) continue;
        float own = channel == 0 ? colour.r : channel == 1 ? colour.g : colour.b;
        EACH_PIXEL(pixel, box) {
            float light = additive_light(own, pixel + 0.5 - place.xy, radius) / LIGHT_UNIT;
            if (given(push.visibility)) light *= dot(step(depths_at(pixel), place.zzzz), vec4(0.25));
            if (light >= 0.5) add_to_sum(pixel_address(push.sums, pixel, 32), channel, light + 0.5);
        }
    }
    finish_watching_points(3);
}
