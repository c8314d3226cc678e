#version 460
#extension GL_GOOGLE_include_directive : require
// A sphere is a triangle that covers its box.

#include "hardware/vertex.glsl"
#include "kinds/spheres.glsl"

// Its centre and its radius.
layout(location = 1) flat out vec4 sphere;

void main() {
    uint point;
    vec4 found, box;
    sphere = vec4(0.0);
    if (!start_vertex(point) || !find_sphere(point, found, box)) return;
    sphere = found;
    emit_cover(ivec4(box), 0.5);
}
