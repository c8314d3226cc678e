#version 460
#extension GL_GOOGLE_include_directive : require
// Both shapes hold the same light. The tent's samples sum to exactly 1 wherever a small point falls, so it
// does not twinkle as it moves; the round one looks better on a large point.

layout(location = 1) centroid in vec3 colour;
layout(location = 2) flat in vec4 material;
layout(location = 0) out vec4 pixel;

void main() {
    vec2 offset = (gl_FragCoord.xy - material.xy) / material.z, tent = max(1.0 - abs(offset), 0.0);
    float disc = max(1.0 - dot(offset, offset), 0.0);
    float weight = mix(tent.x * tent.y, 0.955 * disc * disc, smoothstep(1.0, 1.5, material.z));
    pixel = vec4(clamp(colour * weight, 0.0, 1e4), 0.0);
}
