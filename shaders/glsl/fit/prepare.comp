#version 460
#extension GL_GOOGLE_include_directive : require
// Runs before the draws, as one workgroup, so that the host needs to know nothing of what the kernels made.
// It fits the view to what the last frame's passes gathered, and starts the count of this frame's work.

#define BOUNDS_ACCESS
#include "fit/corners.glsl"
#include "raster/queue.glsl"
#include "workload.glsl"

// A power of two.
layout(constant_id = 5) const uint THREADS = 128;
layout(local_size_x_id = 5) in;

#include "fit/holding.glsl"
#include "fit/outliers.glsl"

// What a thread has found of its draws, and then what several have.
struct Partial {
    // What they cost wherever their shapes are.
    float work;
    // The heaviest of them: the top bits of its work, above its inverted number.
    uint heaviest;
    float corners;
};

const uint DRAW_MASK = (1 << DRAW_BITS) - 1;

shared Partial partials[THREADS];

// Leaves the whole workgroup's result with its first thread.
void reduce(inout Partial own) {
    uint thread = gl_LocalInvocationIndex;
    partials[thread] = own;
    for (uint apart = THREADS / 2; apart > 0; apart /= 2) {
        barrier();
        if (thread >= apart) continue;
        Partial other = partials[thread + apart];
        own = Partial(own.work + other.work, max(own.heaviest, other.heaviest), own.corners + other.corners);
        partials[thread] = own;
    }
}

// Replaces the workload of the frame before. Returns whether this frame has too much work already.
bool start_workload(Workload before, Partial found) {
    uint earlier = before.is_refused != 0 ? before.allowed : before.total;
    WorkReportAt report = WorkReportAt(FRAME.work_report);
    if (earlier > FRAME.work_limit / 64) report.it.earlier_work = earlier;
    uint in_batch = FRAME.opens_batch != 0 ? 0 : before.in_batch + earlier;
    uint allowed = min(FRAME.work_limit, BATCH_ALLOWANCE * FRAME.work_limit - in_batch);
    uint total = FRAME.is_drawn * work_units(found.work);
    WorkloadAt workload = WorkloadAt(push.workload);
    workload.it = Workload(in_batch, allowed, total, total, uint(total > allowed));
    if (total > allowed) report_refusal(~found.heaviest & DRAW_MASK, total);
    return total > allowed;
}

Partial start_draws() {
    BoundsAt own = BoundsAt(push.bounds);
    Partial found = Partial(0.0, 0, 0.0);
    for (current_draw = gl_LocalInvocationIndex; current_draw < push.draw_count; current_draw += THREADS) {
        float primitives = float(primitive_count()) * float(instance_count());
        float work = primitives * DRAW.primitive_work;
        own.draws[current_draw] = DrawState(FRAME.is_drawn * work_units(work), 0, 0, 0, 0, 0, 0);
        found.work += work;
        found.corners += primitives * float(weight_of_primitive());
        uint rank = (floatBitsToUint(work) << 1 & ~DRAW_MASK) | (~current_draw & DRAW_MASK);
        found.heaviest = max(found.heaviest, rank);
    }
    return found;
}

// A live view hears only of what leaves it. So once in a period, this many corners tell whether the geometry
// may have become a speck, and then a complete tally decides.
const uint PROBES = 128;
shared uint probed_keys[BOX_SUPPORTS];

void probe(uint seed) {
    current_draw = gl_LocalInvocationIndex * push.draw_count / PROBES;
    uint hash = mixed(seed * PROBES + gl_LocalInvocationIndex);
    if (primitive_count() == 0 || instance_count() == 0) return;
    if (IS_INSTANCED && !select_instance(mixed(hash) % instance_count())) return;
    uint vertex = vertex_of(hash % primitive_count(), 0);
    if (vertex >= DRAW.max_vertices) return;
    vec3 position = corner_position(vertex);
    if (!finite(position)) return;
    [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
        atomicMax(probed_keys[axis], sort_key(position[axis]));
        atomicMax(probed_keys[3 + axis], sort_key(-position[axis]));
    }
}

// Takes in the last frame's tally, and says what this frame gathers.
void follow_geometry(inout FitState state, Partial found) {
    if (state.is_gathering != 0) {
        Hull geometry = find_geometry(state);
        hold(state, geometry);
    }
    if (FRAME.fits_afresh != 0 || FRAME.tracking == TRACK_NOTHING) state = empty_state();
    change_space(state);
    if (FRAME.tracking == TRACK_AS_GIVEN) {
        state = empty_state();
        state.held = HullAt(FRAME.hull).it;
        return;
    }
    bool is_surveyed = FRAME.tracking == TRACK_BY_SURVEY;
    if (is_surveyed) state.is_repeating = 0;
    bool may_narrow = is_unsettled(state) || is_speck(core_of(probed_keys).reach, state.held);
    bool has_outgrown_core = found.corners > 2.0 * state.all_corners;
    // A frame that is not drawn is never refused, but its survey has the same limit.
    state.is_gathering = uint(FRAME.tracking != TRACK_NOTHING && work_units(found.work) <= FRAME.work_limit);
    state.gathering.is_complete = uint(is_surveyed || may_narrow || has_outgrown_core);
    state.gathering.corners = found.corners;
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    FitAt fit = FIT;
    FitState state = fit.state;
    Workload before = WORKLOAD;
    if (thread < BOX_SUPPORTS) probed_keys[thread] = 0;
    Partial found = start_draws();
    take_tally(state.is_gathering != 0, state.gathering.is_complete != 0);
    bool is_probed = FRAME.tracking == TRACK_LIVE && state.age % PERIOD == PERIOD - 2;
    if (is_probed && thread < PROBES && push.draw_count > 0) probe(state.age);
    reduce(found);
    if (thread > 0) return;
    Queue queue = QUEUE;
    if (given(push.queue)) queue.head = EMPTY_QUEUE;
    bool is_refused = start_workload(before, found);
    if (given(FRAME.veto)) is_refused = is_refused || read_word(FRAME.veto, 0) != 0;
    follow_geometry(state, found);
    Bounds bounds = bounds_of(state);
    bounds.is_refused = uint(is_refused);
    // glslang can crash on a store through a cast, so the references have names.
    BoundsAt own = BoundsAt(push.bounds);
    own.it = bounds;
    fit.state = state;
}
