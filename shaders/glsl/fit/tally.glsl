// What passes gather of a frame's geometry, and what the fit remembers between frames.
//
// To tell strays from the rest in one reading, corners are sorted into shells round the geometry's core, each
// twice as wide as the last, with a hull and a count for each. The next core comes from a sample that is
// dealt into buckets: few of them get a stray, so their median box has none. A hash of its position chooses a
// corner and its bucket, so nothing depends on the order of rows.

#ifndef TALLY_GLSL
#define TALLY_GLSL

#include "fit/hull.glsl"

const uint SHELLS = 16;
// Workgroups take turns at copies of the shells, so that fewer contend.
const uint SHELL_COPIES = 16;
// The sort keys of a hull's supports, and then a count of corners.
const uint SHELL_WORDS = 16;
const uint BUCKETS = 64;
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
    // The frames since the fit began.
    uint age;
    uint has_strays;
    // 1 if the last tally was set aside, to be gathered again round a better core.
    uint is_repeating;
    // 1 if a tally is being gathered.
    uint is_gathering;
    Gathering gathering;
};

// It must stay within `FIT_BYTES`. Taking a tally leaves zeros in all but the state.
REFERENCE coherent buffer FitAt {
    uint shells[SHELL_COPIES * SHELLS * SHELL_WORDS];
    uint buckets[BOX_SUPPORTS * BUCKETS];
    // The corners of primitives that are not drawn.
    uint dropped_corners;
    FitState state;
};
#define FIT FitAt(push.fit)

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

// Few corners widen a hull, so most only read it.
void add_to_shell(uint shell, Hull hull, uint corners, Gathering gathering) {
    FitAt fit = FIT;
    uint first = first_word_of_shell(shell);
    uint words[SUPPORTS + 1];
    [[unroll]] for (uint i = 0; i <= SUPPORTS; ++i) words[i] = fit.shells[first + i];
    [[unroll]] for (uint i = 0; i < SUPPORTS; ++i) {
        uint key = sort_key(support_of(hull, i));
        if (key > words[i]) atomicMax(fit.shells[first + i], key);
    }
    // A count that is too many for strays need go no higher.
    if (shell > 0 && float(words[SUPPORTS]) * STRAYS_ONE_IN < gathering.corners)
        atomicAdd(fit.shells[first + SUPPORTS], corners);
}

// `position` stands for so many `corners`.
void offer_to_sample(vec3 position, uint corners, Gathering gathering) {
    uvec3 bits = floatBitsToUint(position);
    uint hash = mixed(bits.x + mixed(bits.y + mixed(bits.z)));
    float chance = float(hash / BUCKETS) / float(0xffffffffu / BUCKETS);
    if (gathering.is_complete == 0 || chance * gathering.corners > SAMPLED_CORNERS * float(corners)) return;
    FitAt fit = FIT;
    for (uint i = 0; i < BOX_SUPPORTS; ++i) {
        float support = i < 3 ? position[i % 3] : -position[i % 3];
        atomicMax(fit.buckets[i * BUCKETS + hash % BUCKETS], sort_key(support));
    }
}

#endif
