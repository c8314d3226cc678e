#version 460
#extension GL_GOOGLE_include_directive : require
// Runs before the draws, so that the host needs to know nothing of what the kernels made. It fits
// the bounds to the geometry, and starts the count of the frame's work.

#extension GL_EXT_control_flow_attributes : require
#define BOUNDS_ACCESS
#include "geometry.glsl"
#include "workload.glsl"

// A power of two.
layout(constant_id = 5) const uint THREADS = 128;
// The bounds come from at most this many vertices of a draw, so their cost does not grow with it.
const uint SAMPLES = 8192;
// A thread asks for this many of them before it waits for any.
const uint TOGETHER = 8;
// Geometry may stray this share of the radius before the bounds follow, so waves do not shake the view.
const float SLACK = 0.04;
const float HUGE = 3e38;

layout(local_size_x_id = 5) in;
REFERENCE writeonly buffer QueueHeadAt { QueueHead it; };
// The fourth number of a low corner is a sum of work.
shared vec4 lows[THREADS];
shared vec3 highs[THREADS];

void sample_bounds(uint draw, uint thread, inout vec3 low, inout vec3 high) {
    uint primitive = DRAWS[draw].primitive;
    uint corners = primitive == GRID ? DRAWS[draw].vertices : primitives(draw) * primitive;
    uint stride = corners / SAMPLES + 1;
    if (corners == 0 || DRAWS[draw].vertices == 0) return;
    for (uint first = thread; first <= corners / stride; first += TOGETHER * THREADS) {
        uint vertices[TOGETHER];
        vec3 positions[TOGETHER];
        [[unroll]] for (uint k = 0; k < TOGETHER; ++k) {
            // Jittered, or a stride that divides a grid's rows would see only some of its columns.
            uint i = min(first + k * THREADS, corners / stride);
            vertices[k] = vertex_at(draw, min(i * stride + (i * 2654435761u >> 8) % stride, corners - 1));
        }
        [[unroll]] for (uint k = 0; k < TOGETHER; ++k)
            positions[k] = upright(read_vector(DRAWS[draw].positions, DRAWS[draw].position_words, min(vertices[k], DRAWS[draw].vertices - 1)));
        [[unroll]] for (uint k = 0; k < TOGETHER; ++k) {
            if (vertices[k] >= DRAWS[draw].vertices) continue;
            float reach = DRAWS[draw].form == SPHERES ? abs(radius_of(draw, vertices[k])) : 0.0;
            if (finite(positions[k] + reach)) low = min(low, positions[k] - reach), high = max(high, positions[k] + reach);
        }
    }
}

float radius(vec3 low, vec3 high) {
    vec3 half_size = 0.5 * high - 0.5 * low;
    float longest = max(half_size.x, max(half_size.y, half_size.z));
    return longest > 1e-30 ? longest * length(half_size / longest) : 0.0;
}

// What a draw costs wherever its shapes are.
float base_work(uint draw) { return float(VIEW.is_drawn * primitives(draw)) * DRAWS[draw].primitive_work; }

// Replaces the workload of the frame before. Returns whether this frame has too much work already.
bool start_workload(Workload before, float pixels) {
    uint earlier = before.is_refused != 0 ? before.allowed : before.total;
    if (earlier > VIEW.work_limit / 64) WorkReportAt(push.work_report).it.earlier_work = earlier;
    uint in_batch = VIEW.opens_batch != 0 ? 0 : before.in_batch + earlier;
    uint allowed = min(VIEW.work_limit, BATCH_ALLOWANCE * VIEW.work_limit - in_batch);
    uint total = work_units(pixels);
    WORKLOAD.head = Workload(in_batch, allowed, total, uint(total > allowed));
    if (total <= allowed) return false;
    uint heaviest = 0;
    for (uint draw = 1; draw < VIEW.draw_count; ++draw)
        if (base_work(draw) > base_work(heaviest)) heaviest = draw;
    report_refusal(heaviest, total);
    return true;
}

void update_bounds(vec3 low, vec3 high, bool is_refused) {
    Bounds kept = BoundsAt(push.kept_bounds).it;
    if (VIEW.fit == FIT_GROW && kept.low.x <= kept.high.x) {
        float slack = SLACK * radius(kept.low, kept.high);
        low = min(kept.low, low + slack), high = max(kept.high, high - slack);
    }
    // The box with its slack must lie inside every side of the view.
    vec3 reach = 0.5 * high - 0.5 * low + SLACK * radius(low, high);
    float size = 0.0;
    for (int side = 0; side < 4 && low.x <= high.x; ++side) {
        vec3 way = abs(VIEW.sides[side].xyz), flat_reach = vec3(reach.x, 0.0, reach.z);
        size = max(size, VIEW.turns == 0 ? dot(reach, way) : reach.y * way.y + radius(-flat_reach, flat_reach) * length(way.xz));
    }
    float scale = size > 1e-30 ? 1.0 / size : 1.0;
    Bounds fitted = Bounds(low, high, 0.5 * low + 0.5 * high, scale, uint(is_refused));
    BoundsAt to = BoundsAt(push.kept_bounds);
    BOUNDS = fitted, to.it = fitted;
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    Workload before = WORKLOAD.head;
    float work = 0.0;
    for (uint draw = thread; draw < VIEW.draw_count; draw += THREADS) {
        WORKLOAD.by_draw[draw] = work_units(base_work(draw));
        work += base_work(draw);
    }
    vec3 low = vec3(HUGE), high = vec3(-HUGE);
    if (VIEW.fit != FIT_NEVER)
        for (uint draw = 0; draw < VIEW.draw_count; ++draw) sample_bounds(draw, thread, low, high);
    lows[thread] = vec4(low, work), highs[thread] = high;
    for (uint apart = THREADS / 2; apart > 0; apart /= 2) {
        barrier();
        if (thread >= apart) continue;
        vec4 other = lows[thread + apart];
        low = min(low, other.xyz);
        high = max(high, highs[thread + apart]);
        work += other.w;
        lows[thread] = vec4(low, work), highs[thread] = high;
    }
    if (thread == 0) {
        if (given(push.queue)) QueueHeadAt(push.queue).it = QueueHead(0, 1, 1, 0, 0, 0);
        update_bounds(low, high, start_workload(before, work));
    }
}
