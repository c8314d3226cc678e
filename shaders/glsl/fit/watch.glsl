// Lets a rasteriser's pass gather the bounds as it draws. A thread compares each position with the bounds
// that the view holds. Only if one has left them, or a shape cannot be drawn, does it inspect its shapes, in
// a loop of its own so that the drawing keeps its registers. Include this before `vertices.glsl`, whose
// `fitted_from_object` does the comparing.

#ifndef WATCH_GLSL
#define WATCH_GLSL

#include "camera.glsl"

// The start of `Bounds`. Every shape needs it, so it is aligned for wide loads. If it were `readonly`, a
// compiler would keep all of it in registers for the whole of the drawing.
layout(buffer_reference, buffer_reference_align = 16, scalar) buffer WatchedAt {
    vec4 low;
    vec4 high;
    vec4 sides[4];
};

bool needs_inspecting = false;
// Whether some position is not finite.
bool has_gap = false;
// Of the shape in hand.
bool has_position = false;
// A thread may leave a position's comparing to another that has it too.
bool compares_positions = true;

// In fitted space.
void watch_ball(vec3 centre, float radius) {
    has_position = true;
    if (!finite(centre.x + centre.y + centre.z)) has_gap = true;
    if (!TRACKS_BOUNDS || !compares_positions) return;
    WatchedAt watched = WatchedAt(push.bounds);
    vec4 low = watched.low;
    vec4 high = watched.high;
    float excess = largest(max(low.xyz - centre, centre - high.xyz));
    [[unroll]] for (int i = 0; i < 4; ++i) excess = max(excess, dot(vec4(centre, 1.0), watched.sides[i]));
    if (excess > -radius) needs_inspecting = true;
}

// A thread calls this after it has looked for each shape's positions.
void end_shape() {
    if (!has_position) needs_inspecting = true;
    has_position = false;
}

#include "fit/inspect.glsl"

// A thread calls this last, with the shapes that it has taken. Of those that share them, one `inspects`.
void finish_watching(uint first, uint end, uint stride, bool inspects) {
    if (!(needs_inspecting || has_gap) || !inspects || IS_INSTANCED && DRAW.is_boxed != 0) return;
    if (!is_first_sight()) return;
    // A complete tally has a box that holds nothing.
    if (!needs_inspecting && DRAW.expects_gaps != 0 && BOUNDS.watched_low.x < FAR_OUT) return;
    gathering = FIT.state.gathering;
    for (uint shape = first; shape < end; shape += stride) inspect(shape);
    add_counts(true);
    if (!is_empty(first_shell)) add_to_shell(0, first_shell, 0, gathering);
}

#endif
