// Blends the splats that touch a workgroup's tile, from the nearest, until they hide all that is behind.
//
// The workgroup looks through its bin's list, and queues the splats whose boxes touch the tile. It then loads a batch of
// those, one for each thread, and marks the *patches* of 8×4 pixels in which each ellipse reaches an open pixel. A
// warp has one patch, and takes only the splats that are marked for that.

#ifndef SPLAT_TILES_GLSL
#define SPLAT_TILES_GLSL

#include "media/pixel_ray.glsl"
#include "media/splat_lists.glsl"
#include "workload.glsl"

// No splat is wholly opaque.
const float MAX_OPACITY = 0.999;
// What is behind splats that leave so little open changes no stored value by half a byte.
const float LEAST_OPEN = 1.0 / 1024.0;
// The entries of the list that a thread looks at in one round.
const uint LOOKS = 4;
// It holds all of a round's entries, and what is left of a batch.
const uint QUEUE_ROOM = 2048;
// A turn is a round or a batch. A tile that needs more turns than this is too much work.
const uint MAX_TURNS = 1 << 16;
// The work of a turn, in pixels, and the turns that are charged for at a time.
const float TURN_WORK = 2048.0;
const uint CHARGED_TURNS = 32;

shared uint queue[QUEUE_ROOM];
shared uint round_marks[LOOKS * WARPS];
shared uint round_starts[LOOKS * WARPS + 1];
shared uint list_start;
// The batch. The first has an ellipse's centre from the tile's corner, its narrowness, and that times its skew. The second
// has its flatness, the logarithm of its opacity, its distance, and its number's bits.
shared vec4 shapes[MEDIA_THREADS];
shared vec4 weights[MEDIA_THREADS];
shared vec4 colours[MEDIA_THREADS];
shared uint patch_marks[WARPS * WARPS];
// For each patch, a bit for each pixel that no further splat can change.
shared uint closed_pixels[WARPS];
// The last turn after which some pixel was still open, and whether the frame has been refused.
shared uint last_open_turn;
shared uint is_given_up;

// Takes a round of the list from `first` on. Returns how many it has added to the queue, which had so many before.
uint queue_round(address list, uint first, uint end, uvec2 cell, uint queued) {
    uint thread = gl_LocalInvocationIndex;
    uvec2 pairs[LOOKS];
    bool touches[LOOKS];
    [[unroll]] for (uint i = 0; i < LOOKS; ++i)
        pairs[i] = PairAt(element(list, min(first + i * MEDIA_THREADS + thread, end - 1), 8)).it;
    [[unroll]] for (uint i = 0; i < LOOKS; ++i) {
        uvec4 cells = cells_of(pairs[i].x);
        touches[i] = all(lessThanEqual(uvec4(cells.xy, cell), uvec4(cell, cells.zw))) && first + i * MEDIA_THREADS + thread < end;
        uint bits = bits_of_warp(touches[i]);
        if (bits != 0) atomicOr(round_marks[i * WARPS + thread / 32], bits);
    }
    barrier();
    uint marks[LOOKS];
    [[unroll]] for (uint i = 0; i < LOOKS; ++i) marks[i] = round_marks[i * WARPS + thread / 32];
    if (thread < LOOKS * WARPS) {
        uint sum = 0;
        [[unroll]] for (uint word = 0; word < LOOKS * WARPS; ++word) sum += word <= thread ? bitCount(round_marks[word]) : 0;
        round_starts[thread + 1] = sum;
    }
    barrier();
    [[unroll]] for (uint i = 0; i < LOOKS; ++i) {
        uint place = queued + round_starts[i * WARPS + thread / 32] + bits_before(marks[i]);
        if (touches[i]) queue[place % QUEUE_ROOM] = pairs[i].y;
    }
    if (thread < LOOKS * WARPS) round_marks[thread] = 0;
    uint added = round_starts[LOOKS * WARPS];
    barrier();
    return added;
}

// A bit for each of a tile's rows or columns whose centre is within `reach` of `middle`.
uint bits_near(float middle, float reach) {
    vec2 ends = clamp(middle + vec2(0.49 - reach, 0.51 + reach), 0.0, float(MEDIA_TILE));
    return (1u << uint(ends.y)) - (1u << uint(ends.x));
}

