// Where points and segments of fitted space are, in the picture's pixels.

#ifndef ANNOTATION_PROJECTION_GLSL
#define ANNOTATION_PROJECTION_GLSL

#include "annotations/marks.glsl"

vec2 place_of(vec3 clip) { return picture_from_clip(clip).xy * picture_scale(); }

// Whether it is ahead of the eye, and in the picture.
bool is_in_view(vec3 clip) { return finite(clip) && clip.z > 0.0 && max(abs(clip.x), abs(clip.y)) <= 1.001 * w_at(clip.z); }

// Gives the ends of the part of a segment that is in view, if there is any.
bool project_segment(vec3 from, vec3 to, out vec4 ends) {
    vec3 a = clip_from_fitted(from);
    vec3 b = clip_from_fitted(to);
    vec4 starts = w_at(a.z) + vec4(a.xy, -a.xy);
    vec4 finishes = w_at(b.z) + vec4(b.xy, -b.xy);
    vec2 kept = vec2(0.0, 1.0);
    [[unroll]] for (int side = 0; side < 4; ++side) {
        float crossing = starts[side] / (starts[side] - finishes[side]);
        if (starts[side] < 0.0) kept.x = max(kept.x, finishes[side] < 0.0 ? 2.0 : crossing);
        else if (finishes[side] < 0.0) kept.y = min(kept.y, crossing);
    }
    ends = vec4(place_of(mix(a, b, kept.x)), place_of(mix(a, b, kept.y)));
    return kept.x < kept.y && max(a.z, b.z) > 0.0 && finite(ends.xyz) && finite(ends.w);
}

#endif
