#version 460
#extension GL_GOOGLE_include_directive : require
// Counts a volume's scalars in equal bins over its range, for the overlay. Each workgroup writes counts of its own to
// host memory, so nothing is cleared first and no atomic crosses the bus.
//
// A large volume is cut into equal runs of samples, and a hash chooses one of each. A fixed stride would keep to a few
// of its planes.

#include "dispatch.glsl"
#include "media/volume.glsl"

layout(local_size_x = MEDIA_THREADS) in;

shared uint counts[HISTOGRAM_BINS];

// NaN where it is automatic and no scalar is finite.
vec2 ends_of_range() {
    if (DRAW.is_range_automatic == 0) return DRAW.range;
    DrawState state = BoundsAt(push.bounds).draws[current_draw];
    return vec2(from_sort_key(~state.low_key), from_sort_key(state.high_key));
}

float marched_sample(uint index) {
    uvec3 size = VOLUME_DRAW.size;
    uvec3 parts = index_parts(uvec3(index % size.x, index / size.x % size.y, index / size.x / size.y));
    return marched_scalar(parts.x + parts.y + parts.z);
}

// The result is the bits of the range's two ends, and then each workgroup's counts.
void store(uint word, uint value) {
    StoredWord stored = StoredWord(element(element(FRAME.histograms, push.end, 4 * HISTOGRAM_WORDS), word, 4));
    stored.it = value;
}

void main() {
    select_dispatched_draw();
    uint thread = gl_LocalInvocationIndex;
    if (thread < HISTOGRAM_BINS) counts[thread] = 0;
    barrier();
    select_sampler();
    vec2 ends = ends_of_range();
    uint samples = sample_count();
    uint run = (samples - 1) / HISTOGRAM_SAMPLES + 1;
    uint stride = run * HISTOGRAM_WORKGROUPS * MEDIA_THREADS;
    for (uint first = run * gl_GlobalInvocationID.x; first < samples; first += stride) {
        uint index = first + scrambled(first) % run;
        float value = marched_sample(min(index, samples - 1));
        if (index < samples && finite(value) && value >= min(ends.x, ends.y) && value <= max(ends.x, ends.y)) {
            float bin = clamp(level_of(value) * HISTOGRAM_BINS / CURVE_BINS, 0.0, float(HISTOGRAM_BINS - 1));
            atomicAdd(counts[min(uint(bin), HISTOGRAM_BINS - 1)], 1u);
        }
    }
    barrier();
    if (thread < HISTOGRAM_BINS) store(2 + gl_WorkGroupID.x * HISTOGRAM_BINS + thread, counts[thread]);
    if (gl_GlobalInvocationID.x < 2) store(thread, floatBitsToUint(thread == 0 ? ends.x : ends.y));
}
