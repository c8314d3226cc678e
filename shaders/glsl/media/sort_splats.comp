#version 460
#extension GL_GOOGLE_include_directive : require
// Moves a chunk's splats to their places by one digit, and keeps the order of those with the same digit. The chunk is
// sorted in shared memory first, so that neighbouring threads write neighbouring pairs.
//
// Each 32 threads, or *warp*, take a run of the chunk. They mark themselves in a word for their digit, and the marks
// before a thread's own give its rank. That needs no subgroup operations, whose width differs between devices.

#include "media/prefix.glsl"
#include "media/splats.glsl"

layout(local_size_x = MEDIA_THREADS) in;

// First each warp's marks and then its counts, for each digit. Later the chunk's keys and then its numbers.
shared uint words[2 * SPLATS_IN_CHUNK];
// For each digit, what takes a place in the chunk to one among all the splats.
shared uint shifts[DIGITS];

const uint SECOND_HALF = SPLATS_IN_CHUNK;
const uint ABSENT = ~0u;

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint stage = push.end;
    uint thread = gl_LocalInvocationIndex;
    uint chunk = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint count = splats_in_stage(stage);
    if (chunk * SPLATS_IN_CHUNK >= count) return;
    uint warp = thread / 32;
    uint own_bit = 1u << thread % 32;

    uvec2 pairs[SPLATS_IN_THREAD];
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        uint index = chunk * SPLATS_IN_CHUNK + (warp * SPLATS_IN_THREAD + i) * 32 + thread % 32;
        pairs[i] = pair_at(stage, min(index, count - 1));
        if (index >= count) pairs[i].x = 0;
    }
    uint before_chunk = Words(count_address(thread, chunk)).at[0];
    [[unroll]] for (uint i = 0; i < 2 * WARPS; ++i) words[i * DIGITS + thread] = 0;
    uvec2 before_digit = prefix_sum(HEAD.totals[thread]);
    SplatHeadAt head = SplatHeadAt(head_address());
    if (stage == 0 && chunk == 0 && thread == 0) head.seen = before_digit.y;

    uint places[SPLATS_IN_THREAD];
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        bool exists = pairs[i].x != 0;
        uint slot = warp * DIGITS + digit_of(pairs[i].x, stage);
        if (exists) atomicOr(words[slot], own_bit);
        barrier();
        uint marks = words[slot];
        uint earlier = words[SECOND_HALF + slot];
        barrier();
        places[i] = exists ? earlier + bits_before(marks) : ABSENT;
        if (exists) atomicAnd(words[slot], ~own_bit);
        if (places[i] == earlier) words[SECOND_HALF + slot] = earlier + bitCount(marks);
    }
    barrier();

    uint with_digit = 0;
    [[unroll]] for (uint other = 0; other < WARPS; ++other) {
        uint own = words[SECOND_HALF + other * DIGITS + thread];
        words[SECOND_HALF + other * DIGITS + thread] = with_digit;
        with_digit += own;
    }
    uvec2 in_chunk = prefix_sum(with_digit);
    words[thread] = in_chunk.x;
    shifts[thread] = before_digit.x + before_chunk - in_chunk.x;
    barrier();
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        uint digit = digit_of(pairs[i].x, stage);
        if (places[i] != ABSENT) places[i] += words[digit] + words[SECOND_HALF + warp * DIGITS + digit];
    }
    barrier();
    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        if (places[i] == ABSENT) continue;
        words[places[i]] = pairs[i].x;
        words[SECOND_HALF + places[i]] = pairs[i].y;
    }
    barrier();

    [[unroll]] for (uint i = 0; i < SPLATS_IN_THREAD; ++i) {
        uint place = i * MEDIA_THREADS + thread;
        if (place >= in_chunk.y) continue;
        uvec2 pair = uvec2(words[place], words[SECOND_HALF + place]);
        StoredPair stored = StoredPair(pair_address(stage + 1, shifts[digit_of(pair.x, stage)] + place));
        if (stage + 1 == SORTED_DIGITS) pair.x = Words(splat_address(BUFFERS.boxes, pair.y, 4)).at[0];
        stored.it = pair;
    }
}
