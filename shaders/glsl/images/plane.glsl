// The map from the picture to the current image's cells.

#ifndef IMAGES_PLANE_GLSL
#define IMAGES_PLANE_GLSL

#include "vertices.glsl"

// Where the current instance of the image lies.
struct Plane {
    // The outer corner of its first cell, in fitted space.
    vec3 first;
    // A way in the world's axes, times this, is so many columns and rows, and a height above the image.
    mat3 duals;
};

Plane image_plane() {
    vec2 cells = DRAW.cells;
    vec3 first = position_of(0);
    if (!IS_INSTANCED) {
        vec2 scale = cells / as_given(position_of(3) - first).xy;
        return Plane(first, mat3(scale.x, 0.0, 0.0, 0.0, scale.y, 0.0, 0.0, 0.0, 1.0));
    }
    vec3 across = as_given(position_of(1) - first);
    vec3 down = as_given(position_of(2) - first);
    vec3 normal = normalize(cross(normalize(across), normalize(down)));
    mat2x3 square = mat2x3(cross(down, normal), cross(normal, across));
    vec2 scale = cells / dot(across, square[0]);
    return Plane(first, mat3(square[0] * scale.x, square[1] * scale.y, normal));
}

vec3 way_in_cells(Plane plane, vec3 way) {
    mat3 duals = plane.duals;
    return IS_INSTANCED ? as_given(way) * duals : as_given(way) * vec3(duals[0].x, duals[1].y, 1.0);
}

// Takes (x, y, 1), in pixels from `place`, to the point of the plane that is seen there, in cells, as
// (u w, v w, w). With perspective, w is 1 over that point's distance ahead of the eye. Otherwise it is 1.
mat3 cells_from_pixels(Plane plane, vec2 place) {
    vec2 pixel = 2.0 / VIEW.pixels;
    vec3 origin = way_in_cells(plane, ray_origin(place) - plane.first);
    vec3 ray = way_in_cells(plane, ray_direction(place));
    vec3 right = way_in_cells(plane, VIEW.right * pixel.x);
    vec3 down = way_in_cells(plane, VIEW.up * -pixel.y);
    if (IS_ORTHOGRAPHIC) {
        vec2 slope = ray.xy / ray.z;
        return mat3(vec3(VIEW.span * (right.xy - slope * right.z), 0.0),
                    vec3(VIEW.span * (down.xy - slope * down.z), 0.0),
                    vec3(origin.xy - slope * origin.z, 1.0));
    }
    vec3 w = vec3(right.z, down.z, ray.z) / -origin.z;
    return mat3(vec3(right.xy + origin.xy * w.x, w.x),
                vec3(down.xy + origin.xy * w.y, w.y),
                vec3(ray.xy + origin.xy * w.z, w.z));
}

// The column and the row that are seen at a place in the picture.
vec2 cell_seen_at(vec2 place) {
    vec3 at = cells_from_pixels(image_plane(), place)[2];
    return finite(at / at.z) ? floor(at.xy / at.z) : vec2(0.0);
}

// The cells that a step of a pixel to the right, and one down, cross at the point `at`, times w there.
mat2 steps_at(mat3 map, vec2 at) { return mat2(map[0].xy - at * map[0].z, map[1].xy - at * map[1].z); }

#endif