// Every thread calls this, and one that `has_splat` loads the splat with this number.
void load_batch(bool has_splat, uint number, ivec2 corner) {
    uint thread = gl_LocalInvocationIndex;
    Ellipse ellipse = ellipse_of(has_splat ? min(number, BUFFERS.splat_count - 1) : 0);
    vec2 centre = ellipse.centre - vec2(corner);
    shapes[thread] = vec4(centre, ellipse.narrowness, -ellipse.narrowness * ellipse.skew);
    weights[thread] = vec4(ellipse.flatness, log2(ellipse.colour.a), ellipse.ahead, uintBitsToFloat(number));
    colours[thread] = ellipse.colour;
    float reach = reach_of(ellipse.colour.a);
    uint reached_rows = bits_near(centre.y, reach / ellipse.flatness);
    [[unroll]] for (uint band = 0; band < 4; ++band) {
        // The ellipse is widest in the band's row that is nearest to its centre.
        vec2 rows = vec2(0.5, 3.5) + 4.0 * float(band) - centre.y;
        float nearest = ellipse.flatness * clamp(0.0, rows.x, rows.y);
        float half_width = sqrt(max(reach * reach - nearest * nearest, 0.0)) / ellipse.narrowness + 1.5 * abs(ellipse.skew);
        uint columns = bits_near(centre.x + ellipse.skew * (rows.x + 1.5), half_width);
        // The lowest bit of a byte for each row.
        uint row_starts = has_splat ? (reached_rows >> 4 * band & 15) * 0x204081 & 0x1010101 : 0;
        [[unroll]] for (uint side = 0; side < 2; ++side) {
            uint pixels = (columns >> 8 * side & 255) * row_starts;
            uint bits = bits_of_warp((pixels & ~closed_pixels[2 * band + side]) != 0);
            if (bits != 0) atomicOr(patch_marks[(2 * band + side) * WARPS + thread / 32], bits);
        }
    }
}

// `place` is this thread's pixel's centre, from the tile's corner.
void blend_batch(vec2 place) {
    const float LEAST_EXPONENT = -7.9943534;
    uint word = 0;
    for (; word < WARPS && open_share() > LEAST_OPEN; ++word) {
        uint marks = patch_marks[gl_LocalInvocationIndex / 32 * WARPS + word];
        for (; marks != 0; marks &= marks - 1) {
            uint splat = 32 * word + findLSB(marks);
            vec4 shape = shapes[splat];
            vec4 weight = weights[splat];
            vec2 offset = place - shape.xy;
            vec2 roots = vec2(fma(shape.z, offset.x, shape.w * offset.y), weight.x * offset.y);
            float exponent = fma(-roots.x, roots.x, fma(-roots.y, roots.y, weight.y));
            if (exponent < LEAST_EXPONENT) continue;
            if (HAS_OTHERS && min(next_stop, next_march) < weight.z) advance_to(weight.z);
            add_splat(floatBitsToUint(weight.w), weight.z, colours[splat].rgb, min(exp2(exponent), MAX_OPACITY));
        }
        is_unfinished = is_unfinished || marks != 0;
    }
    is_unfinished = is_unfinished || word < WARPS && open_share() > LEAST_OPEN;
}

void charge_for_splats(float pixels) {
    current_draw = BUFFERS.first_splats;
    charge(pixels);
}

// Every thread calls this. One whose pixel does not exist only helps.
void blend_splats(ivec2 corner, bool exists) {
    uint thread = gl_LocalInvocationIndex;
    uint bin = bin_number(uvec2(corner) >> BUFFERS.bin_shift);
    uint end = HEAD.totals[bin];
    if (end == 0) return;
    if (thread < LOOKS * WARPS) round_marks[thread] = 0;
    if (thread < WARPS * WARPS) patch_marks[thread] = 0;
    if (thread < WARPS) closed_pixels[thread] = 0;
    if (thread == 0) {
        round_starts[0] = 0;
        last_open_turn = 0;
        is_given_up = WORKLOAD.is_refused;
    }
    uvec2 starts = find_list_starts();
    if (thread == bin / 2) list_start = bin % 2 == 0 ? starts.x : starts.y;
    barrier();
    address list = list_start == NO_LIST ? pair_address(SORTED_DIGITS, 0) : list_address(list_start);
    if (list_start == NO_LIST) end = splats_in_stage(SORTED_DIGITS);

    uint looked = 0;
    uint queued = 0;
    uint taken = 0;
    bool is_done = is_given_up != 0;
    for (uint turn = 1; turn <= MAX_TURNS && !is_done; ++turn) {
        if (turn % CHARGED_TURNS == 0) {
            if (thread == 0) {
                charge_for_splats(TURN_WORK * CHARGED_TURNS);
                is_given_up = WORKLOAD.is_refused;
            }
            barrier();
            is_done = is_given_up != 0;
        }
        if (queued - taken < MEDIA_THREADS && looked < end) {
            queued += queue_round(list, looked, end, uvec2(corner) >> BUFFERS.cell_shift, queued);
            looked += LOOKS * MEDIA_THREADS;
        } else {
            load_batch(taken + thread < queued, queue[(taken + thread) % QUEUE_ROOM], corner);
            taken = min(taken + MEDIA_THREADS, queued);
            barrier();
            if (exists) blend_batch(vec2(pixel - corner) + 0.5);
            bool is_open = exists && open_share() > LEAST_OPEN;
            if (is_open) last_open_turn = turn;
            uint closed = bits_of_warp(!is_open);
            if (closed != 0) atomicOr(closed_pixels[thread / 32], closed);
            barrier();
            is_done = is_done || last_open_turn != turn;
            if (thread < WARPS * WARPS) patch_marks[thread] = 0;
            barrier();
        }
        is_done = is_done || taken == queued && looked >= end;
    }
    is_unfinished = is_unfinished || !is_done;
}

#endif
