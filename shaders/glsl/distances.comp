#version 460
#extension GL_GOOGLE_include_directive : require
// Turns the depth of each pixel's first sample into its distance ahead of the camera, in the geometry's own units.

#include "geometry.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;
REFERENCE buffer Distances { float at[]; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = uvec2(VIEW.pixels);
    if (any(greaterThanEqual(pixel, size))) return;
    uint index = pixel.y * size.x + pixel.x;
    Distances own = Distances(element(push.distances, index, 4));
    // A scene with nothing solid has no visibility buffer.
    float depth = 0.0;
    if (given(push.visibility)) depth = Floats(element(push.visibility, index, 32)).at[1];
    float ahead = IS_ORTHOGRAPHIC ? (1.0 - depth) * VIEW.far : near_plane() / depth;
    float surface = depth > 0.0 ? ahead / BOUNDS.scale : uintBitsToFloat(0x7f800000);
    own.at[0] = BOUNDS.is_refused != 0 ? uintBitsToFloat(0x7fc00000) : surface;
}
