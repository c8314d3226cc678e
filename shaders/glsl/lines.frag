#version 460
#extension GL_GOOGLE_include_directive : require

#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(to_eye), across = 0.8 * normal / max(length(normal), 1.0);
    pixel = finish(shade(colour, material, normalize(across + toward * sqrt(1.0 - dot(across, across))), toward));
}
