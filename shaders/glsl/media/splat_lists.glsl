// Where each bin's list of splats is.

#ifndef SPLAT_LISTS_GLSL
#define SPLAT_LISTS_GLSL

#include "media/prefix.glsl"
#include "media/splats.glsl"

// Stands for the start of a list that does not fit.
const uint NO_LIST = ~0u;

// Every thread calls this, as it would `prefix_sum`. It returns where the lists of its two bins start.
uvec2 find_list_starts() {
    uint bin = 2 * gl_LocalInvocationIndex;
    uvec2 lengths = uvec2(HEAD.totals[bin], HEAD.totals[bin + 1]);
    uvec2 starts = prefix_sum(lengths.x + lengths.y).x + uvec2(0, lengths.x);
    return mix(starts, uvec2(NO_LIST), greaterThan(starts + lengths, uvec2(BUFFERS.list_room)));
}

#endif
