// The spaces, and the ways between them.
//
// Local space is the world from an origin and in units that the host has chosen, so that floats keep the
// detail. A pose, and then the draw's scale and offset, take an object there. Fitted space is local space
// turned so that y is up, then centred and scaled by the bounds. The camera is in fitted space.
//
// `precise` gives a vertex the same place in every shader that meets it, or triangles that share it could
// part.

#ifndef CAMERA_GLSL
#define CAMERA_GLSL

#include "frame.glsl"

// By quarter turns about x, from +z towards +y.
vec3 turned(vec3 v, uint turns) {
    if (turns == 1) return vec3(v.x, v.z, -v.y);
    if (turns == 2) return vec3(v.x, -v.y, -v.z);
    if (turns == 3) return vec3(v.x, -v.z, v.y);
    return v;
}

// From the world's axes to those of fitted space, and back.
vec3 upright(vec3 v) { return turned(v, UP); }
vec3 as_given(vec3 v) { return turned(v, 4 - UP); }

vec3 fitted_from_local(vec3 position) {
    precise vec3 fitted = (upright(position) - BOUNDS.centre) * BOUNDS.scale;
    return fitted;
}

// The picture's size in pixels.
ivec2 PICTURE = ivec2(ViewsAt(views_address()).at[0].pixels);

// The first and the last pixel that a pass takes. Transparent layers hold a band of the rows, and the other buffers of
// a very large picture hold a strip.
const bool IS_LAYERED = DESTINATION == TO_LAYERS || DESTINATION == TO_TAIL;
const bool IS_BANDED = IS_LAYERED || HAS_STRIPS;
int rows_in_pass() { return int(FRAME.band_rows * (IS_LAYERED ? 1 : BANDS_IN_STRIP)); }
ivec2 FIRST_PIXEL = ivec2(0, IS_BANDED ? push.part * FRAME.band_rows : 0);
ivec2 LAST_PIXEL = ivec2(PICTURE.x, IS_BANDED ? min(FIRST_PIXEL.y + rows_in_pass(), PICTURE.y) : PICTURE.y) - 1;

// Mesa 22 can read the wrong component where a shader loads only one of a vector's, so vectors are loaded
// whole.
float picture_height() {
    vec2 pixels = VIEW.pixels;
    return pixels.y;
}

// The near plane's distance from the eye.
float near_plane() {
    vec4 shift = VIEW.clip_from_fitted[3];
    return IS_ORTHOGRAPHIC ? 0.0 : shift.z;
}

// The far plane's distance from the eye. An orthographic one stops short of the depth 0, which is nothing's.
float far_plane() { return IS_ORTHOGRAPHIC ? 0.9999 * VIEW.far : 3e38; }

// The depth of what is so far ahead of the eye. Orthographic depths start at a half, to leave room for a bias.
float depth_at(float ahead) {
    return IS_ORTHOGRAPHIC ? max(0.5 - 0.5 * ahead / VIEW.far, 1e-30) : near_plane() * (1.0 / ahead);
}

// The inverse of `depth_at`.
float distance_at(float depth) { return IS_ORTHOGRAPHIC ? (1.0 - 2.0 * depth) * VIEW.far : near_plane() / depth; }

// The height of a pixel, so far ahead of the eye.
float pixel_size(float ahead) {
    return 2.0 * length(VIEW.up) / picture_height() * (IS_ORTHOGRAPHIC ? VIEW.span : ahead);
}

// Clip space's w, for what is so far ahead of the eye.
float w_at(float ahead) { return IS_ORTHOGRAPHIC ? 1.0 : ahead; }

// Clip space's x and y, and the distance ahead of the eye.
vec3 clip_from_fitted(vec3 p) {
    mat4 m = VIEW.clip_from_fitted;
    precise vec3 clip = fma(m[0].xyw, p.xxx, fma(m[1].xyw, p.yyy, fma(m[2].xyw, p.zzz, m[3].xyw)));
    precise vec3 parts = (p - VIEW.eye) * VIEW.forward;
    precise float ahead = parts.x + parts.y + parts.z;
    return IS_ORTHOGRAPHIC ? vec3(clip.xy, ahead) : clip;
}

// A place in pixels, and a depth.
vec3 picture_from_clip(vec3 clip) {
    precise float nearness = 1.0 / w_at(clip.z);
    precise vec2 place = fma(clip.xy * nearness, 0.5 * VIEW.pixels, 0.5 * VIEW.pixels);
    precise float depth = IS_ORTHOGRAPHIC ? depth_at(clip.z) : near_plane() * nearness;
    return vec3(place, depth);
}

// The way through a place in the picture, as a camera with perspective would look. The sky is always seen so.
vec3 ray_through(vec2 place) {
    vec2 offset = 2.0 * place / VIEW.pixels - 1.0 - VIEW.principal;
    return VIEW.forward + offset.x * VIEW.right - offset.y * VIEW.up;
}

vec3 ray_origin(vec2 place) {
    return IS_ORTHOGRAPHIC ? VIEW.eye + VIEW.span * (ray_through(place) - VIEW.forward) : VIEW.eye;
}

vec3 ray_direction(vec2 place) { return IS_ORTHOGRAPHIC ? VIEW.forward : ray_through(place); }

// What is seen at a place in the picture, so far ahead of the eye.
vec3 point_at(vec2 place, float ahead) { return ray_origin(place) + ahead * ray_direction(place); }

// Back along the ray that sees a point, given the way from that point to the eye.
vec3 towards_eye(vec3 to_eye) {
    return IS_ORTHOGRAPHIC ? -VIEW.forward * max(-dot(to_eye, VIEW.forward), 1e-12) : to_eye;
}

#endif
