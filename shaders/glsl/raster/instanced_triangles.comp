#version 460
#extension GL_GOOGLE_include_directive : require
// Gives each instance of a small mesh to a workgroup. Most of the triangles are smaller than a pixel.
//
// 1. Each vertex is transformed once, into shared memory. An instance that is out of view goes no further.
// 2. The triangles whose bounding boxes hold a sample are listed.
// 3. The threads share that list, so none waits on a triangle with nothing to fill.

#include "dispatch.glsl"
#include "raster/small_triangles.glsl"

layout(local_size_x = RASTER_THREADS) in;

// Triangles are listed this many at a time. A power of two.
const uint CHUNK = 1024;
// A bit for the near plane, and for each side of the picture.
const uint ALL_PLANES = 31;
const uint ALL_SAMPLES = (1u << SAMPLE_COUNT) - 1;

shared ivec2 places[MAX_SHARED_VERTICES];
// Negative for a corner that is not plain.
shared float depths[MAX_SHARED_VERTICES];
// The planes that some vertex is inside. Instances take turns at the two, so that one can be cleared
// meanwhile.
shared uint planes_passed[2];
// A ring. An entry is a triangle's place in its chunk, above a bit for each sample that it may cover.
shared uint listed[CHUNK];
shared uint listed_end;

uint planes_inside(vec3 clip) {
    float w = w_at(clip.z);
    return uint(clip.z >= near_plane()) | uint(clip.x >= -w) << 1 | uint(clip.x <= w) << 2
        | uint(clip.y >= -w) << 3 | uint(clip.y <= w) << 4;
}

// Returns the planes that one of this thread's vertices is inside.
uint project_vertices() {
    uint planes = 0;
    for (uint vertex = gl_LocalInvocationIndex; vertex < DRAW.max_vertices; vertex += RASTER_THREADS) {
        Corner corner = corner_at(vertex);
        places[vertex] = corner.at;
        depths[vertex] = corner.is_plain ? corner.depth : -1.0;
        planes |= planes_inside(corner.clip);
    }
    return planes;
}

// Its `clip` is not kept.
Corner shared_corner(uint vertex) {
    return Corner(places[vertex], depths[vertex], depths[vertex] >= 0.0, vec3(0.0));
}

// A bit for each of a pixel's samples that lies inside a triangle's bounding box in some pixel.
uint samples_in_box(Corner a, Corner b, Corner c) {
    ivec2 low = min(a.at, min(b.at, c.at));
    ivec2 extent = max(a.at, max(b.at, c.at)) - low;
    uint samples = 0;
    [[unroll]] for (uint index = 0; index < SAMPLE_COUNT; ++index)
        samples |= uint(all(lessThanEqual((sample_place(index) - low) & (SUBPIXELS - 1), extent))) << index;
    return samples;
}

void list_triangles(uint first, uint count) {
    for (uint i = gl_LocalInvocationIndex; i < count; i += RASTER_THREADS) {
        current_shape = first + i;
        uvec3 vertices;
        if (!triangle_vertices(vertices)) continue;
        Corner a = shared_corner(vertices.x);
        Corner b = shared_corner(vertices.y);
        Corner c = shared_corner(vertices.z);
        uint samples = needs_clipping(a, b, c) ? ALL_SAMPLES : samples_in_box(a, b, c);
        if (samples != 0) listed[atomicAdd(listed_end, 1) % CHUNK] = i << 4 | samples;
    }
}

// Fills or queues the current triangle.
void rasterise(uint samples) {
    uvec3 vertices;
    if (!triangle_vertices(vertices)) return;
    Corner a = shared_corner(vertices.x);
    Corner b = shared_corner(vertices.y);
    Corner c = shared_corner(vertices.z);
    if (needs_clipping(a, b, c)) {
        a = corner_at(vertices.x);
        b = corner_at(vertices.y);
        c = corner_at(vertices.z);
    }
    uint shape = DRAW.first_shape + current_instance * DRAW.max_shapes_in_instance + current_shape;
    int shares = shares_of(a, b, c, 1);
    if (shares == SMALL) {
        Setup setup;
        if (!set_up(a, b, c, setup)) return;
        for (; samples != 0; samples &= samples - 1) {
            uint index = findLSB(samples);
            fill_samples(setup, index, sample_box(setup, index), 1, shape);
        }
    } else if (shares != CULLED) {
        queue_triangle(a, b, c, shape, shares);
    }
}

// One thread reads these, since others may change what they come from and all must meet the same barriers.
shared uint instance_end;
shared uint triangles;

void main() {
    select_dispatched_draw();
    uint thread = gl_LocalInvocationIndex;
    if (thread == 0) {
        planes_passed[0] = 0;
        listed_end = 0;
        instance_end = is_skipped() ? 0 : instance_count();
        triangles = shapes_in_instance();
    }
    barrier();
    uint listed_start = 0;
    uint turn = 0;
    for (uint instance = gl_WorkGroupID.x; instance < instance_end; instance += gl_NumWorkGroups.x) {
        uint planes = select_instance(instance) ? project_vertices() : 0;
        if (planes != 0) atomicOr(planes_passed[turn], planes);
        barrier();
        uint drawn = planes_passed[turn] == ALL_PLANES ? triangles : 0;
        turn ^= 1;
        if (thread == 0) planes_passed[turn] = 0;
        if (drawn == 0) barrier();
        for (uint first = 0; first < drawn; first += CHUNK) {
            list_triangles(first, min(drawn - first, CHUNK));
            barrier();
            uint count = listed_end - listed_start;
            for (uint i = thread; i < count; i += RASTER_THREADS) {
                uint entry = listed[(listed_start + i) % CHUNK];
                current_shape = first + (entry >> 4);
                rasterise(entry & ALL_SAMPLES);
            }
            listed_start += count;
            barrier();
        }
    }
    charge_queued_work();
}
