#version 460
#extension GL_GOOGLE_include_directive : require
// Says what a ray may meet in the window of 2×2×2 blocks that starts at each of a volume's blocks. For emission that is 1
// if anything may absorb, and otherwise 0. For maxima it is the level of the greatest value, times `level_sign`.
// A window that may absorb also marks each group of 2×2×2 regions that it starts in.

#include "dispatch.glsl"
#include "media/volume.glsl"

layout(local_size_x = MEDIA_THREADS) in;

layout(buffer_reference, buffer_reference_align = 8, scalar) restrict readonly buffer BlockRangeAt { vec2 it; };

void mark_regions(uvec3 block) {
    uvec3 strides = strides_of(region_counts());
    uvec3 region = block / REGION_SIDE;
    uvec3 parts[2] = uvec3[](strides * region, strides * (max(region, 1) - 1));
    [[unroll]] for (uint i = 0; i < 8; ++i) {
        StoredWord mark = StoredWord(element(VOLUME_DRAW.regions, parts[i % 2].x + parts[i / 2 % 2].y + parts[i / 4].z, 4));
        mark.it = 1;
    }
}

void main() {
    select_dispatched_draw();
    uvec3 blocks = VOLUME_DRAW.blocks;
    uint block = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * MEDIA_THREADS + gl_LocalInvocationIndex;
    if (block >= blocks.x * blocks.y * blocks.z) return;
    uvec3 at = uvec3(block % blocks.x, block / blocks.x % blocks.y, block / blocks.x / blocks.y);
    uvec3 strides = strides_of(blocks);
    uvec3 parts[2] = uvec3[](strides * at, strides * min(at + 1, blocks - 1));
    vec2 range = vec2(3e38, -3e38);
    [[unroll]] for (uint i = 0; i < 8; ++i) {
        uint other = parts[i % 2].x + parts[i / 2 % 2].y + parts[i / 4].z;
        vec2 own = BlockRangeAt(element(VOLUME_DRAW.block_ranges, other, 8)).it;
        range = vec2(min(range.x, own.x), max(range.y, own.y));
    }
    select_sampler();
    Transfer low = transfer_at(clamped_level_of(range.x));
    Transfer high = transfer_at(clamped_level_of(range.y));
    bool has_values = range.x <= range.y;
    float found = has_values && (low.integrals.a != high.integrals.a || low.opacity + high.opacity > 0.0) ? 1.0 : 0.0;
    if (VOLUME_DRAW.mode == MAXIMUM) found = has_values ? level_sign() * high.level : -3.0 * MAX_LEVEL;
    else if (found != 0.0) mark_regions(at);
    StoredWord stored = StoredWord(element(VOLUME_DRAW.occupancy, block, 4));
    stored.it = floatBitsToUint(found);
}
