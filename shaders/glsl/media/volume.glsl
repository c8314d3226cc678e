// The current draw as a volume: where it is, and its values, opacities and colours.
//
// A *place* is in units of samples, with the axes in the order of its memory. A *level* is a value in units of the
// opacity curve's bins, so the range runs from 0 to `CURVE_BINS`.

#ifndef VOLUME_GLSL
#define VOLUME_GLSL

#include "clip_planes.glsl"
#include "colour_map.glsl"
#include "colours.glsl"
#include "vertices.glsl"

// A level's size is clamped to this, which keeps all that is worked out from it finite.
const float MAX_LEVEL = 4e6;

// The draws of volumes, with each instance of each. A pose that is not finite is passed over.
#define EACH_VOLUME(instance) \
    for (current_draw = FRAME.media_buffers.first_volume; current_draw < push.draw_count; ++current_draw) \
        for (uint instance = 0; instance < instance_count(); ++instance) \
            if (!IS_INSTANCED || select_instance(instance))

// The current instance in fitted space: its first sample, and the way from that to the last along each axis.
struct Box {
    vec3 corner;
    mat3 edges;
};

Box box_of_volume() {
    vec3 sides = (VOLUME_DRAW.high - VOLUME_DRAW.low) * (DRAW.scale * BOUNDS.scale);
    mat3 axes = IS_INSTANCED ? mat3(world_from_object) : mat3(1.0);
    mat3 edges = mat3(upright(axes[0]) * sides.x, upright(axes[1]) * sides.y, upright(axes[2]) * sides.z);
    if (VOLUME_DRAW.is_reversed != 0) edges = mat3(edges[2], edges[1], edges[0]);
    return Box(fitted_from_local(posed(VOLUME_DRAW.low) * DRAW.scale + DRAW.offset), edges);
}

// The place of its last sample.
vec3 last_place() { return vec3(VOLUME_DRAW.size - 1); }

uint sample_count() { return VOLUME_DRAW.size.x * VOLUME_DRAW.size.y * VOLUME_DRAW.size.z; }

// Those of a grid of this size whose rows have no gaps.
uvec3 strides_of(uvec3 size) { return uvec3(1, size.x, size.x * size.y); }

// Its regions along each axis.
uvec3 region_counts() { return (VOLUME_DRAW.blocks + REGION_SIDE - 1) / REGION_SIDE; }

// A hash, for choosing samples.
uint scrambled(uint number) {
    number = (number ^ number >> 16) * 0x9e3779b1u;
    number = (number ^ number >> 15) * 0x9e3779b1u;
    return number ^ number >> 16;
}

// A ray is at the place `origin + t * way` for each t of the ray that it was made from.
struct VolumeRay {
    vec3 origin;
    vec3 way;
    // The part of it that is inside the volume, and that no clip plane cuts away. It misses unless `first < last`.
    float first;
    float last;
    // Whether a clip plane makes each of those ends.
    bvec2 is_cut;
    // The optical depth in a unit of t, where the curve is 1.
    float extinction;
};

