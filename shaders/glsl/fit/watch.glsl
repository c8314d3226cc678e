// Lets a rasteriser's pass gather the bounds as it draws. It compares each position with the bounds that the
// view holds, and inspects only a shape that has left them or cannot be drawn. Include it before
// `vertices.glsl`, whose `position_of` does the comparing.

#ifndef WATCH_GLSL
#define WATCH_GLSL

#include "camera.glsl"

// These two are of the shape in hand.
bool has_position = false;
bool needs_inspecting = false;
// A thread may leave a position's comparing to another that has it too.
bool compares_positions = true;

void start_watching() {
    has_position = false;
    needs_inspecting = false;
}

// In fitted space.
void watch_ball(vec3 centre, float radius) {
    has_position = true;
    if (!finite(centre.x + centre.y + centre.z)) needs_inspecting = true;
    if (FRAME.tracking == TRACK_NOTHING || !compares_positions) return;
    bool is_inside = all(greaterThanEqual(centre - radius, BOUNDS.watched_low))
        && all(lessThanEqual(centre + radius, BOUNDS.watched_high));
    bool is_within_sides = all(lessThanEqual(vec4(centre, radius) * VIEW.sides, BOUNDS.watched_sides));
    if (!(is_inside && is_within_sides)) needs_inspecting = true;
}

#include "fit/inspect.glsl"

void gather(vec3 position, Hull hull, uint corners) {
    Gathering gathering = FIT.state.gathering;
    add_to_shell(shell_of(position, gathering.core), hull, corners, gathering);
    offer_to_sample(position, corners, gathering);
}

// Every thread that has taken a shape calls this after it, and one of them `inspects`.
void finish_watching(uint shape, bool inspects) {
    if (inspects && (needs_inspecting || !has_position) && !(IS_INSTANCED && DRAW.is_boxed != 0)) {
        inspect(shape);
        add_counts(true);
        non_finite = 0;
        bad_indices = 0;
        non_finite_poses = 0;
        strays = 0;
        dropped_corners = 0;
    }
}

#endif
