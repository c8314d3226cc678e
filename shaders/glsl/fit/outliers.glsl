// Takes a tally, and finds the hull of its geometry less any outliers. One workgroup does it.

#ifndef OUTLIERS_GLSL
#define OUTLIERS_GLSL

#include "fit/tally.glsl"

// Corners are outliers only if they would make the box this many times as large.
const float OUTLIER_RATIO = 50.0;
// With more, most of the others have too few positions to make a box.
const uint MAX_EMPTY_BUCKETS = 1;

// As `FitAt::shells`, with the copies joined.
shared float shell_words[SHELLS * SHELL_WORDS];
shared uint bucket_keys[2 * SAMPLE_WORDS];
shared uint median_keys[BOX_SUPPORTS];

// Moves the tally to shared memory, if there is one. All the workgroup's threads call it.
void take_tally(bool has_tally, bool has_sample) {
    FitAt fit = FIT;
    uint threads = gl_WorkGroupSize.x;
    for (uint word = gl_LocalInvocationIndex; has_tally && word < SHELLS * SHELL_WORDS; word += threads) {
        uint copies[SHELL_COPIES];
        [[unroll]] for (uint i = 0; i < SHELL_COPIES; ++i) copies[i] = fit.shells[i * SHELLS * SHELL_WORDS + word];
        uint key = 0;
        float sum = 0.0;
        [[unroll]] for (uint i = 0; i < SHELL_COPIES; ++i) {
            key = max(key, copies[i]);
            sum += float(copies[i]);
        }
        for (uint i = 0; key != 0 && i < SHELL_COPIES; ++i) fit.shells[i * SHELLS * SHELL_WORDS + word] = 0;
        shell_words[word] = word % SHELL_WORDS < SUPPORTS ? support_from_key(key) : sum;
    }
    uint bucket_words = has_tally && has_sample ? SAMPLE_WORDS : 0;
    for (uint word = gl_LocalInvocationIndex; word < 2 * bucket_words; word += threads) {
        bucket_keys[word] = fit.buckets[word];
        fit.buckets[word] = 0;
    }
    barrier();
    for (uint word = gl_LocalInvocationIndex; word < bucket_words; word += threads) {
        uint empty = 0;
        for (uint bucket = 0; bucket < BUCKETS; ++bucket) empty += uint(bucket_keys[bucket] == 0);
        uint own = word + (empty > MAX_EMPTY_BUCKETS ? SAMPLE_WORDS : 0);
        uint first = own / BUCKETS * BUCKETS;
        uint key = bucket_keys[own];
        uint rank = 0;
        for (uint other = first; other < first + BUCKETS; ++other)
            rank += uint(bucket_keys[other] < key || (bucket_keys[other] == key && other < own));
        if (rank == BUCKETS / 2) median_keys[word / BUCKETS] = key;
    }
    barrier();
}

Hull hull_of_shell(uint shell) {
    uint at = shell * SHELL_WORDS;
    return Hull(vec3(shell_words[at], shell_words[at + 1], shell_words[at + 2]),
                vec3(shell_words[at + 3], shell_words[at + 4], shell_words[at + 5]),
                vec4(shell_words[at + 6], shell_words[at + 7], shell_words[at + 8], shell_words[at + 9]));
}

// `base` and the shells up to `last`.
Hull hull_through(Hull base, uint last) {
    for (uint shell = 0; shell <= last; ++shell) base = joined(base, hull_of_shell(shell));
    return base;
}

// From the keys of a box's supports.
Core core_of(uint keys[BOX_SUPPORTS]) {
    Hull box = box_from_keys(keys);
    float reach = reach_of(box);
    return reach > 1e-30 ? Core(centre_of(box), reach) : Core(vec3(0.0), 0.0);
}

// Whether shells round one core serve for geometry that has the other.
bool are_alike(Core a, Core b) {
    float least = min(a.reach, b.reach);
    return max(a.reach, b.reach) <= 1.5 * least && largest(abs(a.centre - b.centre)) <= 0.5 * least;
}

// `whole` is `base` with every shell, which have so many `corners`. Returns whether it has left any out.
bool leave_out_outliers(inout Hull whole, Hull base, float corners) {
    uint last = SHELLS - 1;
    for (float outside = 0.0; last > 0; --last) {
        outside += shell_words[last * SHELL_WORDS + SUPPORTS];
        if (outside * OUTLIERS_ONE_IN >= corners) break;
    }
    Hull rest = hull_through(base, last);
    float limit = reach_of(whole) / OUTLIER_RATIO;
    if (!(reach_of(rest) > 0.0 && reach_of(rest) < limit)) return false;
    // The rest keeps the end of its own tail.
    limit = min(limit, 2.0 * reach_of(rest));
    for (uint shell = last + 1; shell < SHELLS; ++shell) {
        Hull wider = joined(rest, hull_of_shell(shell));
        if (reach_of(wider) >= limit) break;
        rest = wider;
    }
    whole = rest;
    return true;
}

// The hull of the tally that has been taken. It is empty if the tally must be gathered again.
Hull find_geometry(inout FitState state) {
    FitAt fit = FIT;
    Gathering used = state.gathering;
    if (used.is_complete != 0) {
        state.all_corners = used.corners;
        state.dropped_corners = float(fit.dropped_corners);
    }
    fit.dropped_corners = 0;
    float corners = used.corners - state.dropped_corners;
    Hull base = state.held;
    if (used.is_complete != 0) {
        base = EMPTY_HULL;
        state.gathering.core = corners > OUTLIERS_ONE_IN ? core_of(median_keys) : Core(vec3(0.0), 0.0);
    }
    Hull whole = hull_through(base, SHELLS - 1);
    Core core = state.gathering.core;
    bool may_have_outliers = core.reach > 0.0 && reach_of(whole) > 0.5 * OUTLIER_RATIO * core.reach;
    bool has_shells = are_alike(used.core, core);
    state.is_repeating = uint(may_have_outliers && !has_shells && state.is_repeating == 0);
    if (state.is_repeating != 0) return EMPTY_HULL;
    state.has_outliers = 0;
    if (may_have_outliers && has_shells) state.has_outliers = uint(leave_out_outliers(whole, base, corners));
    return whole;
}

#endif
