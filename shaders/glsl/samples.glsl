// A pixel's samples: four at Vulkan's standard places, or one at its centre.

#ifndef SAMPLES_GLSL
#define SAMPLES_GLSL

#include "memory.glsl"
#include "constants.glsl"

const uint SAMPLE_COUNT = HAS_ONE_SAMPLE ? 1 : 4;

// Corners are snapped to this many steps in a pixel, so that coverage is decided exactly, in integers.
const int SUBPIXELS = 256;


// In subpixels. The four are at (3, 1), (7, 3), (1, 5) and (5, 7) eighths of a pixel.
ivec2 sample_place(uint index) {
    return HAS_ONE_SAMPLE ? ivec2(SUBPIXELS / 2) : ivec2(0xa020e060u >> 8 * index & 255u, 32 + 64 * index);
}

// In pixels.
vec2 sample_offset(uint index) { return vec2(sample_place(index)) / SUBPIXELS; }

// A narrower disc, in pixels, could lie between the samples, and would flicker as it moved.
float min_diameter() { return HAS_ONE_SAMPLE ? 1.4143 : 1.0; }

// Whether a disc has one of a pixel's samples. `corner` is the pixel's, from the disc's centre.
bool disc_covers(vec2 corner, float diameter, uint index) {
    precise vec2 offset = corner + sample_offset(index);
    precise float square = fma(offset.x, offset.x, offset.y * offset.y);
    return square <= 0.25 * diameter * diameter;
}

// A bit for each sample that it has.
uint disc_coverage(vec2 corner, float diameter) {
    uint covered = 0;
    [[unroll]] for (uint i = 0; i < SAMPLE_COUNT; ++i) covered |= uint(disc_covers(corner, diameter, i)) << i;
    return covered;
}

#endif
