#version 460
#extension GL_GOOGLE_include_directive : require
// Notes the farthest depths of one tile.

#include "raster/farthest.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

// Each pixel's own, with one more column and row.
shared float in_pixel[(TILE + 1) * (TILE + 1)];
// No depth is negative, so the least has the greatest inverted bits.
shared uint tile_bits;

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    if (gl_LocalInvocationIndex == 0) tile_bits = 0;
    for (uint i = gl_LocalInvocationIndex; i < (TILE + 1) * (TILE + 1); i += TILE * TILE) {
        uvec2 pixel = gl_WorkGroupID.xy * TILE + uvec2(i % (TILE + 1), i / (TILE + 1));
        vec4 depths = depths_at(min(ivec2(pixel), PICTURE - 1));
        in_pixel[i] = min(min(depths.x, depths.y), min(depths.z, depths.w));
    }
    barrier();
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, PICTURE))) {
        uint own = gl_LocalInvocationIndex + gl_LocalInvocationIndex / TILE;
        uint below = own + TILE + 1;
        float depth = min(min(in_pixel[own], in_pixel[own + 1]), min(in_pixel[below], in_pixel[below + 1]));
        // glslang can crash on a store through a cast of a call, so the reference has a name.
        Depths square = Depths(farthest_in_square(pixel));
        square.at[0] = depth;
        atomicMax(tile_bits, ~floatBitsToUint(depth));
    }
    barrier();
    Depths tile = Depths(farthest_in_tile(pixel));
    if (gl_LocalInvocationIndex == 0) tile.at[0] = uintBitsToFloat(~tile_bits);
}
