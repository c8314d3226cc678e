// Tells the host what a frame has found out, by writing to its memory. The shading pass does this on the
// side, and writes only what is not zero, so an ordinary frame pays one load for each draw.

#ifndef FINDINGS_GLSL
#define FINDINGS_GLSL

#include "clip_planes.glsl"
#include "raster/visibility.glsl"
#include "vertices.glsl"

// The host's memory. It is zeros before each frame.
REFERENCE writeonly buffer FindingsAt {
    uint flags[FRAME_FLAGS];
    DrawReport draws[];
};
// On the device: for each flag, the stamp of the last frame that raised it.
REFERENCE coherent buffer LatchesAt { uint at[FRAME_FLAGS]; };
REFERENCE buffer CachedLatchesAt { uint at[FRAME_FLAGS]; };

const uint CHECKING_THREADS = TILE * TILE;
// The most turns that a thread gives to all its checks, which bounds their time.
const uint MAX_CHECKING_TURNS = 4096;
// A colour with no number above this is black, or nearly. It has a margin for rounding.
const float FAINT = 1.001 / 255.0;
// The most colours of one draw that a thread looks at.
const uint MAX_COLOUR_TURNS = 256;

// A write to the host is slow, so only the first thread that raises a flag makes one.
void raise_flag(uint flag) {
    LatchesAt latches = LatchesAt(FRAME.latches);
    // A cached copy spares the one slice of the cache that has the latch from every warp's visit.
    if (CachedLatchesAt(FRAME.latches).at[flag] == FRAME.stamp) return;
    if (latches.at[flag] == FRAME.stamp || atomicExchange(latches.at[flag], FRAME.stamp) == FRAME.stamp)
        return;
    FindingsAt findings = FindingsAt(FRAME.findings);
    findings.flags[flag] = 1;
}

// Sends the current draw's counts, and its range if that is wanted.
void send_state() {
    DrawState state = BoundsAt(push.bounds).draws[current_draw];
    uint left_out = state.non_finite | state.bad_indices | state.non_finite_poses | state.outliers;
    if (left_out == 0 && (state.high_key == 0 || DRAW.reports_range == 0)) return;
    FindingsAt findings = FindingsAt(FRAME.findings);
    raise_flag(HAS_DRAW_REPORTS);
    if (state.high_key != 0) {
        findings.draws[current_draw].has_range = 1;
        findings.draws[current_draw].low = from_sort_key(~state.low_key);
        findings.draws[current_draw].high = from_sort_key(state.high_key);
    }
    if (left_out == 0) return;
    findings.draws[current_draw].non_finite = state.non_finite;
    findings.draws[current_draw].bad_indices = state.bad_indices;
    findings.draws[current_draw].non_finite_poses = state.non_finite_poses;
    findings.draws[current_draw].outliers = state.outliers;
}

// The place of sample `i` among `count` things. With `samples` of `count` or more, each thing is met.
uint sample_among(uint count, uint i, uint samples) {
    if (count <= samples) return i % count;
    // Jittered, or a stride that divides an image's rows would see only some of its columns.
    uint stride = count / samples;
    uint start = i * stride + i * (count % samples) / samples;
    return start + (i * 2654435761u >> 8) % stride;
}

// The shading pass is specialised for the solid draws, so `IS` holds only for those. These others are like points.
bool is_blended() { return (DRAW.kind & (ADDITIVE_POINTS | SPLATS)) != 0; }

// Looks at one of the current draw's corners, to learn whether there is anything for a camera to see.
void check_geometry() {
    uint corners = is_blended() ? primitive_count() : IS(GRID_KINDS) ? DRAW.max_vertices : corner_count();
    uint instances = instance_count();
    if (corners == 0 || instances == 0) return;
    if (DRAW.kind == VOLUME) {
        raise_flag(HAS_SHAPES);
        raise_flag(HAS_WRITTEN_SHAPES);
        return;
    }
    uint lane = gl_LocalInvocationIndex;
    if (IS_INSTANCED && !select_instance(sample_among(instances, lane, CHECKING_THREADS))) return;
    uint vertex = vertex_at(sample_among(corners, lane, CHECKING_THREADS));
    uint first = min(vertex_at(0), DRAW.max_vertices - 1);
    if (vertex >= DRAW.max_vertices) return;
    vec3 stored = is_blended() ? stored_position(vertex) : object_position(vertex);
    vec3 position = posed(stored);
    if (!finite(position)) return;
    raise_flag(HAS_SHAPES);
    // Buffers that are still zeros make points at the origin, and other shapes with no size.
    bool is_written = position != vec3(0.0);
    if (is_blended()) {
        // One that is black adds no light, though the camera is aimed well.
        vec3 fitted = fitted_from_local(local_from_object(stored));
        vec3 clip = clip_from_fitted(fitted);
        if (clip.z > 0.0 && max(abs(clip.x), abs(clip.y)) < w_at(clip.z) && !is_clipped(fitted)) raise_flag(IS_SEEN);
    } else if (IS(SPHERES)) {
        is_written = is_written && radius_of(vertex) > 0.0;
    } else if (!IS(POINTS)) {
        is_written = position != posed(object_position(first));
    }
    if (is_written) raise_flag(HAS_WRITTEN_SHAPES);
}

