#version 460
#extension GL_GOOGLE_include_directive : require

#include "footprints.glsl"
layout(location = 1) centroid in vec3 colour;
layout(location = 2) flat in vec4 material;
layout(location = 0) out vec4 pixel;

void main() { pixel = vec4(additive_light(colour, gl_FragCoord.xy - material.xy, material.z), 0.0); }
