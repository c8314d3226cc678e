// Images: a 2D field as a flat picture, which is not lit.

#ifndef IMAGE_GLSL
#define IMAGE_GLSL

#include "images/footprint.glsl"
#include "images/plane.glsl"

// The cells to a pixel above which an image is shrunken. It is over 1 by more than rounding.
const float SHRUNKEN = 1.0001;
// Up to this many, a blend of the four nearest cells gives each nearly its due, as a box filter does.
const float MAX_BLENDED = 1.25;

// It goes by the pixel's centre, since a place inside each of the two triangles would show the seam between
// them.
vec3 image_colour(vec2 centre) {
    if (!has_cells()) return flat_colour() * DRAW.tint;
    mat3 map = cells_from_pixels(image_plane(), centre);
    float w = map[2].z;
    vec2 at = map[2].xy / w;
    mat2 steps = steps_at(map, at) / w;
    // The squares of the columns and of the rows to a pixel.
    vec2 squares = steps[0] * steps[0] + steps[1] * steps[1];
    if (!(finite(vec3(at, squares.x + squares.y)) && w > 0.0)) {
        at = vec2(0.0);
        squares = vec2(1e30);
    }
    float square = max(squares.x, squares.y);
    bool is_filtered = DRAW.is_filtered != 0;
    if (is_filtered && square <= MAX_BLENDED * MAX_BLENDED) {
        vec3 value = blended_cells(at);
        if (finite(value)) return colour_of_value(value) * flat_colour();
    }
    vec3 mean;
    bvec2 is_blended = lessThan(squares, vec2(is_filtered ? 1.0 : 0.0));
    if (square > SHRUNKEN * SHRUNKEN && mean_colour(map, at, is_blended, mean)) return mean * flat_colour();
    return colour_of_value(cell_at(floor(at))) * flat_colour();
}

#endif
