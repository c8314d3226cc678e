#version 460
#extension GL_GOOGLE_include_directive : require
// A point's colour is the light of one pixel of a picture 1080 high, so the sum is the same at any resolution.
// `material` carries its centre and radius, in pixels.

#include "vertex.glsl"

void main() {
    emit(gl_VertexIndex);
    float radius = max(0.5 * DRAW.width, 1.0), scale = VIEW.pixels.y / 1080.0;
    gl_PointSize = ceil(2.0 * radius);
    material = vec4((0.5 + 0.5 * gl_Position.xy / gl_Position.w) * VIEW.pixels, radius, 0.0);
    colour *= scale * scale / (radius * radius);
}
