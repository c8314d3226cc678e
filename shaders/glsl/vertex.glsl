// What the vertex shaders of all primitives have in common.

#include "attributes.glsl"
#define DIRECTION out
#include "varyings.glsl"

// A primitive with a corner here is not drawn. It lies outside the near plane, and adds nothing to x, y or w, so clipping
// leaves a triangle with no area. z is so large that the new corners equal the other two exactly.
const vec4 NOWHERE = vec4(0.0, 0.0, 1e18, 0.0);

// Every position goes through this, since Vulkan does not say what a rasteriser makes of NaN or an infinity.
void put(vec4 clip, bool is_sound) { gl_Position = is_sound && finite(clip.xyz) && finite(clip.www) ? clip : NOWHERE; }

// Sets every output for a vertex, with its own normal if the draw has normals.
void emit(uint vertex) {
    bool exists = vertex < DRAW.vertices;
    if (!exists) vertex = 0;
    vec3 position = position_of(vertex);
    put(VIEW.to_clip * vec4(position, 1.0), exists && finite(position));
    to_eye = VIEW.eye - position;
    vec3 own = colour_of(vertex, position);
    colour = own * DRAW.tint, back_colour = own * DRAW.back_tint;
    material = material_of_draw();
    normal = own_normal(vertex);
}
