#version 460
#extension GL_GOOGLE_include_directive : require
// Makes the marks of the axes, with a workgroup on each. Its first threads each take a tick.
//
// Grid lines lie on the far sides of the geometry's box, so they are behind all of it. An axis lies on an edge of the
// box's outline, so its ticks and labels are beside the geometry. Everything here is in local space.

#include "annotations/projection.glsl"
#include "annotations/ticks.glsl"

layout(local_size_x = PEN_THREADS) in;

REFERENCE restrict readonly buffer AxesAt { Axis at[]; };

// This one makes the box's own edges, and the next the axis's line and its name.
const uint EDGE_THREAD = GRID_MARKS / 4 - 1;
const uint NAME_THREAD = EDGE_THREAD + 1;
const float MAX_GAPS = 8.0;
// In ems: the room that a tick's label wants, a tick's length, and the gap after it.
const vec2 LABEL_ROOM = vec2(3.9, 2.3);
const float TICK_LENGTH = 0.35;
const float LABEL_GAP = 0.25;

vec3 low;
vec3 high;
// For each axis, 1 if the box's low side is a far one, and likewise its high side.
vec3 is_low_far;
vec3 is_high_far;

vec3 local_from_fitted(vec3 point) { return as_given(point / BOUNDS.scale + BOUNDS.centre); }
vec3 unit_vector(uint axis) { return vec3(equal(uvec3(axis % 3), uvec3(0, 1, 2))); }

// Flat geometry that is seen face on keeps its axes in the picture as it is panned and zoomed.
void keep_box_in_view() {
    vec3 facing = abs(as_given(VIEW.forward));
    if (largest(facing) < 0.99999 || largest(abs(normalize(as_given(VIEW.right)))) < 0.99999) return;
    if (dot(round(facing), high - low) > 0.0) return;
    float ahead = dot(fitted_from_local(low) - VIEW.eye, VIEW.forward);
    vec4 room = ANNOTATIONS.flat_room / picture_scale();
    vec3 one = local_from_fitted(point_at(room.xy, ahead));
    vec3 other = local_from_fitted(point_at(room.zw, ahead));
    bvec3 is_across = lessThan(facing, vec3(0.5));
    low = mix(low, max(low, min(one, other)), is_across);
    high = mix(high, min(high, max(one, other)), is_across);
}

// Returns false if there is no box.
bool find_box() {
    if (BOUNDS.is_refused != 0 || HAS_VIEWS && VIEW.is_invalid != 0 || BOUNDS.low.x > BOUNDS.high.x) return false;
    low = min(as_given(BOUNDS.low), as_given(BOUNDS.high));
    high = max(as_given(BOUNDS.low), as_given(BOUNDS.high));
    if (ANNOTATIONS.is_flat != 0) low.z = high.z = 0.5 * (low.z + high.z);
    keep_box_in_view();
    vec3 eye = local_from_fitted(VIEW.eye);
    vec3 forward = as_given(VIEW.forward);
    is_low_far = vec3(IS_ORTHOGRAPHIC ? lessThan(forward, vec3(1e-4)) : greaterThanEqual(eye, low));
    is_high_far = vec3(IS_ORTHOGRAPHIC ? greaterThan(forward, vec3(-1e-4)) : lessThanEqual(eye, high));
    return all(lessThanEqual(low, high));
}

// One of the four sides round an axis: its outward normal, and 1 if it is a far one. Neighbours have neighbouring numbers.
vec4 side_of(uint axis, uint number) {
    vec3 normal = unit_vector(axis + 1 + number % 2);
    bool is_high = number % 4 >= 2;
    return vec4(is_high ? normal : -normal, dot(normal, is_high ? is_high_far : is_low_far));
}

// In fitted space: so far along the edge between a side and the next.
vec3 on_edge(uint axis, uint side, float fraction) {
    vec3 outwards = side_of(axis, side).xyz + side_of(axis, side + 1).xyz;
    return fitted_from_local(mix(low, high, max(outwards, 0.0) + fraction * unit_vector(axis)));
}

