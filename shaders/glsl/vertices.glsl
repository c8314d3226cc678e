// The current draw's vertices. The caller checks a vertex against `DRAW.max_vertices` before it reads
// anything.

#ifndef VERTICES_GLSL
#define VERTICES_GLSL

#include "camera.glsl"
#include "instances.glsl"

// The vertex at a corner, where the corners of all the primitives are numbered in one run.
uint vertex_at(uint corner) {
    uint corners = corners_in_primitive();
    if (HAS_STRIDES && given(DRAW.indices))
        return read_strided(DRAW.indices, DRAW.index_strides, corner / corners, corner % corners);
    if (given(DRAW.indices)) return read_word(DRAW.indices, corner);
    if (!IS(SEGMENT_KINDS) || DRAW.path_segments == 0) return corner;
    uint segment = corner / 2;
    return segment + segment / DRAW.path_segments + corner % 2;
}

// An image is a grid of its four corners.
vec3 image_corner(uint vertex) {
    return vec3(mix(DRAW.image_low, DRAW.image_high, bvec2(vertex & 1, vertex & 2)), 0.0);
}

vec3 arrow_vector(uint arrow) { return DRAW.vector_scale * read_vector(DRAW.vectors, DRAW.vector_words, arrow); }

vec3 arrow_end(uint vertex) {
    vec3 tail = stored_position(vertex / 2);
    return vertex % 2 == 0 ? tail : tail + arrow_vector(vertex / 2);
}

vec3 object_position(uint vertex) {
    if (IS(ARROWS)) return arrow_end(vertex);
    if (IS(VOLUME)) return mix(VOLUME_DRAW.low, VOLUME_DRAW.high, bvec3(vertex & 1, vertex & 2, vertex & 4));
    return IS(IMAGE) ? image_corner(vertex) : stored_position(vertex);
}

vec3 local_from_object(vec3 position) {
    if (!HAS_OFFSETS) return posed(position);
    precise vec3 local = fma(posed(position), vec3(DRAW.scale), DRAW.offset);
    return local;
}

// The most that a length grows from the object's space to local space.
float local_scale() { return pose_scale() * (HAS_OFFSETS ? DRAW.scale : 1.0); }

vec3 fitted_from_object(vec3 stored) {
    vec3 position = fitted_from_local(local_from_object(stored));
#ifdef WATCH_GLSL
    watch_ball(position, 0.0);
#endif
    return position;
}

// In fitted space.
vec3 position_of(uint vertex) { return fitted_from_object(object_position(vertex)); }

// In fitted space, or zero where the draw has no normals.
vec3 given_normal(uint vertex) {
    if (!given(DRAW.normals)) return vec3(0.0);
    vec3 normal = HAS_STRIDES ? read_strided_vector(DRAW.normals, DRAW.normal_strides, 3, vertex)
                              : read_vector(DRAW.normals, DRAW.normal_words, vertex);
    return upright(posed_normal(normal));
}

// A sphere's radius in the object's space.
float radius_of(uint vertex) {
    if (!given(DRAW.radii)) return DRAW.radius;
    return DRAW.radius * Floats(element(DRAW.radii, vertex, HAS_STRIDES ? DRAW.radius_stride : 4)).at[0];
}

// A splat's standard deviations in the object's space.
vec3 scales_of(uint vertex) {
    return SPLAT_DRAW.scale * read_strided_vector(SPLAT_DRAW.scales, SPLAT_DRAW.scale_strides, 3, vertex);
}

// An arrow's head has so many times its shaft's radius, and is so many times as long as that radius.
const float HEAD_RADIUS = 2.6;
const float HEAD_LENGTH = 7.0;

// In the object's space. A short arrow shrinks as a whole, so that its head is at most half of it.
float shaft_radius(uint arrow) {
    vec3 vector = arrow_vector(arrow);
    float size = max(largest(abs(vector)), 1e-37);
    float arrow_length = size * length(vector / size);
    return DRAW.radius > 0.0 ? min(DRAW.radius, arrow_length * (0.5 / HEAD_LENGTH)) : 0.04 * arrow_length;
}

#endif
