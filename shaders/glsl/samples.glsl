// A pixel's four samples, at Vulkan's standard places.

#ifndef SAMPLES_GLSL
#define SAMPLES_GLSL

// Corners are snapped to this many steps in a pixel, so that coverage is decided exactly, in integers.
const int SUBPIXELS = 256;

const vec2 SAMPLES[4] = {vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.125, 0.625), vec2(0.625, 0.875)};

// `SAMPLES[index]` in subpixels, with no table to look up.
ivec2 sample_place(uint index) { return ivec2(0xa020e060u >> 8 * index & 255u, 32 + 64 * index); }

// A bit for each sample inside a disc. `corner` is the pixel's, from the disc's centre.
uint disc_coverage(vec2 corner, float diameter) {
    uint covered = 0;
    for (int i = 0; i < 4; ++i)
        covered |= uint(4.0 * dot(corner + SAMPLES[i], corner + SAMPLES[i]) <= diameter * diameter) << i;
    return covered;
}

#endif
