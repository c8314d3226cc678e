#version 460
#extension GL_GOOGLE_include_directive : require
// `normal` points to the right of the picture, and its length is the point's diameter in pixels.

#include "footprints.glsl"
#include "geometry.glsl"
#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 5) flat in vec2 centre;
layout(location = 0) out vec4 pixel;

void main() {
    float diameter = length(normal);
    // Drivers differ in gl_PointCoord and in alpha to coverage, so neither is used.
    vec2 corner = floor(gl_FragCoord.xy) - centre;
    gl_SampleMask[0] = int(disc_coverage(corner, diameter));
    vec3 toward = normalize(towards_eye(to_eye));
    pixel = finish(shade(colour, material, ball_normal(corner, diameter, normal / diameter, toward), toward));
}
