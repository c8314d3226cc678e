// Finds a draw's bounding box from a sample of its vertices, so that the cost does not grow with it.

#ifndef BOXES_GLSL
#define BOXES_GLSL

#include "vertices.glsl"

REFERENCE buffer FitAt {
    // The bounds of the frame before.
    Bounds kept;
    // The sort keys of the box that the bounds pass has found, inverted for the low corner. Zeros between
    // frames.
    uint low_keys[3];
    uint high_keys[3];
};
#define FIT FitAt(push.fit)

// A thread asks for this many vertices before it waits for any.
const uint LOADS_IN_FLIGHT = 8;

struct Box {
    vec3 low;
    vec3 high;
};

const Box EMPTY_BOX = Box(vec3(3e38), vec3(-3e38));

bool is_empty(Box box) { return box.low.x > box.high.x; }

// Widens a box to hold what is within `reach` of `centre`, if that is finite.
void include(inout Box box, vec3 centre, vec3 reach) {
    if (!finite(abs(centre) + reach)) return;
    box.low = min(box.low, centre - reach);
    box.high = max(box.high, centre + reach);
}

// From keys such as `FitAt` has.
Box box_of_keys(uint low_keys[3], uint high_keys[3]) {
    if (high_keys[0] == 0) return EMPTY_BOX;
    Box box;
    [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
        box.low[axis] = from_sort_key(~low_keys[axis]);
        box.high[axis] = from_sort_key(high_keys[axis]);
    }
    return box;
}

// How the current draw is sampled: one corner from each run of `stride`.
struct Sampling {
    uint corners;
    uint stride;
    uint count;
};

Sampling sampling_of_draw() {
    uint corners = IS(GRID_KINDS) ? DRAW.max_vertices : corner_count();
    uint stride = corners / FIT_SAMPLES + 1;
    return Sampling(corners, stride, corners == 0 ? 0 : corners / stride + 1);
}

// It may be past the vertices.
uint sampled_vertex(Sampling sampling, uint i) {
    // Jittered, or a stride that divides a grid's rows would see only some of its columns.
    uint jitter = (i * 2654435761u >> 8) % sampling.stride;
    return vertex_at(min(i * sampling.stride + jitter, sampling.corners - 1));
}

float reach_of(uint vertex) { return IS(SPHERES) ? abs(radius_of(vertex)) : 0.0; }

// Adds one thread's share of the current draw's samples to a box, in the object's space.
void include_samples(inout Box box, uint thread, uint threads) {
    if (IS(IMAGE)) {
        include(box, local_from_object(image_corner(0)), vec3(0.0));
        include(box, local_from_object(image_corner(3)), vec3(0.0));
        return;
    }
    Sampling sampling = sampling_of_draw();
    for (uint first = thread; first < sampling.count; first += LOADS_IN_FLIGHT * threads) {
        uint vertices[LOADS_IN_FLIGHT];
        vec3 positions[LOADS_IN_FLIGHT];
        [[unroll]] for (uint k = 0; k < LOADS_IN_FLIGHT; ++k)
            vertices[k] = sampled_vertex(sampling, min(first + k * threads, sampling.count - 1));
        [[unroll]] for (uint k = 0; k < LOADS_IN_FLIGHT; ++k)
            positions[k] = stored_position(min(vertices[k], DRAW.max_vertices - 1));
        [[unroll]] for (uint k = 0; k < LOADS_IN_FLIGHT; ++k)
            if (vertices[k] < DRAW.max_vertices) 
                include(box, local_from_object(positions[k]), vec3(reach_of(vertices[k]) * local_scale()));
    }
}

#endif
