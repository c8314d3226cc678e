#version 460
#extension GL_GOOGLE_include_directive : require
// Each instance is a strip between two rows.

#include "vertex.glsl"

void main() {
    uint column = gl_VertexIndex / 2, row = gl_InstanceIndex + gl_VertexIndex % 2;
    emit(row * DRAW.columns + column, NO_CORNER);
    if (!given(DRAW.normals)) normal = grid_normal(column, row);
}
