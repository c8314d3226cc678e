// The bias that keeps lines and points in front of a surface that they lie on. It is linear in depth, so it
// may be given to corners before they are interpolated.

#ifndef DEPTH_BIAS_GLSL
#define DEPTH_BIAS_GLSL

#include "frame.glsl"

float biased_depth(float depth) {
    precise float biased = IS_ORTHOGRAPHIC ? depth + DRAW.depth_bias : fma(depth, DRAW.depth_bias, depth);
    return IS_ORTHOGRAPHIC ? biased : min(biased, 1.0);
}

// The true depth of a sample of the current draw.
float unbiased_depth(float depth) {
    return IS_ORTHOGRAPHIC ? depth - DRAW.depth_bias : depth / (1.0 + DRAW.depth_bias);
}

#endif
