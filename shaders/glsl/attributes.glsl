// A vertex's position, colour and normal, for both rasterisers.

#include "geometry.glsl"

vec3 position_of(uint vertex) {
    precise vec3 position = (upright(read_vector(DRAW.positions, DRAW.position_words, vertex)) - BOUNDS.centre) * BOUNDS.scale;
    return position;
}

// From the geometry's lowest point to its highest: indigo, teal, sand, coral.
vec3 height_colour(vec3 position) {
    float reach = VIEW.fit == FIT_NEVER ? 1.0 : 0.5 * (BOUNDS.high - BOUNDS.low).y * BOUNDS.scale;
    float t = clamp(0.5 + 0.5 * position.y / max(reach, 0.02), 0.0, 1.0);
    vec3 low = mix(vec3(0.03, 0.04, 0.30), vec3(0.01, 0.36, 0.46), smoothstep(-0.05, 0.5, t));
    vec3 high = mix(vec3(0.85, 0.62, 0.22), vec3(0.90, 0.20, 0.08), smoothstep(0.72, 1.05, t));
    return mix(low, high, smoothstep(0.45, 0.85, t));
}

vec3 mapped_colour(float scalar) {
    // No map has magenta, so NaN stands out.
    if (floatBitsToUint(scalar) << 1 > 0xff000000u) return vec3(1.0, 0.0, 1.0);
    vec2 range = DRAW.range;
    float share = (scalar - range.x) / (range.y - range.x);
    float at = (share > 0.0 ? min(share, 1.0) : 0.0) * float(MAP_ENTRIES - 1);
    uint entry = min(uint(at), MAP_ENTRIES - 2);
    return mix(read_vector(DRAW.map, 3, entry), read_vector(DRAW.map, 3, entry + 1), at - float(entry));
}

vec3 own_colour(uint vertex) {
    if (DRAW.colour_words > 1) return read_vector(DRAW.colours, DRAW.colour_words, vertex);
    vec3 srgb = unpackUnorm4x8(read_word(DRAW.colours, vertex)).rgb;
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), greaterThan(srgb, vec3(0.04045)));
}

vec3 colour_of(uint vertex, vec3 position) {
    // An image has colours for its cells, and none for its corners.
    if (HAS_FORM(IMAGE)) return vec3(0.0);
    if (DRAW.by_height != 0) return height_colour(position);
    vec3 tint = vec3(1.0);
    if (given(DRAW.scalars)) tint *= mapped_colour(uintBitsToFloat(read_word(DRAW.scalars, vertex)));
    return given(DRAW.colours) ? tint * own_colour(vertex) : tint;
}

// Zero where the draw has no normals.
vec3 own_normal(uint vertex) { return given(DRAW.normals) ? upright(read_vector(DRAW.normals, DRAW.normal_words, vertex)) : vec3(0.0); }

// From a grid vertex's four neighbours. Zero where they do not tell.
vec3 grid_normal(uint column, uint row) {
    uint columns = DRAW.columns, vertex = row * columns + column;
    vec3 along = position_of(vertex + uint(column + 1 < columns)) - position_of(vertex - uint(column > 0));
    vec3 across = position_of(vertex + columns * uint(vertex + columns < DRAW.vertices)) - position_of(vertex - columns * uint(row > 0));
    vec3 perpendicular = normalize(cross(across, along));
    return finite(perpendicular) ? perpendicular : vec3(0.0);
}

vec4 material_of_draw() { return vec4(DRAW.roughness, DRAW.metallic, DRAW.glow, DRAW.sheen); }

// A line is a ribbon that faces the camera, as two triangles.
// Widening in space, by an amount that grows with depth, keeps the width in pixels the same along the line.
float ribbon_half_width(vec3 end) { return DRAW.width * length(VIEW.up) / picture_height() * (IS_ORTHOGRAPHIC ? VIEW.span : dot(end - VIEW.eye, VIEW.forward)); }

// Behind the eye that width would be negative and the ribbon would twist, so an end stops at the near plane.
vec3 ribbon_end(vec3 own, vec3 other) {
    float ahead = dot(own - VIEW.eye, VIEW.forward) - near_plane(), other_ahead = dot(other - VIEW.eye, VIEW.forward) - near_plane();
    precise vec3 end = ahead < 0.0 && other_ahead > 0.0 ? mix(own, other, ahead / (ahead - other_ahead)) : own;
    return end;
}

// A line's colour beside `place`.
vec3 line_colour(uint first, uint second, vec3 place) {
    vec3 start = position_of(first), end = position_of(second);
    float along = dot(place - start, end - start) / dot(end - start, end - start);
    return mix(colour_of(first, start), colour_of(second, end), along > 0.0 ? min(along, 1.0) : 0.0);
}

vec3 across_ribbon(vec3 first, vec3 second) { return normalize(cross(second - first, towards_eye(VIEW.eye - first))); }

float additive_radius() { return max(0.5 * DRAW.width, 1.0); }

// An additive point's colour is the light of one pixel of a picture 1080 high, so the sum is the same at any resolution.
float additive_strength() {
    float scale = picture_height() / 1080.0 / additive_radius();
    return scale * scale;
}
