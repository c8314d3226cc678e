// What the vertex shaders of all primitives have in common.

#include "geometry.glsl"
#define DIRECTION out
#include "varyings.glsl"

// A primitive with a corner here is not drawn.
#define NOWHERE vec4(uintBitsToFloat(0x7fc00000u))

vec3 position_of(uint vertex) {
    return (read_vector(DRAW.positions, DRAW.position_words, vertex) - BOUNDS.centre) * BOUNDS.scale;
}

// From the geometry's lowest point to its highest: indigo, teal, sand, coral.
vec3 height_colour(vec3 position) {
    float reach = VIEW.fit == FIT_NEVER ? 1.0 : 0.5 * (BOUNDS.high.y - BOUNDS.low.y) * BOUNDS.scale;
    float t = clamp(0.5 + 0.5 * position.y / max(reach, 0.02), 0.0, 1.0);
    vec3 low = mix(vec3(0.03, 0.04, 0.30), vec3(0.01, 0.36, 0.46), smoothstep(-0.05, 0.5, t));
    vec3 high = mix(vec3(0.85, 0.62, 0.22), vec3(0.90, 0.20, 0.08), smoothstep(0.72, 1.05, t));
    return mix(low, high, smoothstep(0.45, 0.85, t));
}

vec3 mapped_colour(uint vertex) {
    float share = (Floats(DRAW.scalars).at[vertex] - DRAW.range.x) / (DRAW.range.y - DRAW.range.x);
    float at = (share > 0.0 ? min(share, 1.0) : 0.0) * float(MAP_ENTRIES - 1);
    uint entry = min(uint(at), MAP_ENTRIES - 2);
    return mix(read_vector(DRAW.map, 3, entry), read_vector(DRAW.map, 3, entry + 1), at - float(entry));
}

vec3 colour_of(uint vertex, vec3 position) {
    if (DRAW.by_height != 0) return height_colour(position);
    vec3 tint = vec3(1.0);
    if (given(DRAW.scalars)) tint *= mapped_colour(vertex);
    if (!given(DRAW.colours)) return tint;
    if (DRAW.colour_words > 1) return tint * read_vector(DRAW.colours, DRAW.colour_words, vertex);
    vec3 srgb = unpackUnorm4x8(Words(DRAW.colours).at[vertex]).rgb;
    return tint * mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), greaterThan(srgb, vec3(0.04045)));
}

// Sets every output for a vertex, with its own normal if the draw has normals.
void emit(uint vertex) {
    bool exists = vertex < DRAW.vertices;
    if (!exists) vertex = 0;
    vec3 position = position_of(vertex);
    gl_Position = exists && finite(position) ? VIEW.to_clip * vec4(position, 1.0) : NOWHERE;
    to_eye = VIEW.eye - position;
    vec3 own = colour_of(vertex, position);
    colour = own * DRAW.tint, back_colour = own * DRAW.back_tint;
    material = vec4(DRAW.roughness, DRAW.metallic, DRAW.glow, DRAW.sheen);
    normal = vec3(0.0);
    if (given(DRAW.normals)) normal = read_vector(DRAW.normals, DRAW.normal_words, vertex);
}
