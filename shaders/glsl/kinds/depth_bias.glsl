// The bias that keeps lines and points in front of a surface that they lie on. It is linear in depth, so it
// may be given to corners before they are interpolated.

#ifndef DEPTH_BIAS_GLSL
#define DEPTH_BIAS_GLSL

#include "frame.glsl"

// Through a very narrow view, a bias must still exceed the rounding of a depth.
const float MIN_BIAS = 4.0 / 8388608.0;
// An orthographic camera may be far nearer than its view is wide, with layers in between. The bias is at most
// this much of its depths, which is a quarter of the way to its target.
const float MAX_ORTHOGRAPHIC_BIAS = 1.0 / 512.0;

// What is added to the current draw's depths, or with perspective the share by which they grow.
float depth_bias() {
    if (DESTINATION == TO_SHADOW_MAP || DRAW.depth_bias == 0.0) return 0.0;
    // The picture's height, one unit ahead of the eye.
    precise float bias = 2.0 * length(VIEW.up) * DRAW.depth_bias;
    precise float parallel = 0.5 * bias * VIEW.span / VIEW.far;
    return IS_ORTHOGRAPHIC ? clamp(parallel, 0.5 * MIN_BIAS, MAX_ORTHOGRAPHIC_BIAS) : clamp(bias, 2.0 * MIN_BIAS, 1.0);
}

float biased_depth(float depth) {
    float bias = depth_bias();
    precise float biased = IS_ORTHOGRAPHIC ? depth + bias : fma(depth, bias, depth);
    return IS_ORTHOGRAPHIC ? biased : min(biased, 1.0);
}

// The true depth of a sample of the current draw.
float unbiased_depth(float depth) { return IS_ORTHOGRAPHIC ? depth - depth_bias() : depth / (1.0 + depth_bias()); }

#endif
