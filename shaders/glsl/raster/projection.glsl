// The way from space to the picture.

#ifndef PROJECTION
#define PROJECTION

// Whose buffers are being read. A pass that serves every draw changes it.
uint current_draw;
#define DRAW_NUMBER current_draw
#include "attributes.glsl"
#include "footprints.glsl"

ivec2 PICTURE = ivec2(VIEW.pixels);

// Clip space's w, for what is so far ahead.
float w_at(float ahead) { return IS_ORTHOGRAPHIC ? 1.0 : ahead; }

// Clip space's x and y, and the distance ahead of the eye.
// Here and below, `precise` gives a vertex the same place in every shader that meets it, or triangles that share it could part.
vec3 to_clip(vec3 p) {
    precise vec3 clip = fma(VIEW.to_clip[0].xyw, p.xxx, fma(VIEW.to_clip[1].xyw, p.yyy, fma(VIEW.to_clip[2].xyw, p.zzz, VIEW.to_clip[3].xyw)));
    precise vec3 parts = (p - VIEW.eye) * VIEW.forward;
    precise float ahead = parts.x + parts.y + parts.z;
    return IS_ORTHOGRAPHIC ? vec3(clip.xy, ahead) : clip;
}

// In pixels, and a depth.
vec3 to_picture(vec3 clip) {
    precise float nearness = 1.0 / w_at(clip.z);
    precise vec3 place = vec3(fma(clip.xy * nearness, 0.5 * VIEW.pixels, 0.5 * VIEW.pixels), IS_ORTHOGRAPHIC ? depth_at(clip.z) : near_plane() * nearness);
    return place;
}

#endif
