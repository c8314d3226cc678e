#version 460
#extension GL_GOOGLE_include_directive : require
// Notes how far ahead each pixel's first sample is: its opaque shape, or else the ground. It clears a strip, which
// is drawn again to be shaded.

#include "occlusion/buffers.glsl"

layout(local_size_x = PATTERN_SIDE * TILE, local_size_y = 2) in;

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    ivec2 pixel = FIRST_PIXEL + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(pixel, LAST_PIXEL))) return;
    uvec2 found = LoneSample(visibility_address(pixel)).it;
    if (HAS_STRIPS) {
        Samples samples = Samples(visibility_address(pixel));
        [[unroll]] for (uint i = 0; i < SAMPLE_COUNT; ++i) samples.at[i] = uvec2(0);
    }
    uint kind = 0;
    float ahead;
    if (found.y == 0) {
        ahead = distance_to_ground(first_sample(pixel));
    } else {
        ahead = distance_of_sample(found.x, uintBitsToFloat(found.y));
        if (found.x >= FOREIGN_SHAPE) {
            kind = found.x > FOREIGN_SHAPE ? LINES : 0;
        } else if ((KINDS & (POINTS | LINES)) != 0) {
            select_draw_of(found.x);
            kind = DRAW.kind;
        }
    }
    uint bits = floatBitsToUint(finite(ahead) ? max(ahead, 0.0) : 0.0) & 0x7ffffffeu;
    if (bits != 0) bits |= uint(kind == POINTS || kind == LINES) | uint(kind == LINES) << 31;
    StoredWord stored = StoredWord(distance_address(pixel));
    stored.it = bits;
}
