// What the vertex shaders of all primitives have in common.

#include "attributes.glsl"
#define DIRECTION out
#include "varyings.glsl"

// A primitive with a corner here is not drawn.
#define NOWHERE vec4(uintBitsToFloat(0x7fc00000u))

// Sets every output for a vertex, with its own normal if the draw has normals.
void emit(uint vertex) {
    bool exists = vertex < DRAW.vertices;
    if (!exists) vertex = 0;
    vec3 position = position_of(vertex);
    gl_Position = exists && finite(position) ? VIEW.to_clip * vec4(position, 1.0) : NOWHERE;
    to_eye = VIEW.eye - position;
    vec3 own = colour_of(vertex, position);
    colour = own * DRAW.tint, back_colour = own * DRAW.back_tint;
    material = material_of_draw();
    normal = own_normal(vertex);
}
