#version 460
#extension GL_GOOGLE_include_directive : require
// Notes, for each pixel, the farthest sample in the square of four pixels that starts there.

#include "raster/visibility.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, PICTURE))) return;
    vec4 depths = depths_at(pixel);
    for (int other = 1; other < 4; ++other)
        depths = min(depths, depths_at(min(pixel + ivec2(other & 1, other >> 1), PICTURE - 1)));
    // glslang can crash on a store through a cast of a call, so the reference has a name.
    Depths farthest = Depths(pixel_address(push.farthest, pixel, 4));
    farthest.at[0] = min(min(depths.x, depths.y), min(depths.z, depths.w));
}