// `origin` and `direction` are in fitted space.
VolumeRay ray_in_volume(vec3 origin, vec3 direction) {
    Box box = box_of_volume();
    float unit = 1.0 / max(largest_entry(box.edges), 1e-37);
    mat3 edges = box.edges * unit;
    mat3 cofactors = mat3(cross(edges[1], edges[2]), cross(edges[2], edges[0]), cross(edges[0], edges[1]));
    vec3 scale = last_place() * unit / dot(edges[0], cofactors[0]);
    VolumeRay ray;
    ray.origin = (origin - box.corner) * cofactors * scale;
    ray.way = direction * cofactors * scale;

    vec3 way = mix(ray.way, vec3(1e-20), lessThan(abs(ray.way), vec3(1e-20)));
    vec3 to_low = -ray.origin / way;
    vec3 to_high = (last_place() - ray.origin) / way;
    ray.first = max(largest(min(to_low, to_high)), 0.0);
    ray.last = -largest(-max(to_low, to_high));
    ray.is_cut = bvec2(false);
    if (HAS_CLIP_PLANES) {
        KeptSpan kept = kept_span(origin, direction);
        ray.is_cut = bvec2(kept.first > ray.first, kept.last < ray.last);
        ray.first = max(ray.first, kept.first);
        ray.last = min(ray.last, kept.last);
    }
    if (!finite(ray.origin) || !finite(ray.way) || !finite(ray.last)) ray.last = -1.0;

    float longest = sqrt(largest(vec3(dot(edges[0], edges[0]), dot(edges[1], edges[1]), dot(edges[2], edges[2]))));
    float density = VOLUME_DRAW.density;
    density = density < 0.0 ? -density * unit / longest : density / BOUNDS.scale;
    ray.extinction = min(density * length(direction), 1e30) * DRAW.opacity;
    return ray;
}

// What is read at every step, of the current volume.
struct Sampler {
    // A value's level is `(value - low) * gain + bias`.
    float low;
    float gain;
    float bias;
    // Whether its range is automatic, and has only one value.
    bool is_even;
    float steepness;
    address scalars;
    address transfer;
    address occupancy;
};

Sampler current;

// An automatic range is between these sort keys, of which the first is inverted. Where it has only one value, zeros are
// empty and others are in its middle.
void select_range(uint low_key, uint high_key) {
    vec2 range = DRAW.range;
    if (DRAW.is_range_automatic != 0)
        range = high_key == 0 ? vec2(0.0) : vec2(from_sort_key(~low_key), from_sort_key(high_key));
    bool is_even = DRAW.is_range_automatic != 0 && range.x == range.y;
    current.is_even = is_even;
    current.low = range.x;
    current.gain = is_even ? 1.0 : clamp(0.5 * CURVE_BINS / (0.5 * range.y - 0.5 * range.x), -3e38, 3e38);
    current.bias = is_even && range.x != 0.0 ? 0.5 * CURVE_BINS : 0.0;
    current.transfer = element(FRAME.media, DRAW.medium + TRANSFER_OFFSET, 1);
}

void select_sampler() {
    DrawState state = BoundsAt(push.bounds).draws[current_draw];
    select_range(state.low_key, state.high_key);
    current.steepness = VOLUME_DRAW.steepness;
    current.scalars = SCALAR_GRID.scalars;
    current.occupancy = VOLUME_DRAW.occupancy;
}

float level_of(float value) { return fma(value - current.low, current.gain, current.bias); }
float clamped_level_of(float value) { return clamp(level_of(value), -MAX_LEVEL, MAX_LEVEL); }

// Levels times this rise with the values, even if the range is reversed.
float level_sign() { return current.gain < 0.0 ? -1.0 : 1.0; }

// Whether a level needs no clamping, and is not NaN.
bool is_ordinary(float level) { return floatBitsToUint(level) << 1 < floatBitsToUint(MAX_LEVEL) << 1; }

// Each axis's part of the index of the scalar at these coordinates.
uvec3 index_parts(uvec3 at) { return at * SCALAR_GRID.sample_strides + at / BLOCK_SIDE * SCALAR_GRID.block_strides; }

float marched_scalar(uint index) { return read_float(current.scalars, index); }

// The cell of a grid that has a place: its first corner, and how far the place is across it.
struct Cell {
    uvec3 first;
    vec3 across;
};

Cell cell_at(vec3 place, uvec3 size) {
    place = clamp(place, vec3(0.0), vec3(size - 1));
    uvec3 first = min(uvec3(place), size - 2);
    return Cell(first, place - vec3(first));
}

bvec3 corner_bits(uint corner) { return bvec3(corner & 1, corner & 2, corner & 4); }

float corner_weight(Cell cell, uint corner) {
    vec3 weights = mix(1.0 - cell.across, cell.across, corner_bits(corner));
    return weights.x * weights.y * weights.z;
}

