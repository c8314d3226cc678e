#version 460
#extension GL_GOOGLE_include_directive : require
// Adds a chunk of the sorted splats to the lists of the bins that they touch, in order. Each thread marks itself in each
// of its splat's bins, and the marks before its own give its place.

#include "media/splat_lists.glsl"

layout(local_size_x = MEDIA_THREADS) in;

shared uint marks[WARPS * SPLAT_BINS];
// Where each bin's next entry goes.
shared uint ends[SPLAT_BINS];

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint thread = gl_LocalInvocationIndex;
    uint chunk = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint count = splats_in_stage(SORTED_DIGITS);
    uint first = chunk * SPLATS_IN_CHUNK;
    if (first >= count) return;
    uint warp = thread / 32;
    uvec2 next = pair_at(SORTED_DIGITS, min(first + thread, count - 1));
    uvec2 earlier = uvec2(Words(count_address(2 * thread, chunk)).at[0], Words(count_address(2 * thread + 1, chunk)).at[0]);
    [[unroll]] for (uint i = 0; i < 2 * WARPS; ++i) marks[i * MEDIA_THREADS + thread] = 0;
    uvec2 starts = find_list_starts();
    [[unroll]] for (uint i = 0; i < 2; ++i) ends[2 * thread + i] = starts[i] == NO_LIST ? NO_LIST : starts[i] + earlier[i];

    for (uint end = min(first + SPLATS_IN_CHUNK, count); first < end; first += MEDIA_THREADS) {
        uvec2 pair = next;
        next = pair_at(SORTED_DIGITS, min(first + MEDIA_THREADS + thread, count - 1));
        uvec4 bins = first + thread < count ? bins_of(pair.x) : uvec4(1, 1, 0, 0);
        EACH_BIN(at, bins) atomicOr(marks[warp * SPLAT_BINS + bin_number(at)], 1u << thread % 32);
        barrier();
        EACH_BIN(at, bins) {
            uint bin = bin_number(at);
            uint entry = ends[bin];
            if (entry == NO_LIST) continue;
            entry += bits_before(marks[warp * SPLAT_BINS + bin]);
            [[unroll]] for (uint other = 0; other + 1 < WARPS; ++other) {
                if (other < warp) entry += bitCount(marks[other * SPLAT_BINS + bin]);
            }
            StoredPair stored = StoredPair(list_address(min(entry, BUFFERS.list_room - 1)));
            stored.it = pair;
        }
        barrier();
        [[unroll]] for (uint half_of_bins = 0; half_of_bins < 2; ++half_of_bins) {
            uint bin = half_of_bins * MEDIA_THREADS + thread;
            uint added = 0;
            [[unroll]] for (uint other = 0; other < WARPS; ++other) {
                added += bitCount(marks[other * SPLAT_BINS + bin]);
                marks[other * SPLAT_BINS + bin] = 0;
            }
            if (ends[bin] != NO_LIST) ends[bin] += added;
        }
        barrier();
    }
}
