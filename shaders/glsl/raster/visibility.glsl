// The visibility buffer, and the way from space to the picture.
//
// Each pixel has four samples. A sample holds a depth above the number of a shape, so an atomic maximum keeps
// the nearest, and of two at one depth the later, as the graphics pipeline does. Zero is the sky.

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require

// Whose buffers are being read. A pass that serves every draw changes it.
uint current_draw;
#define DRAW_NUMBER current_draw
#include "attributes.glsl"
#include "footprints.glsl"

layout(buffer_reference, buffer_reference_align = 8, scalar) buffer Longs { uint64_t at[]; };
// A pixel of the visibility buffer or of the sums, as the halves of its four long words.
layout(buffer_reference, buffer_reference_align = 16, scalar) buffer Halves { uvec4 at[2]; };
REFERENCE buffer Depths { float at[]; };

// The sums count light in units this small.
const float LIGHT_UNIT = 1.0 / 268435456.0;

ivec2 PICTURE = ivec2(VIEW.pixels);

address place_of(address first, ivec2 pixel, uint bytes) { return element(first, pixel.y * PICTURE.x + pixel.x, bytes); }

void plot(Longs samples, uint index, float depth, uint shape) {
    atomicMax(samples.at[index], packUint2x32(uvec2(shape, floatBitsToUint(depth))));
}

vec4 depths_at(ivec2 pixel) {
    Halves samples = Halves(place_of(push.visibility, pixel, 32));
    return uintBitsToFloat(uvec4(samples.at[0].yw, samples.at[1].yw));
}

uint draw_of(uint shape) {
    uint draw = 0;
    while (draw + 1 < VIEW.draw_count && shape >= DRAWS[draw + 1].first_shape) ++draw;
    return draw;
}

// `SAMPLES[index]` in 256ths of a pixel, with no table to look up.
ivec2 sample_place(uint index) { return ivec2(0xa020e060u >> 8 * index & 255u, 32 + 64 * index); }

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
