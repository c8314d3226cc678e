// The colours of the current image's cells, one at a time or blended with their neighbours.

#ifndef IMAGES_CELLS_GLSL
#define IMAGES_CELLS_GLSL

#include "colours.glsl"

uint cell_index(vec2 cell) {
    vec2 cells = DRAW.cells;
    uvec2 at = uvec2(clamp(cell, vec2(0.0), cells - 1.0));
    return at.y * uint(cells.x) + at.x;
}

// A cell's scalar, or its colour.
vec3 cell_at(vec2 cell) {
    uint index = cell_index(cell);
    return DRAW.scalars_per == PER_VERTEX ? vec3(scalar_at(index)) : given_colour(index);
}

// Whether its colours come from its cells, and not only from its instances.
bool has_cells() { return DRAW.scalars_per == PER_VERTEX || DRAW.colours_per == PER_VERTEX; }

float cell_opacity(vec2 cell) { return blended_opacity(uvec3(cell_index(cell)), vec3(1.0, 0.0, 0.0)); }

// The blend of the four cells round a place. It branches before the loads, so that they overlap.
vec3 blended_cells(vec2 at) {
    vec2 low = floor(at - 0.5);
    vec2 rest = at - 0.5 - low;
    uvec4 indices = uvec4(cell_index(low), cell_index(low + vec2(1.0, 0.0)),
                          cell_index(low + vec2(0.0, 1.0)), cell_index(low + 1.0));
    vec3 values[4];
    if (DRAW.scalars_per == PER_VERTEX) {
        [[unroll]] for (int i = 0; i < 4; ++i) values[i] = vec3(scalar_at(indices[i]));
    } else if (DRAW.colour_encoding == LINEAR_FLOATS) {
        [[unroll]] for (int i = 0; i < 4; ++i)
            values[i] = read_vector(DRAW.colours, DRAW.colour_words, indices[i]);
    } else {
        [[unroll]] for (int i = 0; i < 4; ++i) values[i] = given_colour(indices[i]);
    }
    return mix(mix(values[0], values[1], rest.x), mix(values[2], values[3], rest.x), rest.y);
}

// The colour of a cell's scalar or colour, or of a blend of them.
vec3 colour_of_value(vec3 value) {
    return (DRAW.scalars_per == PER_VERTEX ? mapped_colour(value.x) : value) * DRAW.tint;
}

// What a cell adds to a mean. Colours are averaged and not scalars, since the mean of two classes or of two
// extremes would be a value that no cell has. A map's colours are averaged in sRGB, along which the map runs
// evenly, so that a mix which is still on the map reads as the mean value. Given colours are light.
vec3 term_of_value(vec3 value) {
    vec3 colour = colour_of_value(value);
    if (DRAW.scalars_per == PER_VERTEX) return srgb_from_linear(clamp(colour, 0.0, 1.0));
    return is_nan(colour.r) || is_nan(colour.g) || is_nan(colour.b) ? vec3(0.0) : clamp(colour, 0.0, 1.0);
}

vec3 colour_of_mean(vec3 mean) { return DRAW.scalars_per == PER_VERTEX ? linear_from_srgb(mean) : mean; }

#endif
