// The current draw's mipmap. Its levels follow each other from the largest, which is the texture's size, and each has
// half the sides of the last, rounded down. A texel is four half floats: linear light times alpha, and alpha.

#ifndef MIPMAP_GLSL
#define MIPMAP_GLSL

#include "frame.glsl"

layout(buffer_reference, buffer_reference_align = 8, scalar) buffer MipTexel { uvec2 it; };

struct MipLevel {
    ivec2 size;
    // From `FRAME.mipmaps`.
    uint first;
};

MipLevel smaller_level(MipLevel level) {
    return MipLevel(max(level.size / 2, 1), level.first + level.size.x * level.size.y);
}

MipLevel mip_level(uint number) {
    MipLevel level = MipLevel(ivec2(DRAW.texture_size), DRAW.first_texel);
    for (uint i = 0; i < number; ++i) level = smaller_level(level);
    return level;
}

address texel_address(MipLevel level, ivec2 at) {
    return element(FRAME.mipmaps, level.first + at.y * level.size.x + at.x, 8);
}

vec4 mip_texel(MipLevel level, ivec2 at) {
    uvec2 halves = MipTexel(texel_address(level, at)).it;
    return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

#endif
