// The memory in which the current view's splats are sorted, and what the passes that sort them share.
//
// Splats are sorted by depth once, a digit at a time. A last stage lists them for each bin of the picture, in that order.
// Each stage counts each chunk's splats for each digit or bin, turns the counts into offsets, and moves the splats.
//
// The lists have a fixed room. A bin whose list does not fit has none, and its tiles look through all the sorted splats.
// So the memory depends on the number of splats alone, however large they are.

#ifndef SPLATS_GLSL
#define SPLATS_GLSL

#include "camera.glsl"

#define BUFFERS FRAME.media_buffers

const uint DIGITS = 256;
const uint WARPS = MEDIA_THREADS / 32;
const uint SPLATS_IN_THREAD = SPLATS_IN_CHUNK / MEDIA_THREADS;

REFERENCE coherent buffer SplatHeadAt {
    // The inverted least key and the greatest. Each frame leaves them as zeros.
    uint low_key;
    uint high_key;
    // The splats that are in view, which are all that the stages after the first see.
    uint seen;
    uint unused;
    // For each digit or bin of the current stage.
    uint totals[SPLAT_BINS];
};
// The same memory, for a pass that does not change what it reads there.
REFERENCE restrict readonly buffer SettledHeadAt {
    uint low_key;
    uint high_key;
    uint seen;
    uint unused;
    uint totals[SPLAT_BINS];
};
// A key or a box, and a splat's number.
layout(buffer_reference, buffer_reference_align = 8, scalar) restrict readonly buffer PairAt { uvec2 it; };
layout(buffer_reference, buffer_reference_align = 8, scalar) writeonly buffer StoredPair { uvec2 it; };

// A splat in the picture. At an offset d from its centre, its opacity is
// `opacity * exp2(-square(narrowness * (d.x - skew * d.y)) - square(flatness * d.y))`.
// Unlike a conic's three terms, that loses no digits along a thin one.
struct Ellipse {
    vec2 centre;
    float narrowness;
    float skew;
    float flatness;
    float ahead;
    // In sRGB, and its opacity.
    vec4 colour;
};

// A pixel leaves out a splat that is fainter than this there.
const float LEAST_OPACITY = 1.0 / 255.0;

// The square root of the most that is taken from the exponent, where an ellipse of this opacity is drawn.
float reach_of(float opacity) { return sqrt(max(log2(opacity / LEAST_OPACITY), 0.0)); }

layout(buffer_reference, buffer_reference_align = 16, scalar) buffer EllipseWords { vec4 first; uvec4 second; };

address head_address() { return element(BUFFERS.heads, view_in_piece(), 4 * SPLAT_HEAD_WORDS); }
#define HEAD SettledHeadAt(head_address())

// In a buffer with so many bytes for each splat.
address splat_address(address first, uint index, uint bytes) {
    return element(first, view_in_piece() * BUFFERS.chunks * SPLATS_IN_CHUNK + index, bytes);
}

void store_ellipse(uint number, Ellipse ellipse) {
    EllipseWords words = EllipseWords(splat_address(BUFFERS.ellipses, number, ELLIPSE_BYTES));
    words.first = vec4(ellipse.centre, ellipse.narrowness, ellipse.skew);
    words.second = uvec4(floatBitsToUint(vec2(ellipse.flatness, ellipse.ahead)), packHalf2x16(ellipse.colour.rg),
                         packHalf2x16(ellipse.colour.ba));
}

Ellipse ellipse_of(uint number) {
    EllipseWords words = EllipseWords(splat_address(BUFFERS.ellipses, number, ELLIPSE_BYTES));
    vec4 first = words.first;
    uvec4 second = words.second;
    return Ellipse(first.xy, first.z, first.w, uintBitsToFloat(second.x), uintBitsToFloat(second.y),
                   vec4(unpackHalf2x16(second.z), unpackHalf2x16(second.w)));
}

// A box is a byte each for the first column and row of the cells that a splat touches, and then for the last.
uvec4 cells_of(uint box) { return uvec4(box) >> uvec4(0, 8, 16, 24) & 255; }
uvec4 bins_of(uint box) { return cells_of(box) >> (BUFFERS.bin_shift - BUFFERS.cell_shift); }

// One loop, since nested ones would part a warp's threads twice.
#define EACH_BIN(at, bins) \
    for (uvec2 at = bins.xy; at.y <= bins.w; at = at.x < bins.z ? uvec2(at.x + 1, at.y) : uvec2(bins.x, at.y + 1))

uint bin_number(uvec2 at) { return min(at.y * BUFFERS.bin_columns + at.x, SPLAT_BINS - 1); }

// The pairs that a stage after the first reads. The last digit's stage has put each one's box in place of its key.
address pair_address(uint stage, uint index) {
    return splat_address(stage % 2 == 0 ? BUFFERS.even_pairs : BUFFERS.odd_pairs, index, 8);
}

// A splat's key is the bits of its distance ahead, or 0 if it is not seen. The first stage's are in the order of the
// splats' numbers.
address key_address(uint number) { return element(pair_address(0, 0), number, 4); }

uint splats_in_stage(uint stage) { return stage == 0 ? BUFFERS.splat_count : min(HEAD.seen, BUFFERS.splat_count); }

uvec2 pair_at(uint stage, uint index) {
    if (stage == 0) return uvec2(Words(key_address(index)).at[0], index);
    return PairAt(pair_address(stage, index)).it;
}

// The digits are the top 24 bits of the way from the least key to the greatest.
uint digit_of(uint key, uint stage) {
    uint low = ~HEAD.low_key;
    uint dropped = uint(max(findMSB(int(HEAD.high_key - low)) + 1 - 8 * int(SORTED_DIGITS), 0));
    return (key - low) >> dropped + 8 * stage & DIGITS - 1;
}

address count_address(uint bucket, uint chunk) {
    return element(BUFFERS.counts, (view_in_piece() * SPLAT_BINS + bucket) * BUFFERS.chunks + chunk, 4);
}

address list_address(uint entry) { return element(element(BUFFERS.lists, view_in_piece(), 8 * BUFFERS.list_room), entry, 8); }

// Every thread of a workgroup calls this, and the OR of a warp's results has a bit for each of its threads that votes.
// In CUDA one thread gets them all.
uint bits_of_warp(bool vote) { return uint(vote) << gl_LocalInvocationIndex % 32; }

uint bits_before(uint bits) { return bitCount(bits & (1u << gl_LocalInvocationIndex % 32) - 1); }

#endif
