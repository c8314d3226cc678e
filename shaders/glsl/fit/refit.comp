#version 460
#extension GL_GOOGLE_include_directive : require
// Fits the view to what a survey has just gathered, or asks for a second survey. One workgroup does it.

#define BOUNDS_ACCESS
#include "frame.glsl"

layout(local_size_x = RASTER_THREADS) in;

#include "fit/holding.glsl"
#include "fit/outliers.glsl"

void main() {
    FitAt fit = FIT;
    bool has_tally = fit.state.is_gathering != 0;
    take_tally(has_tally, true);
    if (gl_LocalInvocationIndex > 0 || !has_tally) return;
    FitState state = fit.state;
    Hull geometry = find_geometry(state);
    hold(state, geometry);
    state.is_gathering = state.is_repeating;
    Bounds bounds = bounds_of(state);
    // glslang can crash on a store through a cast, so the references have names.
    BoundsAt own = BoundsAt(push.bounds);
    bounds.is_refused = own.it.is_refused;
    own.it = bounds;
    fit.state = state;
    HullAt sent = HullAt(FRAME.hull);
    if (given(FRAME.hull)) sent.it = state.held;
}
