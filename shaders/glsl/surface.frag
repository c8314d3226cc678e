#version 460
#extension GL_GOOGLE_include_directive : require

#include "geometry.glsl"
#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = towards_eye(to_eye), outward = surface_normal(cross(normalize(dFdx(to_eye)), normalize(dFdy(to_eye))), normal, toward);
    vec3 light = shade(gl_FrontFacing ? colour : back_colour, material, outward, normalize(toward));
    pixel = finish(hazed(wired(light, WIRES == WIRE_EDGES), toward));
}
