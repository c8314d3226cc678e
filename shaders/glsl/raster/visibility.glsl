// The visibility buffer.
//
// Each pixel has four samples. A sample holds a depth above the number of a shape, in 32 bits each. Both rasterisers
// keep the nearest shape, and of two at one depth the later. Zero is the sky.

#include "raster/projection.glsl"

// A pixel of the visibility buffer or of the sums, as the halves of its four long words.
layout(buffer_reference, buffer_reference_align = 16, scalar) buffer Halves { uvec4 at[2]; };
REFERENCE buffer Depths { float at[]; };

// The sums count light in units this small.
const float LIGHT_UNIT = 1.0 / 268435456.0;

address place_of(address first, ivec2 pixel, uint bytes) { return element(first, pixel.y * PICTURE.x + pixel.x, bytes); }

vec4 depths_at(ivec2 pixel) {
    Halves samples = Halves(place_of(push.visibility, pixel, 32));
    return uintBitsToFloat(uvec4(samples.at[0].yw, samples.at[1].yw));
}

uint draw_of(uint shape) {
    uint draw = 0;
    for (uint end = VIEW.draw_count; draw + 1 < end;) {
        uint middle = (draw + end) / 2;
        if (shape >= DRAWS[middle].first_shape) draw = middle;
        else end = middle;
    }
    return draw;
}

// `SAMPLES[index]` in 256ths of a pixel, with no table to look up.
ivec2 sample_place(uint index) { return ivec2(0xa020e060u >> 8 * index & 255u, 32 + 64 * index); }
