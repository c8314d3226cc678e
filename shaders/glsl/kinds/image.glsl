// Images: a 2D field as a flat picture, which is not lit.

#ifndef IMAGE_GLSL
#define IMAGE_GLSL

#include "colours.glsl"
#include "vertices.glsl"

uint cell_index(vec2 cell) {
    vec2 cells = DRAW.cells;
    uvec2 at = uvec2(clamp(cell, vec2(0.0), cells - 1.0));
    return at.y * uint(cells.x) + at.x;
}

// A cell's scalar, or its colour.
vec3 cell_at(vec2 cell) {
    uint index = cell_index(cell);
    return DRAW.scalars_per == PER_VERTEX ? vec3(read_float(DRAW.scalars, index)) : given_colour(index);
}

// The blend of the four cells round a place. It branches before the loads, so that they overlap.
vec3 blended_cells(vec2 at) {
    vec2 low = floor(at - 0.5);
    vec2 rest = at - 0.5 - low;
    uvec4 indices = uvec4(cell_index(low), cell_index(low + vec2(1.0, 0.0)),
                          cell_index(low + vec2(0.0, 1.0)), cell_index(low + 1.0));
    vec3 values[4];
    if (DRAW.scalars_per == PER_VERTEX) {
        [[unroll]] for (int i = 0; i < 4; ++i) values[i] = vec3(read_float(DRAW.scalars, indices[i]));
    } else if (DRAW.colour_encoding == LINEAR_FLOATS) {
        [[unroll]] for (int i = 0; i < 4; ++i)
            values[i] = read_vector(DRAW.colours, DRAW.colour_words, indices[i]);
    } else {
        [[unroll]] for (int i = 0; i < 4; ++i) values[i] = given_colour(indices[i]);
    }
    return mix(mix(values[0], values[1], rest.x), mix(values[2], values[3], rest.x), rest.y);
}

// Where the ray through a place in the picture meets the image, as fractions of its sides.
vec2 image_coordinates(vec2 place) {
    vec3 origin = as_given(ray_origin(place));
    vec3 direction = as_given(ray_direction(place));
    vec3 first = as_given(position_of(0));
    if (IS_INSTANCED) {
        vec3 across = as_given(position_of(1)) - first;
        vec3 down = as_given(position_of(2)) - first;
        vec3 moment = cross(origin - first, direction);
        return vec2(dot(down, moment), -dot(across, moment)) / dot(across, cross(direction, down));
    }
    vec3 last = as_given(position_of(3));
    vec3 hit = origin + direction * ((first.z - origin.z) / direction.z);
    return (hit.xy - first.xy) / (last.xy - first.xy);
}

// It goes by the pixel's centre, since a place inside each of the two triangles would show the seam between
// them.
vec3 image_colour(vec2 centre) {
    vec2 at = image_coordinates(centre) * DRAW.cells;
    if (!finite(vec3(at, 0.0))) at = vec2(0.0);
    if (DRAW.scalars_per != PER_VERTEX && DRAW.colours_per != PER_VERTEX) return flat_colour() * DRAW.tint;
    vec3 value = vec3(0.0);
    if (DRAW.is_filtered != 0) value = blended_cells(at);
    if (DRAW.is_filtered == 0 || !finite(value)) value = cell_at(floor(at));
    return (DRAW.scalars_per == PER_VERTEX ? mapped_colour(value.x) : value) * flat_colour() * DRAW.tint;
}

#endif
