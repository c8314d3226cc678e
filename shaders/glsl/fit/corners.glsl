// The current draw's primitives, as the fit sees them: corners in local space, turned so that y is up.

#ifndef CORNERS_GLSL
#define CORNERS_GLSL

#include "vertices.glsl"

// How many of them count towards the geometry's corners. A grid's vertex counts once, and so does an image's
// cell, though the image is a grid with two primitives. A volume's corner counts for many of its samples.
uint weight_of_primitive() {
    if (IS(IMAGE)) return max(values_in_use(PER_VERTEX) / 2, 1);
    if (IS(VOLUME)) return VOLUME_DRAW.corner_weight;
    return IS(GRID) ? 1 : corners_in_primitive();
}

// What the user counts in a primitive.
uint parts_of_primitive() { return IS(IMAGE) ? values_in_use(PER_VERTEX) : 1; }

// The last number in a grid's row has no cell.
bool is_primitive(uint primitive) { return !IS(GRID_KINDS) || (primitive + 1) % DRAW.columns != 0; }

// It may be past the vertices.
uint vertex_of(uint primitive, uint corner) {
    if (IS(GRID_KINDS)) return primitive + corner % 2 + corner / 2 * DRAW.columns;
    return vertex_at(primitive * corners_in_primitive() + corner);
}

vec3 corner_position(uint vertex) { return upright(local_from_object(object_position(vertex))); }

// In the object's space. It is infinite for a sphere whose radius is negative, which cannot be drawn.
float corner_radius(uint vertex) {
    if (IS(TUBES)) return DRAW.radius;
    if (IS(SPLATS)) {
        vec3 scales = scales_of(vertex);
        return finite(scales) ? 2.0 * largest(abs(scales)) : uintBitsToFloat(0x7f800000);
    }
    if (IS(ARROWS)) return shaft_radius(vertex / 2) * (vertex % 2 == 0 ? 1.0 : HEAD_RADIUS);
    float radius = IS(SPHERES) ? radius_of(vertex) : 0.0;
    return radius < 0.0 ? uintBitsToFloat(0x7f800000) : radius;
}

#endif
