#version 460
#extension GL_GOOGLE_include_directive : require
// `material` carries the point's centre and radius, in pixels.

#include "vertex.glsl"

void main() {
    emit(gl_VertexIndex, AWAY);
    gl_PointSize = ceil(2.0 * additive_radius());
    material = vec4((0.5 + 0.5 * gl_Position.xy / gl_Position.w) * VIEW.pixels, additive_radius(), 0.0);
    colour *= additive_strength();
}
