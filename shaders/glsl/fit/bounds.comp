#version 460
#extension GL_GOOGLE_include_directive : require
// Adds a draw's bounding box to the frame's, in a world that has instances, or too many draws for the
// preparing pass to sample in turn. Every instance counts.

#include "dispatch.glsl"
#include "fit/boxes.glsl"

layout(local_size_x = RASTER_THREADS) in;

shared uint low_keys[3];
shared uint high_keys[3];
shared uint radius_bits;
// One thread decides this, since all must meet the same barriers.
shared bool has_few_instances;

// Joins the boxes of all the workgroup's threads, which must all call it.
Box join_boxes(Box own) {
    barrier();
    if (gl_LocalInvocationIndex < 3) {
        low_keys[gl_LocalInvocationIndex] = 0;
        high_keys[gl_LocalInvocationIndex] = 0;
    }
    barrier();
    if (!is_empty(own)) {
        [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
            atomicMax(low_keys[axis], ~sort_key(own.low[axis]));
            atomicMax(high_keys[axis], sort_key(own.high[axis]));
        }
    }
    barrier();
    return box_of_keys(low_keys, high_keys);
}

// With few instances the fit is as tight as if they were one object: each one's samples are posed.
void include_posed_samples(inout Box box, Sampling sampling, uint thread, uint threads) {
    for (uint i = thread; i < instance_count() * sampling.count; i += threads) {
        uint vertex = sampled_vertex(sampling, i % sampling.count);
        if (!select_instance(i / sampling.count) || vertex >= DRAW.max_vertices) continue;
        include(box, local_from_object(object_position(vertex)), vec3(reach_of(vertex) * local_scale()));
    }
}

// With many, each workgroup finds the box of the object's vertices and its largest radius, and poses that.
void include_posed_boxes(inout Box box, Sampling sampling, uint thread, uint threads) {
    Box object = EMPTY_BOX;
    float radius = 0.0;
    for (uint i = gl_LocalInvocationIndex; i < sampling.count; i += RASTER_THREADS) {
        uint vertex = sampled_vertex(sampling, i);
        if (vertex >= DRAW.max_vertices || !finite(reach_of(vertex))) continue;
        include(object, object_position(vertex), vec3(0.0));
        radius = max(radius, reach_of(vertex));
    }
    if (radius > 0.0) atomicMax(radius_bits, floatBitsToUint(radius));
    object = join_boxes(object);
    radius = uintBitsToFloat(radius_bits);

    vec3 centre = 0.5 * object.low + 0.5 * object.high;
    vec3 half_size = 0.5 * object.high - 0.5 * object.low;
    uint instances = is_empty(object) ? 0 : instance_count();
    for (uint instance = thread; instance < instances; instance += threads) {
        if (!select_instance(instance)) continue;
        mat3 spread = mat3(abs(world_from_object[0]), abs(world_from_object[1]), abs(world_from_object[2]));
        include(box, local_from_object(centre), spread * half_size * DRAW.scale + radius * local_scale());
    }
}

void main() {
    select_dispatched_draw();
    uint thread = gl_GlobalInvocationID.x;
    uint threads = gl_NumWorkGroups.x * RASTER_THREADS;
    Sampling sampling = sampling_of_draw();
    if (gl_LocalInvocationIndex == 0) {
        radius_bits = 0;
        has_few_instances = instance_count() <= MAX_POSED_SAMPLES / max(sampling.count, 1);
    }
    barrier();
    Box box = EMPTY_BOX;
    if (!IS_INSTANCED) include_samples(box, thread, threads);
    else if (has_few_instances) include_posed_samples(box, sampling, thread, threads);
    else include_posed_boxes(box, sampling, thread, threads);
    join_boxes(box);

    uint axis = gl_LocalInvocationIndex;
    if (axis >= 3 || high_keys[axis] == 0) return;
    // Few workgroups widen the frame's box, so most only read it.
    if (low_keys[axis] > FIT.low_keys[axis]) atomicMax(FIT.low_keys[axis], low_keys[axis]);
    if (high_keys[axis] > FIT.high_keys[axis]) atomicMax(FIT.high_keys[axis], high_keys[axis]);
}