// In a grid of this size whose rows have no gaps.
uint corner_index(Cell cell, uint corner, uvec3 size) {
    uvec3 at = cell.first + uvec3(corner_bits(corner));
    return at.x + size.x * (at.y + size.y * at.z);
}

bool is_nearest() { return HAS_MEDIA(WITH_NEAREST) && VOLUME_DRAW.is_nearest != 0; }

vec3 nearest_sample(vec3 place) { return clamp(floor(place + 0.5), vec3(0.0), last_place()); }

struct Reading {
    float level;
    // The weight of the samples that are not NaN. The level is the blend of those alone.
    float presence;
};

Reading reading_at(vec3 place) {
    if (is_nearest()) {
        uvec3 parts = index_parts(uvec3(nearest_sample(place)));
        float value = marched_scalar(parts.x + parts.y + parts.z);
        return is_nan(value) ? Reading(0.0, 0.0) : Reading(clamped_level_of(value), 1.0);
    }
    Cell cell = cell_at(place, VOLUME_DRAW.size);
    uvec3 near = index_parts(cell.first);
    uvec3 far = index_parts(cell.first + 1);
    uvec4 rows = uvec4(near.y, far.y, near.y, far.y) + uvec4(near.zz, far.zz);
    vec4 low, high;
    [[unroll]] for (uint i = 0; i < 4; ++i) {
        low[i] = marched_scalar(near.x + rows[i]);
        high[i] = marched_scalar(far.x + rows[i]);
    }
    vec4 edges = fma(high - low, cell.across.xxxx, low);
    vec2 sides = fma(edges.yw - edges.xz, cell.across.yy, edges.xz);
    float level = level_of(fma(sides.y - sides.x, cell.across.z, sides.x));
    if (is_ordinary(level)) return Reading(level, 1.0);

    vec2 sums = vec2(0.0);
    [[dont_unroll]] for (uint corner = 0; corner < 8; ++corner) {
        uvec3 parts = mix(near, far, corner_bits(corner));
        float value = marched_scalar(parts.x + parts.y + parts.z);
        if (!is_nan(value)) sums += corner_weight(cell, corner) * vec2(clamped_level_of(value), 1.0);
    }
    return sums.y > 0.0 ? Reading(sums.x / sums.y, sums.y) : Reading(0.0, 0.0);
}

// A `TransferBin`, which is read in whole vectors.
layout(buffer_reference, buffer_reference_align = 16, scalar) restrict readonly buffer TransferBinAt {
    vec4 integrals;
    uvec4 colour_and_line;
    vec2 ends;
    uint pieces;
    float remainder;
};

// The colour map and the opacity curve at a level. `TransferBin` says what the integrals are.
struct Transfer {
    float level;
    vec3 colour;
    float opacity;
    vec4 integrals;
    // Where bins are cut: the opacity's integral as the sum of a large part and a small one, which keeps its digits.
    vec2 area;
};

// A level at either end of the range, or rounded to just outside it, has the colour of that end. The quicker way moves
// the other edges a little too, which a steep piece would show.
uint entry_of(float level) {
    if (HAS_MEDIA(WITH_CUT_BINS) && level >= 0.0 && level < CURVE_BINS) return uint(level) + 1;
    return min(uint(max(fma(level, 0.99999, 1.001), 0.0)), CURVE_BINS + 1);
}

TransferBinAt bin_at(uint entry) { return TransferBinAt(element(current.transfer, entry, TRANSFER_BIN_BYTES)); }

// The entry of the piece that has a level, or the bin's own if it is not cut.
uint piece_of(uint entry, float level) {
    uvec2 pieces = uvec2(bin_at(entry).pieces) >> uvec2(0, 16) & 0xffff;
    [[dont_unroll]] while (pieces.x < pieces.y) {
        uint middle = (pieces.x + pieces.y + 1) / 2;
        pieces = level < bin_at(middle).ends.x ? uvec2(pieces.x, middle - 1) : uvec2(middle, pieces.y);
    }
    return max(pieces.x, entry);
}