// The edge that has an axis's ticks.
struct Ruler {
    // 4 if there is none.
    uint side;
    vec4 ends;
    // In the picture: away from the box, and the way that the ticks point.
    vec2 normal;
    vec2 outwards;
    // Whether any of the four edges is long enough in the picture to have ticks or grid lines.
    bool has_room;
};

// Of the edges on the outline, the one furthest down and to the left.
Ruler choose_ruler(uint axis) {
    Ruler best = Ruler(4, vec4(0.0), vec2(0.0), vec2(0.0), false);
    float best_score = -3.0;
    [[dont_unroll]] for (uint side = 0; side < 4; ++side) {
        vec4 one = side_of(axis, side);
        vec4 next = side_of(axis, side + 1);
        vec4 ends;
        vec3 middle = on_edge(axis, side, 0.5);
        if (!project_segment(on_edge(axis, side, 0.0), on_edge(axis, side, 1.0), ends)) continue;
        vec2 along = ends.zw - ends.xy;
        if (length(along) < 2.0 * font.em) continue;
        best.has_room = true;
        if (one.w == next.w) continue;
        // The rates at which the place changes, along the far side's grid lines and along that side's normal.
        vec3 clip = clip_from_fitted(middle);
        mat4 m = VIEW.clip_from_fitted;
        vec3 onwards = (m * vec4(upright(one.w == 0.0 ? one.xyz : next.xyz), 0.0)).xyw;
        vec3 aside = (m * vec4(upright(one.w == 0.0 ? next.xyz : one.xyz), 0.0)).xyw;
        vec2 continued = (onwards.xy * w_at(clip.z) - clip.xy * onwards.z) * VIEW.pixels;
        vec2 sideways = (aside.xy * w_at(clip.z) - clip.xy * aside.z) * VIEW.pixels;
        vec2 normal = normalize(vec2(along.y, -along.x));
        if (dot(normal, continued + sideways) < 0.0) normal = -normal;
        float score = dot(normal, vec2(-1.0, 1.2));
        if (score <= best_score) continue;
        best_score = score;
        // Ticks go on from the grid lines, unless those point at the eye or along the axis.
        bool continues = dot(continued, normal) > 0.5 * length(continued) && length(continued) > 0.3 * length(sideways);
        best = Ruler(side, ends, normal, continues ? normalize(continued) : normal, true);
    }
    return best;
}

// A level or upright line is moved onto whole pixels.
Mark line_between(vec4 ends) {
    float width = ANNOTATIONS.line_width;
    bvec2 is_straight = lessThan(abs(ends.zw - ends.xy), vec2(0.05));
    vec2 snapped = round(ends.xy - 0.5 * width) + 0.5 * width;
    return Mark(LINE_MARK, mix(ends.xy, snapped, is_straight), mix(ends.zw, snapped, is_straight), 0, 0, width);
}

// The anchor of a caption that lies that way from its point.
vec2 anchor_towards(vec2 way) { return 0.5 - 0.5 * way / max(abs(way.x), abs(way.y)); }

void put_grid_lines(uint axis, Ticks ticks, bool has_box) {
    uint thread = gl_LocalInvocationIndex;
    bool is_edge = thread == EDGE_THREAD;
    float fraction = fraction_of_tick(ticks, thread);
    [[dont_unroll]] for (uint side = 0; side < 4 && thread <= EDGE_THREAD; ++side) {
        vec4 ends;
        vec3 from = on_edge(axis, is_edge ? side : side + 3, is_edge ? 0.0 : fraction);
        bool is_far = side_of(axis, side).w != 0.0 || is_edge && side_of(axis, side + 1).w != 0.0;
        bool exists = has_box && is_far && (is_edge || thread < ticks.count)
            && project_segment(from, on_edge(axis, side, is_edge ? 1.0 : fraction), ends) && ends.xy != ends.zw;
        put_at(axis * GRID_MARKS + 4 * thread + side, exists ? line_between(ends) : NO_MARK);
    }
}

