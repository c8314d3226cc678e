// Tells the host what the pixels near a click see.

#ifndef HITS_GLSL
#define HITS_GLSL

#include "shading/fragments.glsl"

REFERENCE writeonly buffer HitsAt { Hit at[]; };

// For a shape of the current draw, at a pixel of the square.
void send_hit(uint shape, ivec2 pixel) {
    uvec2 in_square = uvec2(pixel) + PICK_SIDE / 2 - uvec2(FRAME.pick_column, FRAME.pick_row);
    if (in_square.x >= PICK_SIDE || in_square.y >= PICK_SIDE) return;
    uvec3 vertices;
    vec3 weights = vec3(1.0, 0.0, 0.0);
    if (IS(POINT_KINDS)) {
        vertices = uvec3(select_point(shape));
    } else if (IS(ROD_KINDS)) {
        Rod rod;
        find_rod(shape, rod);
        vertices = rod.vertices.xyy;
        // An arrow stands for the place of its tail.
        float along = IS(ARROWS) ? 0.0 : fraction_along(rod, intersect_rod(rod, pixel + 0.5));
        weights = vec3(1.0 - along, along, 0.0);
    } else {
        Triangle triangle;
        find_triangle(shape, triangle);
        vertices = triangle.vertices;
        weights = vertex_weights(triangle, weights_at(triangle.corners, pixel + 0.5));
    }
    mat3 corners;
    [[unroll]] for (int i = 0; i < 3; ++i) corners[i] = local_from_object(object_position(vertices[i]));
    uint face = current_face();
    uint flat_place = flat_index(DRAW.scalars_per);
    if (IS(IMAGE)) {
        face = cell_index(cell_seen_at(pixel + 0.5));
        vertices = uvec3(face);
    }
    float value = 0.0;
    if (DRAW.scalars_per == PER_VERTEX)
        value = blended_scalar(vec3(scalar_at(vertices.x), scalar_at(vertices.y), scalar_at(vertices.z)), weights);
    if (DRAW.scalars_per > PER_VERTEX) value = scalar_at(flat_place);

    HitsAt hits = HitsAt(FRAME.hits);
    uint index = in_square.y * PICK_SIDE + in_square.x;
    hits.at[index].exists = 1;
    hits.at[index].object = DRAW.id;
    hits.at[index].instance = IS_INSTANCED ? current_instance : 0;
    hits.at[index].face = face;
    vec3 position = corners * weights;
    vec3 apart = vec3(length(corners[0] - position), length(corners[1] - position), length(corners[2] - position));
    hits.at[index].vertex = apart.x <= min(apart.y, apart.z) ? vertices.x : apart.y <= apart.z ? vertices.y : vertices.z;
    hits.at[index].position = position;
    hits.at[index].value = value;
}

#endif
