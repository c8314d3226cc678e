// Reads a draw's buffers. They are reached by address, so no binding limits their size, and no
// hardware check guards them: every vertex number is checked before it is used.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_scalar_block_layout : require
#include "layout"

#ifndef BOUNDS_ACCESS
#define BOUNDS_ACCESS restrict readonly
#endif
#define REFERENCE layout(buffer_reference, buffer_reference_align = 4, scalar)
REFERENCE restrict readonly buffer ViewAt { View it; };
REFERENCE restrict readonly buffer DrawsAt { Draw at[]; };
REFERENCE BOUNDS_ACCESS buffer BoundsAt { Bounds it; };
REFERENCE restrict readonly buffer Floats { float at[]; };
REFERENCE restrict readonly buffer Words { uint at[]; };

layout(push_constant, scalar) uniform PushBlock { Push push; };
#define VIEW ViewAt(push.view).it
#define BOUNDS BoundsAt(push.bounds).it
#define DRAWS DrawsAt(push.draws).at
#ifndef DRAW_NUMBER
#define DRAW_NUMBER push.draw
#endif
#define DRAW DRAWS[DRAW_NUMBER]

layout(constant_id = 6) const bool IS_ORTHOGRAPHIC = false;
layout(constant_id = 7) const uint FORMS = 0;
#define HAS_FORM(wanted) ((FORMS & wanted) != 0 && DRAW.form == wanted)
layout(constant_id = 9) const uint UP = 0;

// By quarter turns about x, from +z towards +y.
vec3 turned(vec3 v, uint turns) {
    if (turns == 1) return vec3(v.x, v.z, -v.y);
    if (turns == 2) return vec3(v.x, -v.y, -v.z);
    if (turns == 3) return vec3(v.x, -v.z, v.y);
    return v;
}

// From the scene's axes to the shaders', in which y is up, and back.
vec3 upright(vec3 v) { return turned(v, UP); }
vec3 as_given(vec3 v) { return turned(v, 4 - UP); }

// Mesa 22 can read the wrong component where a shader loads only one of a vector's, so vectors are loaded whole.
float picture_height() {
    vec2 pixels = VIEW.pixels;
    return pixels.y;
}

// Its distance from the eye.
float near_plane() {
    vec4 shift = VIEW.to_clip[3];
    return IS_ORTHOGRAPHIC ? 0.0 : shift.z;
}

// The depth of what is so far ahead of the eye.
float depth_at(float ahead) { return IS_ORTHOGRAPHIC ? max(1.0 - ahead / VIEW.far, 1e-30) : near_plane() * (1.0 / ahead); }

// Through a place in the picture, as a camera with perspective would look. The sky is always seen so.
vec3 ray_through(vec2 place) {
    vec2 offset = 2.0 * place / VIEW.pixels - 1.0;
    return VIEW.forward + offset.x * VIEW.right - offset.y * VIEW.up;
}

vec3 ray_start(vec2 place) { return IS_ORTHOGRAPHIC ? VIEW.eye + VIEW.span * (ray_through(place) - VIEW.forward) : VIEW.eye; }
vec3 ray_way(vec2 place) { return IS_ORTHOGRAPHIC ? VIEW.forward : ray_through(place); }

// Back along the ray that sees a point, given the way from that point to the eye.
vec3 towards_eye(vec3 to_eye) { return IS_ORTHOGRAPHIC ? -VIEW.forward * max(-dot(to_eye, VIEW.forward), 1e-12) : to_eye; }

bool given(address buffer_address) { return buffer_address != address(0); }

bool finite(vec3 v) { return all(lessThan(floatBitsToUint(abs(v)), uvec3(0x7f800000))); }

// Drivers may work out an array element's offset in 32 bits, and a buffer can be larger than that.
address element(address first, uint index, uint bytes) {
    uint high, low, carry;
    umulExtended(index, bytes, high, low);
    low = uaddCarry(first.x, low, carry);
    return address(low, first.y + high + carry);
}

uint read_word(address buffer_address, uint index) { return Words(element(buffer_address, index, 4)).at[0]; }

vec3 read_vector(address buffer_address, uint words, uint vertex) {
    Floats floats = Floats(element(buffer_address, vertex, 4 * words));
    vec3 v = vec3(floats.at[0], floats.at[1], 0.0);
    if (words > 2) v.z = floats.at[2];
    return v;
}

// How many points, lines or triangles a draw has in this frame.
uint primitives(uint draw) {
    uint count = DRAWS[draw].capacity;
    if (DRAWS[draw].is_counted != 0) count = min(count, Words(DRAWS[draw].count).at[0]);
    return count;
}

// The vertex at place `corner` of a draw's primitives.
uint vertex_at(uint draw, uint corner) {
    return given(DRAWS[draw].indices) ? read_word(DRAWS[draw].indices, corner) : corner;
}

// 0 for anything but a sphere.
float radius_of(uint draw, uint vertex) {
    return DRAWS[draw].radius * (given(DRAWS[draw].radii) ? uintBitsToFloat(read_word(DRAWS[draw].radii, vertex)) : 1.0);
}
