#version 460
#extension GL_GOOGLE_include_directive : require
// `normal` points to the right of the picture, and its length is the point's diameter in pixels.

#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 5) flat in vec2 centre;
layout(location = 0) out vec4 pixel;

void main() {
    float diameter = length(normal);
    // Drivers differ in gl_PointCoord and in alpha to coverage, so test Vulkan's standard sample positions.
    const vec2 SAMPLES[4] = {vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.125, 0.625), vec2(0.625, 0.875)};
    vec2 corner = floor(gl_FragCoord.xy) - centre;
    int covered = 0;
    for (int i = 0; i < 4; ++i) covered |= int(2.0 * length(corner + SAMPLES[i]) <= diameter) << i;
    gl_SampleMask[0] = covered;

    vec2 offset = (2.0 * corner + 1.0) / diameter * smoothstep(1.0, 3.0, diameter);
    float distance = length(offset);
    offset *= 0.9 / max(distance, 1.0);
    vec3 toward = normalize(to_eye), right = normal / diameter, up = cross(toward, right);
    vec3 outward = normalize(offset.x * right - offset.y * up + sqrt(1.0 - dot(offset, offset)) * toward);
    pixel = finish(shade(colour, material, outward, toward));
}