// The largest number among this thread's sample of some colours. It stops at the first bright one.
float brightest_of(address colours, uint words, uint encoding, uint count, uint turns) {
    uint samples = min(count, turns * CHECKING_THREADS);
    float brightest = 0.0;
    for (uint i = gl_LocalInvocationIndex; i < samples && brightest <= FAINT; i += 4 * CHECKING_THREADS) {
        // A thread asks for four before it waits for any.
        [[unroll]] for (uint k = 0; k < 4; ++k) {
            uint index = sample_among(count, min(i + k * CHECKING_THREADS, samples - 1), samples);
            vec3 colour = encoding == SRGB_BYTES ? unpackUnorm4x8(read_word(colours, index)).rgb
                                                 : read_vector(colours, words, index);
            if (finite(colour)) brightest = max(brightest, largest(colour) * max(largest(DRAW.tint), 1.0));
        }
    }
    return brightest;
}

// Says how bright the current draw's colours are. Those of additive points, splats and volumes are often faint on purpose.
void check_colours(uint turns) {
    if (is_blended() || DRAW.kind == VOLUME || (DRAW.colours_per == 0 && DRAW.instance_colour_words == 0)) return;
    float brightest = DRAW.colours_per != 0
        ? brightest_of(DRAW.colours, DRAW.colour_words, DRAW.colour_encoding,
                       values_in_use(DRAW.colours_per), turns)
        : brightest_of(DRAW.instance_colours, DRAW.instance_colour_words, DRAW.instance_colour_encoding,
                       instance_count(), turns);
    FindingsAt findings = FindingsAt(FRAME.findings);
    if (gl_LocalInvocationIndex == 0) {
        raise_flag(HAS_DRAW_REPORTS);
        findings.draws[current_draw].has_colours = 1;
    }
    if (brightest > FAINT) findings.draws[current_draw].has_bright_colour = 1;
    else if (brightest > 0.0) findings.draws[current_draw].has_faint_colour = 1;
}

bool has_additive_light(ivec2 pixel) {
    if (!HAS_ADDITIVE_POINTS || !given(push.sums) || any(greaterThan(pixel, LAST_PIXEL))) return false;
    Halves sums = Halves(strip_address(push.sums, pixel, 32));
    return (sums.at[0] | sums.at[1]) != uvec4(0);
}

// Every thread of the shading pass calls this, before it clears its pixel's sums. It changes the current
// draw. `sees_shape` is true for some thread of a workgroup whose pixels have a solid shape. `checks` are
// the frame's, which the thread has asked for early so as not to wait here.
void send_findings(ivec2 pixel, bool sees_shape, uint checks) {
    bool checks_view = (checks & CHECKS_VIEW) != 0;
    if (checks_view && (sees_shape || has_additive_light(pixel)) && BOUNDS.is_refused == 0)
        raise_flag(IS_SEEN);
    uint workgroup = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    // Nearly all have nothing more to do.
    if (workgroup >= push.draw_count + 2) return;
    uint workgroups = gl_NumWorkGroups.x * gl_NumWorkGroups.y;
    uint thread = workgroup * CHECKING_THREADS + gl_LocalInvocationIndex;
    // The draws are the same in all the piece's views.
    uint draws = view_in_piece() == 0 ? push.draw_count : 0;
    if (HAS_VIEWS && thread == 0 && VIEW.is_invalid != 0) raise_flag(HAS_INVALID_VIEW);
    for (current_draw = thread; current_draw < draws; current_draw += workgroups * CHECKING_THREADS)
        send_state();
    if (checks == 0 || BOUNDS.is_refused != 0) return;

    // A workgroup takes each draw.
    uint end = min(draws, min(workgroups, 1 << DRAW_BITS) * MAX_CHECKING_TURNS);
    // Each check is a chain of loads, so a draw's go to different workgroups.
    uint first = workgroup > 0 ? workgroup - 1 : workgroups - 1;
    for (current_draw = first; checks_view && current_draw < end; current_draw += workgroups)
        check_geometry();
    first = first > 0 ? first - 1 : workgroups - 1;
    for (current_draw = first; (checks & CHECKS_COLOURS) != 0 && current_draw < end; current_draw += workgroups)
        check_colours(clamp(MAX_CHECKING_TURNS / (end / workgroups + 1), 1, MAX_COLOUR_TURNS));
}

#endif
