#version 460
#extension GL_GOOGLE_include_directive : require

#include "geometry.glsl"
#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(towards_eye(to_eye));
    pixel = finish(shade(colour, material, tube_normal(normal, toward), toward));
}
