#version 460
#extension GL_GOOGLE_include_directive : require
// Copies the attachments' depths and shapes to the visibility buffer, which starts as zeros.

#extension GL_EXT_samplerless_texture_functions : require
#include "raster/visibility.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) uniform texture2DMS shape_image;
layout(binding = 1) uniform texture2DMS depth_image;

// A sample's shape and the bits of its depth.
uvec2 sample_at(ivec2 pixel, int index) {
    uint shape = packUnorm4x8(texelFetch(shape_image, pixel, index));
    return uvec2(shape, floatBitsToUint(texelFetch(depth_image, pixel, index).x));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, PICTURE))) return;
    if (HAS_ONE_SAMPLE) {
        LoneSample lone = LoneSample(visibility_address(pixel));
        lone.it = sample_at(pixel, 0);
        return;
    }
    uvec4 front = uvec4(sample_at(pixel, 0), sample_at(pixel, 1));
    uvec4 back = uvec4(sample_at(pixel, 2), sample_at(pixel, 3));
    if ((front | back) == uvec4(0)) return;
    Halves samples = Halves(visibility_address(pixel));
    samples.at[0] = front;
    samples.at[1] = back;
}
