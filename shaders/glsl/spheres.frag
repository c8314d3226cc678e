#version 460
#extension GL_GOOGLE_include_directive : require
// A fragment has one depth, so where two spheres cut each other the edge is not smoothed.

#include "attributes.glsl"
#include "footprints.glsl"
#include "shading.glsl"
#include "spheres.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 5) flat in vec4 sphere;
layout(location = 0) out vec4 pixel;

void main() {
    vec2 corner = floor(gl_FragCoord.xy), place = corner;
    float sum = 0.0;
    int covered = 0;
    for (int i = 3; i >= 0; --i) {
        float depth = sphere_depth(sphere, corner + SAMPLES[i]);
        if (depth > 0.0) covered |= 1 << i, sum += depth, place = corner + SAMPLES[i];
    }
    if (covered == 0) discard;
    gl_SampleMask[0] = covered, gl_FragDepth = sum / float(bitCount(covered));
    vec3 outward;
    meet_sphere(sphere, covered == 15 ? corner + 0.5 : place, outward);
    vec3 toward = towards_eye(VIEW.eye - sphere.xyz - outward);
    pixel = finish(hazed(shade(colour, material, normalize(outward), normalize(toward)), toward));
}
