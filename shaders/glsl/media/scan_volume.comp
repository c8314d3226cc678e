#version 460
#extension GL_GOOGLE_include_directive : require
// Reads a volume once. It finds the least and the greatest scalar of each block and of the whole, and may copy the
// scalars into bricks. Neighbouring rays then read the same few cache lines, whichever way they run.
//
// Four threads share a block, each with one x. So a warp reads whole lines and writes whole sectors.

#include "dispatch.glsl"
#include "media/volume.glsl"

layout(local_size_x = MEDIA_THREADS) in;

layout(buffer_reference, buffer_reference_align = 16, scalar) writeonly buffer BrickRowAt { vec4 it; };
layout(buffer_reference, buffer_reference_align = 8, scalar) writeonly buffer BlockRangeAt { vec2 it; };

const uint BLOCKS_IN_WORKGROUP = MEDIA_THREADS / BLOCK_SIDE;

// Each thread's inverted least key, and its greatest.
shared uvec2 keys[MEDIA_THREADS];
shared uint low_key;
shared uint high_key;

float scalar_of_sample(uint index) {
    if (!HAS_MEDIA(WITH_COLOURS) || VOLUME_DRAW.sample_words == 1) return read_float(VOLUME_DRAW.samples, index);
    if (VOLUME_DRAW.sample_words == 4) return Floats(element(VOLUME_DRAW.samples, index, 16)).at[3];
    vec3 colour = read_vector(VOLUME_DRAW.samples, 3, index);
    return finite(colour) ? largest(colour) : uintBitsToFloat(0x7fc00000);
}

// Returns the keys of this thread's part of a block, and finds those of its finite scalars. Past the volume's
// end, the last sample is repeated.
uvec2 scan_block(uint block, inout uvec2 finite_keys) {
    uvec3 size = VOLUME_DRAW.size;
    uvec3 blocks = VOLUME_DRAW.blocks;
    uint lane = gl_LocalInvocationIndex % BLOCK_SIDE;
    uint row = block / blocks.x;
    uint layer = row / blocks.y;
    uint x = min(BLOCK_SIDE * (block - row * blocks.x) + lane, size.x - 1);
    uvec4 rows = min(BLOCK_SIDE * (row - layer * blocks.y) + uvec4(0, 1, 2, 3), size.y - 1) * size.x + x;
    vec4 scalars[BLOCK_SIDE];
    [[unroll]] for (uint z = 0; z < BLOCK_SIDE; ++z) {
        uint first = min(BLOCK_SIDE * layer + z, size.z - 1) * size.y * size.x;
        [[unroll]] for (uint y = 0; y < BLOCK_SIDE; ++y) scalars[z][y] = scalar_of_sample(first + rows[y]);
    }
    if (SCALAR_GRID.is_bricked != 0) {
        address brick = element(VOLUME_DRAW.bricks, block, 256);
        [[unroll]] for (uint z = 0; z < BLOCK_SIDE; ++z) {
            BrickRowAt stored = BrickRowAt(element(brick, BLOCK_SIDE * z + lane, 16));
            stored.it = scalars[z];
        }
    }
    uvec2 ends = uvec2(~0u, 0);
    [[unroll]] for (uint i = 0; i < BLOCK_SIDE * BLOCK_SIDE; ++i) {
        uint key = sort_key(scalars[i / BLOCK_SIDE][i % BLOCK_SIDE]);
        ends = uvec2(min(ends.x, key), max(ends.y, key));
    }
    if (finite(from_sort_key(ends.x)) && finite(from_sort_key(ends.y))) {
        finite_keys = uvec2(~ends.x, ends.y);
        return finite_keys;
    }
    uvec2 own = uvec2(0);
    [[unroll]] for (uint i = 0; i < BLOCK_SIDE * BLOCK_SIDE; ++i) {
        float scalar = scalars[i / BLOCK_SIDE][i % BLOCK_SIDE];
        uint key = sort_key(scalar);
        if (!is_nan(scalar)) own = max(own, uvec2(~key, key));
        if (finite(scalar)) finite_keys = max(finite_keys, uvec2(~key, key));
    }
    return own;
}

// `occupancy.comp` marks them.
void clear_region(uint region) {
    uvec3 counts = region_counts();
    StoredWord mark = StoredWord(element(VOLUME_DRAW.regions, region, 4));
    if (region < counts.x * counts.y * counts.z) mark.it = 0;
}

void main() {
    select_dispatched_draw();
    uint thread = gl_LocalInvocationIndex;
    uvec3 blocks = VOLUME_DRAW.blocks;
    uint block = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * BLOCKS_IN_WORKGROUP + thread / BLOCK_SIDE;
    bool exists = block < blocks.x * blocks.y * blocks.z;
    if (thread == 0) {
        low_key = 0;
        high_key = 0;
    }
    uvec2 finite_keys = uvec2(0);
    if (exists) keys[thread] = scan_block(block, finite_keys);
    barrier();
    if (exists && thread % BLOCK_SIDE == 0) {
        uvec2 own = max(max(keys[thread], keys[thread + 1]), max(keys[thread + 2], keys[thread + 3]));
        clear_region(block);
        BlockRangeAt range = BlockRangeAt(element(VOLUME_DRAW.block_ranges, block, 8));
        range.it = own.y == 0 ? vec2(3e38, -3e38) : clamp(vec2(from_sort_key(~own.x), from_sort_key(own.y)), -3e38, 3e38);
    }
    if (DRAW.is_range_automatic == 0) return;
    atomicMax(low_key, finite_keys.x);
    atomicMax(high_key, finite_keys.y);
    barrier();
    if (thread > 0) return;
    if (low_key > TALLIES.draws[current_draw].low_key) atomicMax(TALLIES.draws[current_draw].low_key, low_key);
    if (high_key > TALLIES.draws[current_draw].high_key) atomicMax(TALLIES.draws[current_draw].high_key, high_key);
}
