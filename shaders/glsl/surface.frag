#version 460
#extension GL_GOOGLE_include_directive : require
// Both sides of a surface are lit, since a kernel's winding and normals may face either way.

#include "shading.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 0) out vec4 pixel;

void main() {
    vec3 face = cross(normalize(dFdx(to_eye)), normalize(dFdy(to_eye)));
    face = dot(face, face) > 1e-12 ? faceforward(face, -to_eye, face) : to_eye;
    vec3 outward = dot(normal, normal) > 1e-30 ? faceforward(normal, -face, normal) : face;
    pixel = finish(hazed(shade(gl_FrontFacing ? colour : back_colour, material, normalize(outward), normalize(to_eye)), to_eye));
}
