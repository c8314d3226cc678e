// Tells the host what the pixels near a click see.

#ifndef HITS_GLSL
#define HITS_GLSL

#include "images/cells.glsl"
#include "images/plane.glsl"
#include "shading/fragments.glsl"

REFERENCE writeonly buffer HitsAt { Hit at[]; };

// The shares of a triangle's vertices in what is seen at `place`. A line's are those of its ends.
vec3 vertex_weights(Triangle triangle, vec2 place) {
    vec3 weights = weights_at(triangle.corners, place);
    if (!IS(LINES)) return weights;
    vec3 start = position_of(triangle.vertices.y);
    vec3 way = position_of(triangle.vertices.z) - start;
    float along = dot(triangle.corners * weights - start, way) / dot(way, way);
    along = along > 0.0 ? min(along, 1.0) : 0.0;
    return vec3(0.0, 1.0 - along, along);
}

// For a shape of the current draw, at a pixel of the square.
void send_hit(uint shape, ivec2 pixel) {
    uvec2 in_square = uvec2(pixel) + PICK_SIDE / 2 - uvec2(FRAME.pick_column, FRAME.pick_row);
    if (in_square.x >= PICK_SIDE || in_square.y >= PICK_SIDE) return;
    uvec3 vertices;
    vec3 weights = vec3(1.0, 0.0, 0.0);
    if (IS(POINT_KINDS)) {
        vertices = uvec3(select_point(shape));
    } else {
        Triangle triangle;
        find_triangle(shape, triangle);
        vertices = triangle.vertices;
        weights = vertex_weights(triangle, pixel + 0.5);
    }
    mat3 corners;
    [[unroll]] for (int i = 0; i < 3; ++i) corners[i] = local_from_object(object_position(vertices[i]));
    uint face = current_face();
    uint flat_place = flat_index(DRAW.scalars_per);
    if (IS(IMAGE)) {
        vec3 at = cells_from_pixels(image_plane(), pixel + 0.5)[2];
        face = cell_index(floor(at.xy / at.z));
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
