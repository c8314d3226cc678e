// The layout of the current image's pyramid. Level 0 is its cells, and a block of each further level holds
// the mean of 64 of the level before. `pyramid.rs` makes room for any such layout.

#ifndef IMAGES_PYRAMID_GLSL
#define IMAGES_PYRAMID_GLSL

#include "images/cells.glsl"

REFERENCE buffer PyramidAt { PyramidHead head; };
REFERENCE buffer Block { vec3 mean; };

// The most cells or blocks that a pixel reads. Many instances may fill the picture, so each gets fewer.
float max_taps() { return float(DRAW.max_instances > FEW_IMAGES ? MAX_TAPS_OF_MANY_IMAGES : MAX_IMAGE_TAPS); }

struct Level {
    uint number;
    // The logarithms of a block's sides, in cells.
    ivec2 shift;
    // The image's sides, in blocks. The last block may be a part of one.
    vec2 size;
    // The blocks of the levels before it, from level 1.
    uint first;
};

Level level_of_cells() { return Level(0, ivec2(0), DRAW.cells, 0); }

// `aspect` is as in `PyramidHead`.
Level next_level(Level level, int aspect) {
    ivec2 bits = findMSB(ivec2(DRAW.cells) - 1) + 1;
    int total = int(PYRAMID_LEVEL_BITS * (level.number + 1));
    int across = max(min(clamp((total + aspect) >> 1, 0, total), bits.x), total - bits.y);
    ivec2 shift = ivec2(across, total - across);
    uvec2 blocks = uvec2(ceil(level.size));
    uint first = level.number == 0 ? 0 : level.first + blocks.x * blocks.y;
    return Level(level.number + 1, shift, ldexp(DRAW.cells, -shift), first);
}

// The level is from 1.
Block block_at(Level level, vec2 block) {
    uvec2 blocks = uvec2(ceil(level.size));
    uvec2 at = min(uvec2(block), blocks - 1);
    // The head has the room of one block.
    return Block(element(DRAW.pyramid, 1 + level.first + at.y * blocks.x + at.x, 12));
}

// What a block of any level adds to a mean.
vec3 term_at(Level level, vec2 block) {
    if (level.number == 0) return term_of_value(cell_at(block));
    Block found = block_at(level, block);
    return found.mean;
}

#endif
