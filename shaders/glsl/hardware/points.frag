#version 460
#extension GL_GOOGLE_include_directive : require
// Keeps the samples inside a point's disc.

#include "samples.glsl"
#include "hardware/fragment.glsl"

layout(location = 1) flat in vec3 disc;

void main() {
    gl_SampleMask[0] = int(disc_coverage(floor(gl_FragCoord.xy) - disc.xy, disc.z));
    write_shape();
}
