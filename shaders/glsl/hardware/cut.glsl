// Checks a triangle whole, before it is cut into pieces that are safe to rasterise.

#include "raster/clipping.glsl"

// Gives the corners of a triangle of the current draw. Returns false if it has an index past the vertices or
// a corner that is not finite, or cannot be seen.
bool project_triangle(uint triangle, out Corner a, out Corner b, out Corner c) {
    if (!find_corners(triangle, a, b, c)) return false;
    return shares_of(a, b, c, 1) != CULLED;
}
