#version 460
#extension GL_GOOGLE_include_directive : require
// Meets a sphere with the ray through one sample. Reading `gl_SampleID` makes it run for each.

#include "kinds/spheres.glsl"
#include "samples.glsl"
#include "hardware/fragment.glsl"

layout(location = 1) flat in vec4 sphere;

void main() {
    float depth = sphere_depth(sphere, floor(gl_FragCoord.xy) + sample_offset(gl_SampleID));
    if (!(depth > 0.0)) discard;
    gl_FragDepth = min(depth, 1.0);
    write_shape();
}
