#version 460
#extension GL_GOOGLE_include_directive : require
// One triangle that covers the picture.

#include "geometry.glsl"
layout(location = 0) out vec3 direction;
layout(location = 1) flat out uint is_refused;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0;
    gl_Position = vec4(corner, 0.0, 1.0);
    direction = VIEW.forward + corner.x * VIEW.right - corner.y * VIEW.up;
    is_refused = BOUNDS.is_refused;
}
