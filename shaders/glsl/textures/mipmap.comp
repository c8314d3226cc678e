#version 460
#extension GL_GOOGLE_include_directive : require
// Makes one level of a draw's mipmap: the first from its texture, and each other from the level before.

#include "colours.glsl"
#include "dispatch.glsl"
#include "textures/mipmap.glsl"

layout(local_size_x = RASTER_THREADS) in;

vec4 given_texel(uint index) {
    vec3 colour = read_colour(DRAW.texels, DRAW.texel_words, DRAW.texel_encoding, index);
    float alpha = DRAW.uses_alpha != 0 ? read_alpha(DRAW.texels, DRAW.texel_words, DRAW.texel_encoding, index) : 1.0;
    return alpha * vec4(finite(colour) ? clamp(colour, 0.0, 6e4) : vec3(0.0), 1.0);
}

// The shares that three texels along a side of so many have in one of the next level. They follow the area that it
// covers, so a side that is odd loses no texel.
vec3 shares_along(int side, int at) {
    if (side == 1) return vec3(1.0, 0.0, 0.0);
    if (side % 2 == 0) return vec3(0.5, 0.5, 0.0);
    return vec3(side / 2 - at, side / 2, at + 1) / float(side);
}

vec4 mean_of(MipLevel larger, ivec2 at) {
    vec3 across = shares_along(larger.size.x, at.x);
    vec3 down = shares_along(larger.size.y, at.y);
    vec4 mean = vec4(0.0);
    [[unroll]] for (int y = 0; y < 3; ++y) {
        [[unroll]] for (int x = 0; x < 3; ++x) {
            float share = across[x] * down[y];
            if (share > 0.0) mean += share * mip_texel(larger, min(2 * at + ivec2(x, y), larger.size - 1));
        }
    }
    return mean;
}

void main() {
    select_dispatched_draw();
    MipLevel larger = mip_level(max(push.end, 1) - 1);
    MipLevel level = mip_level(push.end);
    uint columns = level.size.x;
    for (uint i = gl_GlobalInvocationID.x; i < columns * level.size.y; i += gl_NumWorkGroups.x * RASTER_THREADS) {
        ivec2 at = ivec2(i % columns, i / columns);
        vec4 value = push.end == 0 ? given_texel(i) : mean_of(larger, at);
        MipTexel texel = MipTexel(texel_address(level, at));
        texel.it = uvec2(packHalf2x16(value.rg), packHalf2x16(value.ba));
    }
}
