// Puts a shape's sample in the rasteriser's destination.

#ifndef PLOT_GLSL
#define PLOT_GLSL

#include "clip_planes.glsl"
#include "kinds/depth_bias.glsl"
#include "occlusion/buffers.glsl"
#include "raster/atomics.glsl"
#include "transparency/buffers.glsl"

REFERENCE buffer PlottedWords { uint at[]; };

// A row of the visibility buffer, or of the shadow map.
address row_address(int y) {
    if (DESTINATION == TO_SHADOW_MAP) return shadow_texel_address(push.part, ivec2(0, y));
    return visibility_address(ivec2(0, y));
}

// Each layer keeps the nearer of two samples, and hands the other to the next. So in any order they end sorted.
void insert_in_layers(ivec2 pixel, uint index, uint64_t key) {
    [[unroll]] for (uint layer = 0; layer < LAYERS; ++layer) {
        Longs samples = Longs(layer_address(layer, pixel));
        uint64_t old = atomicMax(samples.at[index], key);
        if (old == 0 || old == key) return;
        if (old < key) key = old;
    }
    PlottedWords head = PlottedWords(FRAME.layers);
    if (head.at[0] == 0) atomicMax(head.at[0], 1);
}

#ifdef READS_COLOURS
#include "transparency/tail.glsl"
#endif

// `row` is the pixel's, and `index` picks one of its samples. The current draw has the shape.
void plot(address row, ivec2 pixel, uint index, float depth, uint shape) {
    // Points are kept or cut whole, and rays find the cut faces of spheres and rods.
    if (HAS_CLIP_PLANES && !IS(POINT_KINDS | ROD_KINDS)) {
        if (is_clipped(point_at(pixel + sample_offset(index), distance_at(unbiased_depth(depth))))) return;
    }
    if (DESTINATION == TO_SHADOW_MAP) {
        PlottedWords texel = PlottedWords(element(row, pixel.x, 4 * SHADOW_WORDS));
#ifdef READS_COLOURS
        if (DRAW.is_transparent != 0) {
            float opacity = rough_colour(shape, pixel, index).a;
            if (opacity == 0.0) return;
            uint opacity_byte = packUnorm4x8(vec4(opacity, 0.0, 0.0, 0.0));
            atomicMax(texel.at[1], (floatBitsToUint(depth) & ~255u) | opacity_byte);
            atomicMax(texel.at[2], (~floatBitsToUint(depth) & ~255u) | opacity_byte);
            add_thickness(texel, 3, thickness_units(opacity));
            return;
        }
#endif
        atomicMax(texel.at[0], floatBitsToUint(depth));
        return;
    }
    Longs samples = Longs(row);
    uint64_t key = packUint2x32(uvec2(shape, floatBitsToUint(depth)));
    if (IS_BANDED && !is_in_band(pixel.y)) return;
    if (DESTINATION == TO_VISIBILITY) {
        atomicMax(samples.at[SAMPLE_COUNT * pixel.x + index], key);
        return;
    }
    if (key < samples.at[SAMPLE_COUNT * pixel.x + index]) return;
    if (DESTINATION == TO_LAYERS) insert_in_layers(pixel, index, key);
#ifdef READS_COLOURS
    if (DESTINATION == TO_TAIL) add_to_tail(pixel, index, depth, shape);
#endif
}

#endif
