#version 460
#extension GL_GOOGLE_include_directive : require

#include "shading.glsl"
layout(location = 0) in vec3 direction;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(direction);
    pixel = finish(backdrop(toward) + lights_in_sky(toward, length(dFdy(toward))));
    if (IS_LINEAR) return;
    // About one step of 8-bit sRGB, in a fine pattern, hides the bands of a smooth gradient.
    float pattern = fract(dot(gl_FragCoord.xy, vec2(0.75488, 0.56984))) - 0.5;
    pixel.rgb += pattern * 0.008 * sqrt(pixel.rgb);
}
