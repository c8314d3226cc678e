// Cuts a triangle into pieces that are safe to rasterise. Include commands.glsl first.

#include "raster/clipping.glsl"

// Gives the corners of a triangle of the current draw. Returns false if it has an index past the vertices or a
// corner that is not finite, or cannot be seen.
bool project_triangle(uint primitive, uint triangle, out Corner a, out Corner b, out Corner c) {
    uvec3 vertices;
    mat3 corners;
    vec3 across;
    if (!find_triangle(primitive, triangle, vertices, corners, across)) return false;
    a = snap(to_clip(corners[0]));
    b = snap(to_clip(corners[1]));
    c = snap(to_clip(corners[2]));
    return shares_of(primitive, a, b, c) != UNSEEN;
}

bool needs_clipping(Corner a, Corner b, Corner c) { return !(a.is_plain && b.is_plain && c.is_plain); }

// Clips a triangle to a polygon, and returns the number of triangles in the fan round its first corner.
uint clip_to_fan(Corner a, Corner b, Corner c, out vec3 polygon[8]) {
    polygon[0] = a.clip;
    polygon[1] = b.clip;
    polygon[2] = c.clip;
    return max(clip_polygon(polygon), 2) - 2;
}
