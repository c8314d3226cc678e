#version 460
#extension GL_GOOGLE_include_directive : require

#include "hardware/fragment.glsl"

void main() { write_shape(); }
