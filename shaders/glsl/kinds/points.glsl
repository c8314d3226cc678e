// Points: discs with a width in pixels, either solid or adding their light to what is behind them.

#ifndef POINTS_GLSL
#define POINTS_GLSL

#include "clip_planes.glsl"
#include "kinds/depth_bias.glsl"
#include "samples.glsl"
#include "vertices.glsl"

// A solid point's, in pixels.
float point_diameter() { return HAS_ONE_SAMPLE ? max(drawn_width(), min_diameter()) : drawn_width(); }

bool is_between_planes(vec3 clip) {
    return finite(clip) && clip.z >= near_plane() && !(IS_ORTHOGRAPHIC && clip.z > far_plane());
}

bool is_near_picture(vec2 place, float radius) {
    return all(lessThan(abs(place - 0.5 * VIEW.pixels), 0.5 * VIEW.pixels + radius));
}

// The first and last pixel within `radius` of a place that is near the picture.
ivec4 box_round(vec2 place, float radius) {
    return ivec4(max(ivec2(floor(place - radius)), FIRST_PIXEL), min(ivec2(floor(place + radius)), LAST_PIXEL));
}

// Selects a point. Gives its centre and biased depth, and the first and last pixel within `radius` of it.
// Returns false if there are none.
bool find_point(uint shape, float radius, out uint vertex, out vec3 place, out ivec4 box) {
    if (!select_shape(shape)) return false;
    vertex = vertex_at(current_shape);
    if (vertex >= DRAW.max_vertices) return false;
    vec3 position = position_of(vertex);
    if (is_clipped(position)) return false;
    vec3 clip = clip_from_fitted(position);
    place = picture_from_clip(clip);
    place.z = biased_depth(place.z);
    if (!is_between_planes(clip) || !is_near_picture(place.xy, radius)) return false;
    box = box_round(place.xy, radius);
    return true;
}

// A solid point is lit as a small ball. `corner` is the pixel's, from the point's centre.
vec3 ball_normal(vec2 corner, float diameter, vec3 right, vec3 toward) {
    vec2 offset = (2.0 * corner + 1.0) / diameter * smoothstep(1.0, 3.0, diameter);
    offset *= 0.9 / max(length(offset), 1.0);
    vec3 aside = offset.x * right - offset.y * cross(toward, right);
    return normalize(aside + sqrt(1.0 - dot(offset, offset)) * toward);
}

float additive_radius() { return max(0.5 * DRAW.width, 1.0); }

// An additive point's colour is the light of one pixel of a picture 1080 high, so the sum is the same at any
// resolution.
float additive_strength() {
    float scale = picture_height() / 1080.0 / additive_radius();
    return scale * scale;
}

// The light that an additive point gives a pixel whose centre is `offset` from its own.
// Both filters hold the same light. The tent's samples sum to exactly 1 wherever a small point falls, so it
// does not twinkle as it moves; the round one looks better on a large point.
float additive_light(float light, vec2 offset, float radius) {
    offset /= radius;
    vec2 tent = max(1.0 - abs(offset), 0.0);
    float disc = max(1.0 - dot(offset, offset), 0.0);
    return clamp(light * mix(tent.x * tent.y, 0.955 * disc * disc, smoothstep(1.0, 1.5, radius)), 0.0, 1e4);
}

#endif
