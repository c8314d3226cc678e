// The visibility buffer, and the other buffers of the picture's size.
//
// A sample holds a depth above the number of a shape, in 32 bits each. Both
// rasterisers keep the nearest shape, and of two at one depth the later. Zero is the sky.

#ifndef VISIBILITY_GLSL
#define VISIBILITY_GLSL

#include "camera.glsl"
#include "samples.glsl"

// A pixel of the visibility buffer or of the sums, as the halves of its four long words.
layout(buffer_reference, buffer_reference_align = 16, scalar) buffer Halves { uvec4 at[2]; };
// A pixel of the visibility buffer that has one sample.
layout(buffer_reference, buffer_reference_align = 8, scalar) buffer LoneSample { uvec2 it; };
// A pixel's samples, each a shape and a depth.
layout(buffer_reference, buffer_reference_align = 8, scalar) buffer Samples { uvec2 at[]; };
REFERENCE buffer Depths { float at[]; };

// The shape of a sample that another process has won. A line's has one more.
const uint FOREIGN_SHAPE = ~1u;

// The sums count light in units this small.
const float LIGHT_UNIT = 1.0 / 268435456.0;

// In a buffer that has the pictures of the piece.
address pixel_address(address first, ivec2 pixel, uint bytes) {
    return element(first, (view_in_piece() * PICTURE.y + pixel.y) * PICTURE.x + pixel.x, bytes);
}

// In one that has only the current strip, where there are strips.
address strip_address(address first, ivec2 pixel, uint bytes) {
    if (HAS_STRIPS) pixel.y -= int(push.part / BANDS_IN_STRIP * BANDS_IN_STRIP * FRAME.band_rows);
    return pixel_address(first, pixel, bytes);
}

// In one that has all the frame's pictures.
address output_address(address first, ivec2 pixel, uint bytes) {
    if (HAS_VIEWS) first = element(first, (current_view - FRAME.first_view) * bytes, PICTURE.x * PICTURE.y);
    return element(first, pixel.y * PICTURE.x + pixel.x, bytes);
}

address visibility_address(ivec2 pixel) { return strip_address(push.visibility, pixel, 8 * SAMPLE_COUNT); }

// A lone sample stands for all four.
vec4 depths_at(ivec2 pixel) {
    if (HAS_ONE_SAMPLE) return vec4(Depths(visibility_address(pixel)).at[1]);
    Halves samples = Halves(visibility_address(pixel));
    return uintBitsToFloat(uvec4(samples.at[0].yw, samples.at[1].yw));
}

// Reads a pixel's lone sample, and clears it.
uvec2 take_lone_sample(ivec2 pixel) {
    if (!given(push.visibility)) return uvec2(0);
    LoneSample lone = LoneSample(visibility_address(pixel));
    uvec2 taken = lone.it;
    if (taken.y != 0) lone.it = uvec2(0);
    return taken;
}

#endif
