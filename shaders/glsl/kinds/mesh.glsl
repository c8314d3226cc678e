// Meshes of triangles, or of quads.

#ifndef MESH_GLSL
#define MESH_GLSL

#include "vertices.glsl"

// `corners` is how many each face has.
uint index_at(uint face, uint corner, uint corners) {
    if (HAS_STRIDES) return read_strided(DRAW.indices, DRAW.index_strides, face, corner);
    return Words(element(DRAW.indices, face, 4 * corners)).at[corner];
}

uvec3 mesh_vertices() {
    if (!given(DRAW.indices)) return 3 * current_shape + uvec3(0, 1, 2);
    return uvec3(index_at(current_shape, 0, 3), index_at(current_shape, 1, 3), index_at(current_shape, 2, 3));
}

vec3 precise_cross(vec3 a, vec3 b) {
    precise vec3 product = a.yzx * b.zxy - a.zxy * b.yzx;
    return product;
}

// Whether the diagonal from a quad's first corner lies outside it. Every pass must find the same.
bool is_diagonal_outside(uvec4 quad) {
    vec3 origin = stored_position(quad.x);
    precise mat3 sides = mat3(
        stored_position(quad.y) - origin, stored_position(quad.z) - origin, stored_position(quad.w) - origin);
    precise mat3 scaled = sides * (1.0 / max(largest_entry(sides), 1e-37));
    precise vec3 parts = precise_cross(scaled[0], scaled[1]) * precise_cross(scaled[1], scaled[2]);
    precise float agreement = parts.x + parts.y + parts.z;
    return agreement < 0.0;
}

// The current half of a quad, which is cut from its first corner to its third unless that would leave it.
// If any index is past the vertices, both halves have one that is.
uvec3 quad_vertices() {
    uint face = current_shape / 2;
    uvec4 quad = uvec4(index_at(face, 0, 4), index_at(face, 1, 4), index_at(face, 2, 4), index_at(face, 3, 4));
    if (any(greaterThanEqual(quad, uvec4(DRAW.max_vertices)))) return uvec3(~0u);
    if (is_diagonal_outside(quad)) quad = quad.yzwx;
    return current_shape % 2 == 0 ? quad.xyz : quad.xzw;
}

// True for the corner of the current half that is opposite the diagonal.
bvec3 opposite_diagonal() { return bvec3(false, current_shape % 2 == 0, current_shape % 2 == 1); }

#endif
