// Decides what the view holds as the geometry changes, and fits the view to that.
//
// The view widens at once, and is otherwise steady. It narrows only at the end of a period: to forget what
// was there for a single frame, or because the geometry has been a speck throughout.

#ifndef HOLDING_GLSL
#define HOLDING_GLSL

#include "fit/tally.glsl"

// Geometry may stray this share of the radius before the view follows, so that waves do not shake it.
const float SLACK = 0.04;
// In frames. The view recovers within two.
const uint PERIOD = 24;
// A face that could come in by this share of the radius is worth moving.
const float NOTICEABLE = 0.15;
// Geometry that is this many times smaller than what the view holds is a speck.
const float SPECK_RATIO = 16.0;
// The eye stays clear of the box by this share of its distance from the target.
const float CLEARANCE = 0.15;
// The most that the view moves up or down from the box's centre, as a share of its size. Further down, it
// would see level ground edge on.
const float MAX_RISE = 0.2;

FitState empty_state() {
    return FitState(EMPTY_HULL, EMPTY_HULL, EMPTY_HULL, EMPTY_HULL, 0.0, 0.0, 0, 0, 0, 0,
                    Gathering(Core(vec3(0.0), 0.0), 0.0, 0));
}

// It includes the rounding of supports that are far from the origin.
float slack_of(Hull hull) { return SLACK * radius_of_hull(hull) + 2e-7 * largest(abs(centre_of(hull))); }

// With its faces moved out by a share of the size of `held`. The top and the bottom go by its height alone, so
// that colouring by height follows low waves.
Hull loosened(Hull hull, Hull held, float share) {
    Hull loose = widened(hull, share * radius_of_hull(held));
    float height = max(half_size_of(held).y, 1e-3 * radius_of_hull(held));
    loose.ahead.y = hull.ahead.y + share * height;
    loose.behind.y = hull.behind.y + share * height;
    return loose;
}

bool is_noticeably_within(Hull inner, Hull outer) {
    Hull wider = widened(inner, NOTICEABLE * radius_of_hull(outer));
    return any(lessThan(wider.ahead, outer.ahead)) || any(lessThan(wider.behind, outer.behind))
        || any(lessThan(wider.sides, outer.sides));
}

bool is_speck(float reach, Hull held) { return reach > 0.0 && SPECK_RATIO * reach < reach_of(held); }

// Whether it is one point, or a ball at the origin, as buffers of zeros make.
bool is_blank(Hull hull) {
    float radius = hull.ahead.x;
    bool is_centred = hull.ahead == vec3(radius) && hull.behind == vec3(radius);
    bool is_ball = is_centred && all(lessThanEqual(hull.sides, hull_of_ball(vec3(0.0), 1.001 * radius).sides));
    return reach_of(hull) == 0.0 || is_ball;
}

void hold(inout FitState state, Hull geometry) {
    if (is_empty(geometry)) return;
    // Buffers that start as zeros say nothing of where their geometry will be.
    if (is_empty(state.held) || is_blank(state.held) && !is_blank(geometry)) {
        state.held = geometry;
        state.confirmed = EMPTY_HULL;
        state.previous = EMPTY_HULL;
        state.recent = EMPTY_HULL;
        state.age = 0;
    }
    state.held = joined(state.held, loosened(geometry, state.held, -SLACK));
    state.confirmed = joined(state.confirmed, intersected(geometry, state.previous));
    state.previous = geometry;
    state.recent = joined(state.recent, geometry);
    if (++state.age % PERIOD != 0) return;
    if (is_speck(reach_of(state.recent), state.confirmed)) state.confirmed = state.recent;
    Hull wanted = joined(state.confirmed, state.recent);
    if (is_noticeably_within(wanted, state.held)) state.held = wanted;
    state.recent = EMPTY_HULL;
}

// Whether the view may narrow, so that it is not enough to know of what leaves it.
bool is_unsettled(FitState state) {
    return state.is_repeating != 0 || state.age < 2 || is_blank(state.held)
        || is_noticeably_within(state.confirmed, state.held) || is_speck(reach_of(state.previous), state.held);
}

Hull in_new_space(Hull hull) {
    if (is_empty(hull)) return hull;
    vec3 shift = FRAME.space_shift;
    float scale = FRAME.space_scale;
    return Hull(hull.ahead * scale + shift, hull.behind * scale - shift, hull.sides * scale + along_sides(shift));
}

