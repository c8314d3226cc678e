// What passes gather of a frame's geometry, and what the fit remembers between frames.
//
// To tell outliers from the rest in one reading, corners are sorted into shells round the geometry's core, each
// twice as wide as the last, with a hull and a count for each. The next core comes from a sample that is
// dealt into buckets: few of them get an outlier, so their median box has none. A hash of its position chooses a
// corner and its bucket, so nothing depends on the order of rows. Where many corners share few positions, as
// on a lattice, that leaves buckets empty, and a second sample by the corners' numbers stands in.

#ifndef TALLY_GLSL
#define TALLY_GLSL

#include "fit/hull.glsl"

const uint SHELLS = 16;
// Workgroups take turns at copies of the shells, so that fewer contend.
const uint SHELL_COPIES = 16;
// The sort keys of a hull's supports, and then a count of corners.
const uint SHELL_WORDS = 16;
const uint BUCKETS = 64;
const uint SAMPLE_WORDS = BOX_SUPPORTS * BUCKETS;
const float SAMPLED_CORNERS = 8192.0;

// A cube round most of the geometry. With a reach of 0 there is none, and all corners are in the first shell.
struct Core {
    vec3 centre;
    float reach;
};

// What a tally is gathered with.
struct Gathering {
    Core core;
    // The corners of all the draws.
    float corners;
    // 1 if every corner is gathered, and not only those that have left the bounds.
    uint is_complete;
};

struct FitState {
    // What the view holds.
    Hull held;
    // Where geometry has been in two frames running.
    Hull confirmed;
    // The last frame's geometry.
    Hull previous;
    // That of the frames in this period.
    Hull recent;
    // The corners of the last complete tally, and those of them that were not drawn.
    float all_corners;
    float dropped_corners;
    // The frames since the fit began.
    uint age;
    uint has_outliers;
    // 1 if the last tally was set aside, to be gathered again round a better core.
    uint is_repeating;
    // 1 if a tally is being gathered.
    uint is_gathering;
    Gathering gathering;
};

// Taking a tally leaves zeros in all but the state.
REFERENCE coherent buffer FitAt {
    uint shells[SHELL_COPIES * SHELLS * SHELL_WORDS];
    // The sample by position, and then the one by number.
    uint buckets[2 * SAMPLE_WORDS];
    // The corners of primitives that are not drawn.
    uint dropped_corners;
    FitState state;
};
#define FIT FitAt(push.fit)
// An array cannot have a size of 0, so this fails to compile if that outgrows `FIT_BYTES`. It allows the state 512 bytes.
struct FitRoom { uint spare[4 * (SHELL_COPIES * SHELLS * SHELL_WORDS + 2 * SAMPLE_WORDS) + 512 <= FIT_BYTES ? 1 : 0]; };

uint mixed(uint bits) {
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return bits ^ bits >> 16;
}

uint shell_of(vec3 position, Core core) {
    if (core.reach == 0.0) return 0;
    float reaches = max(largest(abs(position - core.centre)) / core.reach, 1.0);
    return min((floatBitsToUint(reaches) >> 23) - 127, SHELLS - 1);
}

uint first_word_of_shell(uint shell) {
    return ((gl_WorkGroupID.x + gl_WorkGroupID.z) % SHELL_COPIES * SHELLS + shell) * SHELL_WORDS;
}

// Few corners widen a hull, so most only read it. Unrolled, this would take registers from the rasterisers.
void add_to_shell(uint shell, Hull hull, uint corners, Gathering gathering) {
    FitAt fit = FIT;
    uint first = first_word_of_shell(shell);
    [[dont_unroll]] for (uint i = 0; i < SUPPORTS; ++i) {
        uint key = sort_key(support_of(hull, i));
        if (key > fit.shells[first + i]) atomicMax(fit.shells[first + i], key);
    }
    // A count that is too many for outliers need go no higher.
    if (shell > 0 && float(fit.shells[first + SUPPORTS]) * OUTLIERS_ONE_IN < gathering.corners)
        atomicAdd(fit.shells[first + SUPPORTS], corners);
}

// `position` stands for so many `corners`, and `number` tells it from the draw's others.
void offer_to_samples(vec3 position, uint number, uint corners, Gathering gathering) {
    if (gathering.is_complete == 0) return;
    uvec3 bits = floatBitsToUint(position);
    uvec2 hashes = uvec2(mixed(bits.x + mixed(bits.y + mixed(bits.z))), mixed(number + 0x9e3779b9u * (current_draw + 1)));
    FitAt fit = FIT;
    [[unroll]] for (uint which = 0; which < 2; ++which) {
        float chance = float(hashes[which] / BUCKETS) / float(0xffffffffu / BUCKETS);
        if (chance * gathering.corners > SAMPLED_CORNERS * float(corners)) continue;
        for (uint i = 0; i < BOX_SUPPORTS; ++i) {
            float support = i < 3 ? position[i % 3] : -position[i % 3];
            atomicMax(fit.buckets[which * SAMPLE_WORDS + i * BUCKETS + hashes[which] % BUCKETS], sort_key(support));
        }
    }
}

#endif
