#version 460
#extension GL_GOOGLE_include_directive : require

#include "vertex.glsl"
layout(location = 5) flat out vec2 centre;

void main() {
    emit(gl_VertexIndex, AWAY);
    // With a margin, so that the fragment shader alone decides what is covered.
    gl_PointSize = DRAW.width + 2.0;
    centre = (0.5 + 0.5 * gl_Position.xy / gl_Position.w) * VIEW.pixels;
    normal = normalize(VIEW.right) * DRAW.width;
}
