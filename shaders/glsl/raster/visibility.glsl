// The visibility buffer, and the other buffers of the picture's size.
//
// Each pixel has four samples. A sample holds a depth above the number of a shape, in 32 bits each. Both
// rasterisers keep the nearest shape, and of two at one depth the later. Zero is the sky.

#ifndef VISIBILITY_GLSL
#define VISIBILITY_GLSL

#include "camera.glsl"
#include "samples.glsl"

// A pixel of the visibility buffer or of the sums, as the halves of its four long words.
layout(buffer_reference, buffer_reference_align = 16, scalar) buffer Halves { uvec4 at[2]; };
REFERENCE buffer Depths { float at[]; };

// The sums count light in units this small.
const float LIGHT_UNIT = 1.0 / 268435456.0;

address pixel_address(address first, ivec2 pixel, uint bytes) {
    return element(first, pixel.y * PICTURE.x + pixel.x, bytes);
}

vec4 depths_at(ivec2 pixel) {
    Halves samples = Halves(pixel_address(push.visibility, pixel, 32));
    return uintBitsToFloat(uvec4(samples.at[0].yw, samples.at[1].yw));
}

#endif
