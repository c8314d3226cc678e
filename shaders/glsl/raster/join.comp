#version 460
#extension GL_GOOGLE_include_directive : require

// Joins this process's samples with those of others. First each offers its depths as keys. The greatest key of
// a sample names the process that has won it, and then every other process marks that sample as foreign.

#include "raster/visibility.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

// Lines occlude nothing, in any process.
bool is_line(uint shape) {
    select_draw_of(shape);
    return DRAW.kind == LINES;
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, PICTURE))) return;
    Samples own = Samples(visibility_address(pixel));
    Samples keys = Samples(output_address(FRAME.keys, pixel, 8 * SAMPLE_COUNT));
    for (uint i = 0; i < SAMPLE_COUNT; ++i) {
        if (FRAME.joining == JOIN_OFFER) {
            uvec2 found = own.at[i];
            keys.at[i] = found.y == 0 ? uvec2(0) : uvec2(2 * FRAME.rank + uint(is_line(found.x)), found.y);
            continue;
        }
        uvec2 key = keys.at[i];
        bool is_own = FRAME.joining == JOIN_SHADE && key.x / 2 == FRAME.rank;
        if (key.y != 0 && !is_own) own.at[i] = uvec2(FOREIGN_SHAPE + key.x % 2, key.y);
    }
}
