// Lines. A segment is a ribbon that faces the camera, as two triangles.

#ifndef LINES_GLSL
#define LINES_GLSL

#include "kinds/depth_bias.glsl"
#include "vertices.glsl"

// The current segment's start, twice, and its end.
uvec3 segment_vertices() {
    uint first_corner = current_shape & ~1u;
    uint start = vertex_at(first_corner);
    return uvec3(start, start, vertex_at(first_corner + 1));
}

// Widening in space, by an amount that grows with depth, keeps the width in pixels the same along the line.
float ribbon_half_width(vec3 end) {
    float ahead = IS_ORTHOGRAPHIC ? VIEW.span : dot(end - VIEW.eye, VIEW.forward);
    return drawn_width() * length(VIEW.up) / picture_height() * ahead;
}

// Behind the eye that width would be negative and the ribbon would twist, so an end stops at the near plane.
vec3 ribbon_end(vec3 own, vec3 other) {
    float ahead = dot(own - VIEW.eye, VIEW.forward) - near_plane();
    float other_ahead = dot(other - VIEW.eye, VIEW.forward) - near_plane();
    bool is_cut = ahead < 0.0 && other_ahead > 0.0;
    precise vec3 end = is_cut ? mix(own, other, ahead / (ahead - other_ahead)) : own;
    return end;
}

// The corners of the current half of the ribbon between two points. `across` is a unit vector to its side.
mat3 ribbon_triangle(vec3 first, vec3 second, out vec3 across) {
    across = normalize(cross(second - first, towards_eye(VIEW.eye - first)));
    vec3 start = ribbon_end(first, second);
    vec3 end = ribbon_end(second, first);
    precise vec3 at_start = across * ribbon_half_width(start);
    precise vec3 at_end = across * ribbon_half_width(end);
    bool is_first = current_shape % 2 == 0;
    precise mat3 corners = mat3(
        is_first ? start - at_start : end - at_end, start + at_start, is_first ? end - at_end : end + at_end);
    return corners;
}

// A line is lit as a thin tube. `across` runs from nothing on its axis to a unit vector at its side.
vec3 tube_normal(vec3 across, vec3 toward) {
    across *= 0.8 / max(length(across), 1.0);
    return normalize(across + toward * sqrt(1.0 - dot(across, across)));
}

#endif
