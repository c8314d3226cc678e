#version 460
#extension GL_GOOGLE_include_directive : require
// Runs before the draws, as one workgroup, so that the host needs to know nothing of what the kernels made.
// It fits the bounds to the geometry, and starts the count of the frame's work.
//
// It samples the first `push.end` draws itself. That is all of them, or none after the bounds pass.

#define BOUNDS_ACCESS
#include "fit/boxes.glsl"
#include "raster/queue.glsl"
#include "workload.glsl"

// A power of two.
layout(constant_id = 5) const uint THREADS = 128;
layout(local_size_x_id = 5) in;

// Geometry may stray this share of the radius before the bounds follow, so waves do not shake the view.
const float SLACK = 0.04;

// What a thread has found, and then what several have.
struct Partial {
    Box box;
    // What its draws cost wherever their shapes are.
    float work;
    // The heaviest of them: the top bits of its work, above its inverted number.
    uint heaviest;
};

const uint DRAW_MASK = (1 << DRAW_BITS) - 1;

shared vec4 lows_and_work[THREADS];
shared uvec4 highs_and_heaviest[THREADS];

void publish(Partial own) {
    lows_and_work[gl_LocalInvocationIndex] = vec4(own.box.low, own.work);
    highs_and_heaviest[gl_LocalInvocationIndex] = uvec4(floatBitsToUint(own.box.high), own.heaviest);
}

// Leaves the whole workgroup's result with its first thread.
void reduce(inout Partial own) {
    uint thread = gl_LocalInvocationIndex;
    publish(own);
    for (uint apart = THREADS / 2; apart > 0; apart /= 2) {
        barrier();
        if (thread >= apart) continue;
        vec4 low = lows_and_work[thread + apart];
        uvec4 high = highs_and_heaviest[thread + apart];
        own.box = Box(min(own.box.low, low.xyz), max(own.box.high, uintBitsToFloat(high.xyz)));
        own.work += low.w;
        own.heaviest = max(own.heaviest, high.w);
        publish(own);
    }
}

// Replaces the workload of the frame before. Returns whether this frame has too much work already.
bool start_workload(Workload before, Partial found) {
    uint earlier = before.is_refused != 0 ? before.allowed : before.total;
    WorkReportAt report = WorkReportAt(FRAME.work_report);
    if (earlier > FRAME.work_limit / 64) report.it.earlier_work = earlier;
    uint in_batch = FRAME.opens_batch != 0 ? 0 : before.in_batch + earlier;
    uint allowed = min(FRAME.work_limit, BATCH_ALLOWANCE * FRAME.work_limit - in_batch);
    uint total = work_units(found.work);
    WorkloadAt workload = WorkloadAt(push.workload);
    workload.it = Workload(in_batch, allowed, total, uint(total > allowed));
    if (total > allowed) report_refusal(~found.heaviest & DRAW_MASK, total);
    return total > allowed;
}

// Takes the box that the bounds pass has found.
Box take_found_box() {
    FitAt fit = FIT;
    uint low_keys[3];
    uint high_keys[3];
    [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
        low_keys[axis] = fit.low_keys[axis];
        high_keys[axis] = fit.high_keys[axis];
        fit.low_keys[axis] = 0;
        fit.high_keys[axis] = 0;
    }
    return box_of_keys(low_keys, high_keys);
}

Box upright_box(Box box) {
    if (is_empty(box)) return box;
    return Box(min(upright(box.low), upright(box.high)), max(upright(box.low), upright(box.high)));
}

float radius(vec3 low, vec3 high) {
    vec3 half_size = 0.5 * high - 0.5 * low;
    float longest = largest(half_size);
    return longest > 1e-30 ? longest * length(half_size / longest) : 0.0;
}

void update_bounds(Box box, bool is_refused) {
    FitAt fit = FIT;
    Bounds kept = fit.kept;
    if (VIEW.fit == FIT_GROW && kept.low.x <= kept.high.x) {
        float slack = SLACK * radius(kept.low, kept.high);
        box = Box(min(kept.low, box.low + slack), max(kept.high, box.high - slack));
    }
    // The box with its slack must lie inside every side of the view.
    vec3 reach = 0.5 * box.high - 0.5 * box.low + SLACK * radius(box.low, box.high);
    vec3 level_reach = vec3(reach.x, 0.0, reach.z);
    float size = 0.0;
    for (int side = 0; side < 4 && !is_empty(box); ++side) {
        vec3 way = abs(VIEW.sides[side].xyz);
        if (VIEW.turns == 0) size = max(size, dot(reach, way));
        else size = max(size, reach.y * way.y + radius(-level_reach, level_reach) * length(way.xz));
    }
    float scale = size > 1e-30 ? 1.0 / size : 1.0;
    Bounds fitted = Bounds(box.low, box.high, 0.5 * box.low + 0.5 * box.high, scale, uint(is_refused));
    // glslang can crash on a store through a cast, so the references have names.
    BoundsAt own = BoundsAt(push.bounds);
    own.it = fitted;
    fit.kept = fitted;
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    Workload before = WORKLOAD;
    BoundsAt own = BoundsAt(push.bounds);
    Partial found = Partial(EMPTY_BOX, 0.0, 0);
    for (current_draw = thread; current_draw < push.draw_count; current_draw += THREADS) {
        float primitives = float(FRAME.is_drawn * primitive_count()) * float(instance_count());
        float work = primitives * DRAW.primitive_work;
        own.draws[current_draw] = DrawState(work_units(work), 0, 0, 0, 0, 0, 0);
        found.work += work;
        uint rank = (floatBitsToUint(work) << 1 & ~DRAW_MASK) | (~current_draw & DRAW_MASK);
        found.heaviest = max(found.heaviest, rank);
    }
    for (current_draw = 0; current_draw < push.end; ++current_draw)
        include_samples(found.box, thread, THREADS);
    reduce(found);
    if (thread > 0) return;
    Queue queue = QUEUE;
    if (given(push.queue)) queue.head = QueueHead(0, 1, 1, 0, 0, 0);
    if (push.end == 0 && VIEW.fit != FIT_NEVER) found.box = take_found_box();
    update_bounds(upright_box(found.box), start_workload(before, found));
}
