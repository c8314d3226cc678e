#version 460
#extension GL_GOOGLE_include_directive : require
// Finds the least and the greatest of the finite scalars that a draw has in use, for an automatic range.

#include "dispatch.glsl"
#include "instances.glsl"

layout(local_size_x = RASTER_THREADS) in;

shared uint low_key;
shared uint high_key;

// Whether the instance, the arrow or the vertex that has this scalar can be drawn.
bool is_placed(uint scalar) {
    if (DRAW.scalars_per == PER_INSTANCE) return DRAW.pose_words == 0 || DRAW.world_stride != 0 || select_instance(scalar);
    if (IS(ARROWS)) return finite(stored_position(scalar) + read_vector(DRAW.vectors, DRAW.vector_words, scalar));
    if (DRAW.scalars_per != PER_VERTEX || IS(IMAGE)) return true;
    return finite(stored_position(scalar));
}

void main() {
    select_dispatched_draw();
    if (gl_LocalInvocationIndex == 0) {
        low_key = 0;
        high_key = 0;
    }
    barrier();
    uint count = values_in_use(DRAW.scalars_per);
    uint stride = gl_NumWorkGroups.x * RASTER_THREADS;
    uint low = 0;
    uint high = 0;
    // A thread asks for four before it waits for any.
    for (uint first = gl_GlobalInvocationID.x; first < count; first += 4 * stride) {
        uvec4 indices = min(first + uvec4(0, 1, 2, 3) * stride, count - 1);
        float scalars[4];
        [[unroll]] for (uint k = 0; k < 4; ++k) scalars[k] = scalar_at(indices[k]);
        [[unroll]] for (uint k = 0; k < 4; ++k) {
            uint key = sort_key(scalars[k]);
            bool counts = finite(scalars[k]);
            // Only a scalar that would widen the range is looked at.
            if (counts && (~key > low || key > high)) counts = is_placed(indices[k]);
            low = max(low, counts ? ~key : 0);
            high = max(high, counts ? key : 0);
        }
    }
    atomicMax(low_key, low);
    atomicMax(high_key, high);
    barrier();
    if (gl_LocalInvocationIndex > 0 || high_key == 0) return;
    atomicMax(TALLIES.draws[current_draw].low_key, low_key);
    atomicMax(TALLIES.draws[current_draw].high_key, high_key);
}
