#version 460
#extension GL_GOOGLE_include_directive : require
// Takes each triangle of one draw. A small one is filled at once, and any other is queued.

#include "raster/visibility.glsl"
#include "raster/atomics.glsl"
#include "raster/triangles.glsl"
#include "workload.glsl"

layout(constant_id = 4) const uint PRIMITIVE = TRIANGLES;
// 1, or 4 for a thread on each of a pixel's samples. That repeats the set-up, but their atomics travel together.
layout(constant_id = 5) const uint LANES = 1;
layout(local_size_x = RASTER_THREADS) in;

void fill(Corner a, Corner b, Corner c, uint shape, uint lane) {
    ivec2 ab = b.at - a.at, ca = a.at - c.at;
    int area = ca.x * ab.y - ca.y * ab.x;
    if (area == 0) return;
    if (area < 0) {
        Corner other = b;
        b = c, c = other, ab = b.at - a.at, ca = a.at - c.at;
    }
    ivec2 bc = c.at - b.at, low = min(a.at, min(b.at, c.at)), high = max(a.at, max(b.at, c.at));
    vec2 rise = (vec2(b.depth, c.depth) - a.depth) / float(abs(area));
    ivec3 rightwards = -STEPS * ivec3(bc.y, ca.y, ab.y), downwards = STEPS * ivec3(bc.x, ca.x, ab.x);
    for (uint index = lane; index < 4; index += LANES) {
        ivec2 place = sample_place(index);
        ivec4 box = ivec4(max((low - place + STEPS - 1) >> 8, 0), min((high - place) >> 8, PICTURE - 1));
        if (LANES > 1) box = pixel_box(a.at, b.at, c.at);
        if (box.x > box.z || box.y > box.w) continue;
        ivec2 p = box.xy * STEPS + place;
        ivec3 row_start = ivec3(EDGE(int, b.at, bc, p), EDGE(int, c.at, ca, p), EDGE(int, a.at, ab, p));
        for (int y = box.y; y <= box.w; ++y, row_start += downwards) {
            Longs row = Longs(place_of(push.visibility, ivec2(0, y), 32));
            ivec3 edges = row_start;
            for (int x = box.x; x <= box.z; ++x, edges += rightwards)
                if ((edges.x | edges.y | edges.z) >= 0) plot(row, 4 * x + index, a.depth + dot(vec2(edges.yz), rise), shape);
        }
    }
}

// Makes the next pass large enough for `end` jobs. Few callers cross a round number, so few contend.
void widen_next_pass(uint first, uint end) {
    uint rounds = (end + 255) / 256;
    if (rounds != (first + 255) / 256) atomicMax(QUEUE.head.groups_x, min(rounds * (256 / TEAMS), MOST_GROUPS));
}

void enqueue(uint shape, uint shares) {
    if (shares == 1) {
        uint place = atomicAdd(QUEUE.head.whole, 1);
        if (place < WHOLE_JOBS) QUEUE.whole[place] = shape;
        widen_next_pass(place, place + 1);
    } else if (atomicAdd(QUEUE.head.shares, 0) <= SHARED_JOBS) {
        uint first = atomicAdd(QUEUE.head.shares, shares);
        for (uint share = 0; share < shares && first + shares <= SHARED_JOBS; ++share)
            QUEUE.shares[first + share] = uvec2(shape, shares << 16 | share);
        widen_next_pass(first, first + shares);
    }
}

// What it costs a team to start a job, in pixels.
const float JOB_WORK = 16.0;
// That of the triangles which this thread has queued.
float queued_work = 0.0;

void take(Corner a, Corner b, Corner c, uint triangle, uint lane) {
    int shares = shares_of(PRIMITIVE, a, b, c);
    uint shape = DRAW.first_shape + triangle;
    if (shares == SMALL) {
        fill(a, b, c, shape, lane);
    } else if (shares != UNSEEN && lane == 0) {
        enqueue(shape, shares);
        // Whole jobs are many and none is large, so one in 64 is charged for all.
        if (shares > 1 || shape * 2654435761u >> 26 == 63)
            queued_work += (work_of(a, b, c) + JOB_WORK * shares) * (shares > 1 ? 1.0 : 64.0);
    }
}

Corner corner_at(uint vertex) { return snap(to_clip(position_of(vertex))); }

void main() {
    current_draw = push.draw;
    uint lane = gl_GlobalInvocationID.x % LANES, stride = gl_NumWorkGroups.x * RASTER_THREADS / LANES;
    // A grid's thread takes a whole cell, whose two triangles have four corners between them.
    uint count = triangle_count(PRIMITIVE) / (PRIMITIVE == GRID ? 2 : 1);
    if (BOUNDS.is_refused != 0) count = 0;
    for (uint i = gl_GlobalInvocationID.x / LANES; i < count; i += stride) {
        if (PRIMITIVE == GRID) {
            if ((i + 1) % DRAW.columns == 0) continue;
            Corner own = corner_at(i), beside = corner_at(i + 1), below = corner_at(i + DRAW.columns), opposite = corner_at(i + DRAW.columns + 1);
            take(own, below, beside, 2 * i, lane);
            take(below, opposite, beside, 2 * i + 1, lane);
            continue;
        }
        uvec3 vertices;
        mat3 corners;
        vec3 across;
        if (find_triangle(PRIMITIVE, i, vertices, corners, across))
            take(snap(to_clip(corners[0])), snap(to_clip(corners[1])), snap(to_clip(corners[2])), i, lane);
    }
    if (queued_work > 0.0) charge(current_draw, queued_work);
}