Transfer transfer_at(float level) {
    uint entry = entry_of(level);
    float across = level - (float(entry) - 1.0);
    float beyond = 0.0;
    if (HAS_MEDIA(WITH_CUT_BINS)) {
        entry = piece_of(entry, level);
        // A piece may be very steep, so its line must stop at its ends.
        vec2 ends = bin_at(entry).ends;
        float within = clamp(level, ends.x, ends.y);
        across = within - ends.x;
        beyond = level - within;
    }
    TransferBinAt bin = bin_at(entry);
    uvec4 words = bin.colour_and_line;
    vec3 colour = vec3(unpackHalf2x16(words.x), unpackHalf2x16(words.y).x);
    vec2 line = uintBitsToFloat(words.zw);
    float opacity = fma(line.y, across, line.x);
    float area = fma(0.5 * line.y, across, line.x) * across;
    if (HAS_MEDIA(WITH_CUT_BINS)) area = fma(opacity, beyond, area);
    vec4 before = bin.integrals;
    vec2 parts = HAS_MEDIA(WITH_CUT_BINS) ? vec2(before.a, area + bin.remainder) : vec2(0.0);
    return Transfer(level, colour, opacity, fma(vec4(colour, 1.0), vec4(area), before), parts);
}

// The opacity times the colour at a level, and the opacity.
vec4 emission_at(float level) {
    Transfer transfer = transfer_at(level);
    return transfer.opacity * vec4(transfer.colour, 1.0);
}

// Colours are blended as they are stored. Those that carry their own opacity are weighted by it.
vec3 given_colour_at(vec3 place) {
    Cell cell = cell_at(is_nearest() ? nearest_sample(place) : place, VOLUME_DRAW.size);
    uint words = DRAW.colour_words;
    vec4 sums = vec4(0.0);
    [[dont_unroll]] for (uint corner = 0; corner < 8; ++corner) {
        uint index = corner_index(cell, corner, VOLUME_DRAW.size);
        vec3 colour = DRAW.colour_encoding == SRGB_BYTES ? unpackUnorm4x8(read_word(DRAW.colours, index)).rgb
                                                         : read_vector(DRAW.colours, words, index);
        float weight = corner_weight(cell, corner);
        if (VOLUME_DRAW.sample_words == 4) weight *= read_alpha(DRAW.colours, words, DRAW.colour_encoding, index) + 1e-6;
        if (finite(colour)) sums += weight * vec4(clamp(colour, 0.0, 1.0), 1.0);
    }
    vec3 colour = sums.rgb / max(sums.a, 1e-30);
    return DRAW.colour_encoding == LINEAR_FLOATS ? colour : linear_from_srgb(colour);
}

bool has_given_colours() { return HAS_MEDIA(WITH_COLOURS) && DRAW.colours_per == PER_VERTEX; }

// The colour of one value, from the colour map's own bins. Those of a `Transfer` may differ at their edges.
vec3 exact_colour(float level, vec3 place) {
    if (has_given_colours()) return given_colour_at(place);
    if (VOLUME_DRAW.uses_map == 0) return vec3(1.0);
    float fraction = current.is_even ? 0.5 : level / CURVE_BINS;
    // Blending may round a value at either end of the range to just outside it.
    return colour_in_map(abs(fraction - 0.5) < 0.50001 ? clamp(fraction, 0.0, 1.0) : fraction, false);
}

// What the current instance's colours are multiplied by.
vec3 volume_tint() {
    if (!IS_INSTANCED || DRAW.instance_colour_words == 0) return DRAW.tint;
    return DRAW.tint * read_colour(DRAW.instance_colours, DRAW.instance_colour_words, DRAW.instance_colour_encoding,
                                   current_instance);
}

#endif
