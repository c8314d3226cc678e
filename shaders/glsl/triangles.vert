#version 460
#extension GL_GOOGLE_include_directive : require

#include "vertex.glsl"

void main() { emit(gl_VertexIndex, NO_CORNER); }
