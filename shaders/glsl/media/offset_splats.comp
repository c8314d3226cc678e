#version 460
#extension GL_GOOGLE_include_directive : require
// Replaces each chunk's count for one digit or bin by the sum of the earlier chunks', and notes their total.

#include "media/prefix.glsl"
#include "media/splats.glsl"

layout(local_size_x = MEDIA_THREADS) in;

REFERENCE buffer Counts { uint at[]; };

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint stage = push.end;
    uint bucket = gl_WorkGroupID.x;
    uint chunks = (splats_in_stage(stage) + SPLATS_IN_CHUNK - 1) / SPLATS_IN_CHUNK;
    Counts counts = Counts(count_address(bucket, 0));
    uint total = 0;
    for (uint start = 0; start < chunks; start += 4 * MEDIA_THREADS) {
        uint first = start + 4 * gl_LocalInvocationIndex;
        uvec4 own;
        [[unroll]] for (uint i = 0; i < 4; ++i) own[i] = first + i < chunks ? counts.at[first + i] : 0;
        uvec2 sums = prefix_sum(own.x + own.y + own.z + own.w);
        uint offset = total + sums.x;
        [[unroll]] for (uint i = 0; i < 4; ++i) {
            if (first + i < chunks) counts.at[first + i] = offset;
            offset += own[i];
        }
        total += sums.y;
        barrier();
    }
    if (gl_LocalInvocationIndex > 0) return;
    SplatHeadAt head = SplatHeadAt(head_address());
    head.totals[bucket] = total;
    if (stage == SORTED_DIGITS && bucket == 0) {
        head.low_key = 0;
        head.high_key = 0;
    }
}
