#version 460
#extension GL_GOOGLE_include_directive : require
// Counts a chunk's splats that have each digit, or that touch each bin.

#include "media/splats.glsl"

layout(local_size_x = MEDIA_THREADS) in;

shared uint counts[SPLAT_BINS];

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint stage = push.end;
    uint thread = gl_LocalInvocationIndex;
    uint chunk = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint first = chunk * SPLATS_IN_CHUNK;
    uint count = splats_in_stage(stage);
    if (first >= count) return;
    counts[thread] = 0;
    counts[MEDIA_THREADS + thread] = 0;
    uint words[SPLATS_IN_THREAD];
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i)
        words[i] = pair_at(stage, min(first + i * MEDIA_THREADS + thread, count - 1)).x;
    barrier();
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        if (first + i * MEDIA_THREADS + thread >= count) continue;
        if (stage == SORTED_DIGITS) {
            uvec4 bins = bins_of(words[i]);
            EACH_BIN(at, bins) atomicAdd(counts[bin_number(at)], 1);
        } else if (words[i] != 0) {
            atomicAdd(counts[digit_of(words[i], stage)], 1);
        }
    }
    barrier();
    for (uint bucket = thread; bucket < (stage == SORTED_DIGITS ? SPLAT_BINS : DIGITS); bucket += MEDIA_THREADS) {
        StoredWord stored = StoredWord(count_address(bucket, chunk));
        stored.it = counts[bucket];
    }
}
