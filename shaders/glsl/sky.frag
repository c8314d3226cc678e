#version 460
#extension GL_GOOGLE_include_directive : require

#include "shading.glsl"
layout(location = 0) in vec3 direction;
layout(location = 1) flat in uint is_refused;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 toward = normalize(direction);
    pixel = sky_pixel(toward, length(dFdy(toward)), gl_FragCoord.xy);
    if (is_refused != 0) pixel.rgb = refused_pixel(gl_FragCoord.xy);
}
