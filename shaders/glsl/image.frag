#version 460
#extension GL_GOOGLE_include_directive : require

#include "attributes.glsl"
#include "shading.glsl"
#include "image.glsl"
#define DIRECTION in
#include "varyings.glsl"
layout(location = 0) out vec4 pixel;

void main() { pixel = finish(image_light(gl_FragCoord.xy)); }
