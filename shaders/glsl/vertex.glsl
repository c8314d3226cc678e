// What the vertex shaders of all primitives have in common.

#include "attributes.glsl"
#define DIRECTION out
#include "varyings.glsl"

// For every corner of a primitive that is not drawn. Some drivers do not clip points, so it is far outside any picture.
const vec4 AWAY = vec4(1e4, 1e4, 2.0, 1.0);
// For one corner of a triangle, whatever the others are. It lies outside the near plane, and adds nothing to x, y or w, so
// clipping leaves no area. z is so large that the new corners equal the other two exactly.
const vec4 NO_CORNER = vec4(0.0, 0.0, 1e18, 0.0);

// Every position is checked so, since Vulkan does not say what a rasteriser makes of NaN or an infinity.
bool is_sound(vec4 clip) { return finite(clip.xyz) && finite(clip.www); }

// Sets every output for a vertex, with its own normal if the draw has normals. One that cannot be drawn goes to `instead`.
void emit(uint vertex, vec4 instead) {
    bool exists = vertex < DRAW.vertices;
    if (!exists) vertex = 0;
    vec3 position = position_of(vertex);
    vec4 clip = VIEW.to_clip * vec4(position, 1.0);
    gl_Position = exists && finite(position) && is_sound(clip) ? clip : instead;
    to_eye = VIEW.eye - position;
    vec3 own = colour_of(vertex, position);
    colour = own * DRAW.tint, back_colour = own * DRAW.back_tint;
    material = material_of_draw();
    normal = own_normal(vertex);
}