// Where two rulers meet and their ticks point alike, a label near the corner keeps to its own side of it. Gives the
// part of `room` that is on that side.
vec4 room_beside(Ruler own, Ruler other, vec2 place, vec4 room) {
    bool is_first = distance(place, own.ends.xy) < distance(place, own.ends.zw);
    vec4 ends = is_first ? own.ends : own.ends.zwxy;
    vec4 others = distance(ends.xy, other.ends.xy) < 1.0 ? other.ends : other.ends.zwxy;
    bool is_near = distance(ends.xy, others.xy) < 1.0 && distance(place, ends.xy) < 3.0 * font.em;
    if (other.side == 4 || !is_near || dot(own.outwards, other.outwards) < 0.1) return room;
    vec2 apart = normalize(ends.zw - ends.xy) - normalize(others.zw - others.xy);
    // Labels are wide, so one above the other moves them less.
    if (2.0 * abs(apart.y) > abs(apart.x)) {
        if (apart.y > 0.0) room.y = max(room.y, ends.y);
        else room.w = min(room.w, ends.y);
    } else if (apart.x > 0.0) {
        room.x = max(room.x, ends.x + LABEL_GAP * font.em);
    } else {
        room.z = min(room.z, ends.x - LABEL_GAP * font.em);
    }
    return room;
}

void put_ruler(uint axis, Text name, Ruler ruler, Ticks ticks, float room) {
    uint thread = gl_LocalInvocationIndex;
    float em = font.em;
    vec2 along = ruler.ends.zw - ruler.ends.xy;
    Caption caption = caption_at(NO_TEXT, vec2(0.0), vec2(0.0));
    vec3 clip = clip_from_fitted(on_edge(axis, ruler.side, fraction_of_tick(ticks, thread)));
    if (thread == NAME_THREAD) {
        put(line_between(ruler.ends));
        append_factor_and_offset(ticks);
        vec2 label = vec2(float(ticks.longest_label) * glyph_of(0).width, font.row_height);
        float clearance = (TICK_LENGTH + 2.0 * LABEL_GAP) * em + dot(abs(ruler.normal), label);
        vec2 at = ruler.ends.xy + 0.5 * along + clearance * ruler.normal;
        bool is_upright = abs(ruler.normal.x) > 0.95;
        // On a slope, only the corner of a long name is as near to the axis as its point.
        caption = caption_at(name, clamp(0.5 - (is_upright ? 0.5 : 2.0) * ruler.normal, 0.0, 1.0), at);
        caption.is_turned = is_upright && (name.size.x > 1.5 * em || code_count > 0);
        if (is_upright) caption.anchor.y = 0.5;
    } else if (is_tick_shown(ticks, thread, abs(ticks.fraction_step) * length(along) < 0.5 * room) && is_in_view(clip)) {
        vec2 place = place_of(clip);
        put(line_between(vec4(place, place + TICK_LENGTH * em * ruler.outwards)));
        append_label(ticks, thread);
        caption.anchor = anchor_towards(ruler.outwards);
        caption.at = place + (TICK_LENGTH + LABEL_GAP) * em * ruler.outwards;
        [[dont_unroll]] for (uint other = axis + 1; other < axis + 3; ++other)
            caption.room = room_beside(ruler, choose_ruler(other % 3), place, caption.room);
    }
    write(caption);
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint axis = gl_WorkGroupID.x;
    Axis own = AxesAt(annotation_word(ANNOTATIONS.axes)).at[axis];
    font = ANNOTATIONS.axis_font;
    open_run(own.first_mark, own.mark_count);
    bool has_box = find_box();
    vec2 ends = vec2(dot(unit_vector(axis), low), dot(unit_vector(axis), high));
    Ruler ruler = choose_ruler(axis);
    bool has_ruler = ruler.side < 4;
    // The length of the axis that a label takes.
    vec2 along = abs(ruler.ends.zw - ruler.ends.xy);
    vec2 labels_along = along / (LABEL_ROOM * font.em);
    float gaps = has_ruler ? max(labels_along.x, labels_along.y) : MAX_GAPS;
    Ticks ticks = NO_TICKS;
    if (has_box && ends.x < ends.y && ruler.has_room) ticks = ticks_between(own.scale, ends, min(gaps, MAX_GAPS));
    put_grid_lines(axis, ticks, has_box);
    if (has_ruler && ticks.count > 0) put_ruler(axis, own.name, ruler, ticks, length(along) / gaps);
    close_run();
}