// Carries the state from the last frame's local space to this one's, unless floats would lose it.
void change_space(inout FitState state) {
    float scale = FRAME.space_scale;
    if (FRAME.space_shift == vec3(0.0) && scale == 1.0) return;
    bool is_near = largest(abs(FRAME.space_shift)) < 1e3 * scale * reach_of(state.held);
    if (!(is_near && scale > 1e-6 && scale < 1e6)) {
        state = empty_state();
        return;
    }
    state.held = in_new_space(state.held);
    state.confirmed = in_new_space(state.confirmed);
    state.previous = in_new_space(state.previous);
    state.recent = in_new_space(state.recent);
    state.gathering.core = Core(vec3(0.0), 0.0);
}

// The point of an ellipsoid with these radii that is furthest in a direction.
vec3 furthest_along(vec3 direction, vec3 radii) {
    vec3 stretched = radii * direction;
    return radii * (stretched / max(safe_length(stretched), 1e-30));
}

// The centre and the size that put a hull inside the view's sides.
vec4 fit_of(Hull hull) {
    vec3 centre = centre_of(hull);
    vec3 reach = half_size_of(hull);
    mat4 sides = VIEW.sides;
    // Opposite sides differ only along the picture's own axis.
    vec3 right = normalize(sides[0].xyz - sides[1].xyz);
    vec3 up = normalize(sides[2].xyz - sides[3].xyz);
    if (VIEW.turns != 0) {
        float radius = safe_length(vec3(reach.x, 0.0, reach.z));
        float size = 0.0;
        for (int i = 0; i < 4; ++i) size = max(size, reach.y * abs(sides[i].y) + radius * length(sides[i].xz));
        return vec4(centre, size);
    }
    // A move along an axis takes from the excess at one side and adds to the other, at these rates.
    vec4 excess = hull.sides - along_sides(centre);
    vec4 rates = vec4(along_sides(right).xy, along_sides(up).zw);
    vec2 balanced = (excess.yw * rates.xz - excess.xz * rates.yw) / (rates.xz - rates.yw);
    vec3 backwards = 0.5 * (sides[2].xyz + sides[3].xyz);
    float size = max(max(balanced.x, balanced.y), dot(reach, abs(backwards)) / (1.0 - CLEARANCE));
    size = max(size, max(excess.z / (1.0 + MAX_RISE * rates.z), excess.w / (1.0 - MAX_RISE * rates.w)));
    vec4 moves = (excess - size) / rates;
    // Room to spare looks smaller at the side where the geometry is further away, so that side gets more.
    vec2 nearness = vec2(dot(furthest_along(right, reach), backwards), dot(furthest_along(up, reach), backwards));
    vec2 move = mix(moves.xz, moves.yw, 0.5 - 0.5 * nearness / size);
    return vec4(centre + right * move.x + up * clamp(move.y, -MAX_RISE * size, MAX_RISE * size), size);
}

// All of this frame's bounds but whether it is refused.
Bounds bounds_of(FitState state) {
    Hull held = state.held;
    vec4 fit = vec4(0.0, 0.0, 0.0, 1.0);
    if (VIEW.is_fitted != 0 && !is_empty(held)) {
        Hull shown = FRAME.holds_box != 0 ? box_of(held) : held;
        fit = reach_of(held) > 1e-30 ? fit_of(widened(shown, slack_of(held))) : vec4(centre_of(held), 1.0);
    }
    Bounds bounds;
    bounds.low = -held.behind;
    bounds.high = held.ahead;
    bounds.centre = fit.xyz;
    bounds.scale = 1.0 / fit.w;
    // It is a little inside the slack, so that rounding hides nothing that would widen the view.
    Hull watched = loosened(held, held, 0.95 * SLACK);
    bounds.watched_low = vec4((-watched.behind - fit.xyz) * bounds.scale, 0.0);
    bounds.watched_high = vec4((watched.ahead - fit.xyz) * bounds.scale, 0.0);
    vec4 limits = (watched.sides - along_sides(fit.xyz)) * bounds.scale;
    mat4 sides = VIEW.sides;
    [[unroll]] for (int i = 0; i < 4; ++i) {
        bounds.watched_sides[i] = vec4(0.0, 0.0, 0.0, -FAR_OUT);
        if (VIEW.is_fitted != 0) bounds.watched_sides[i] = vec4(sides[i].xyz, -limits[i]) / sides[i].w;
    }
    if (FRAME.tracking == TRACK_NOTHING || FRAME.tracking == TRACK_AS_GIVEN) {
        bounds.watched_low = vec4(-FAR_OUT);
        bounds.watched_high = vec4(FAR_OUT);
    }
    if (state.is_gathering != 0 && state.gathering.is_complete != 0) bounds.watched_low = vec4(FAR_OUT);
    bounds.is_gathering = state.is_gathering;
    bounds.has_outliers = state.has_outliers & VIEW.is_fitted;
    bounds.is_refused = 0;
    return bounds;
}

#endif
