// Images: a 2D field as a flat picture, which is not lit.

#ifndef IMAGE_GLSL
#define IMAGE_GLSL

#include "colours.glsl"
#include "vertices.glsl"

// A cell's scalar, or its colour.
vec3 cell_at(vec2 cell) {
    vec2 cells = DRAW.cells;
    uvec2 at = uvec2(clamp(cell, vec2(0.0), cells - 1.0));
    uint index = at.y * uint(cells.x) + at.x;
    if (DRAW.scalars_per == PER_VERTEX) return vec3(read_float(DRAW.scalars, index));
    return DRAW.colours_per == PER_VERTEX ? given_colour(index) : vec3(1.0);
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
    vec3 value = cell_at(floor(at));
    if (DRAW.is_filtered != 0) {
        vec2 low = floor(at - 0.5);
        vec2 rest = at - 0.5 - low;
        vec3 first_row = mix(cell_at(low), cell_at(low + vec2(1.0, 0.0)), rest.x);
        vec3 second_row = mix(cell_at(low + vec2(0.0, 1.0)), cell_at(low + 1.0), rest.x);
        vec3 blend = mix(first_row, second_row, rest.y);
        if (finite(blend)) value = blend;
    }
    return (DRAW.scalars_per == PER_VERTEX ? mapped_colour(value.x) : value) * flat_colour() * DRAW.tint;
}

#endif
