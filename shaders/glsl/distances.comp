#version 460
#extension GL_GOOGLE_include_directive : require
// Turns the depth of each pixel's first sample into its distance ahead of the camera, in the world's units.

#include "kinds/depth_bias.glsl"
#include "raster/visibility.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, PICTURE))) return;
    // A world with nothing solid has no visibility buffer.
    float depth = 0.0;
    if (given(push.visibility)) depth = Floats(pixel_address(push.visibility, pixel, 32)).at[1];
    float true_depth = depth;
    if (depth > 0.0) {
        select_draw_of(Words(pixel_address(push.visibility, pixel, 32)).at[0]);
        true_depth = unbiased_depth(depth);
    }
    float ahead = IS_ORTHOGRAPHIC ? (1.0 - 2.0 * true_depth) * VIEW.far : near_plane() / true_depth;
    float surface = depth > 0.0 ? ahead / BOUNDS.scale * VIEW.unit : uintBitsToFloat(0x7f800000);
    Depths distances = Depths(pixel_address(push.distances, pixel, 4));
    distances.at[0] = BOUNDS.is_refused != 0 ? uintBitsToFloat(0x7fc00000) : surface;
}
