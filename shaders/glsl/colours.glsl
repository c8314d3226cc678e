// The current draw's colours, in linear light. A surface has the product of its vertices' blend, the flat
// colour of its face and instance, and the material's tint.

#ifndef COLOURS_GLSL
#define COLOURS_GLSL

#include "colour_map.glsl"
#include "instances.glsl"

// From the lowest point of all the geometry to its highest: indigo, teal, sand, coral.
vec3 height_colour(vec3 position) {
    vec3 reach = (0.5 * BOUNDS.high - 0.5 * BOUNDS.low) * BOUNDS.scale;
    vec3 middle = (0.5 * BOUNDS.high + 0.5 * BOUNDS.low - BOUNDS.centre) * BOUNDS.scale;
    // Geometry that is level but for its rounding has the middle colour.
    float height = (position.y - middle.y) / max(reach.y, max(1e-5 * largest(reach), 1e-30));
    float t = clamp(0.5 + 0.5 * height, 0.0, 1.0);
    vec3 low = mix(vec3(0.03, 0.04, 0.30), vec3(0.01, 0.36, 0.46), smoothstep(-0.05, 0.5, t));
    vec3 high = mix(vec3(0.85, 0.62, 0.22), vec3(0.90, 0.20, 0.08), smoothstep(0.72, 1.05, t));
    return mix(low, high, smoothstep(0.45, 0.85, t));
}

vec3 srgb_from_linear(vec3 colour) {
    vec3 curved = 1.055 * pow(max(colour, 0.0), vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * colour, curved, greaterThan(colour, vec3(0.0031308)));
}

vec3 linear_from_srgb(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), greaterThan(srgb, vec3(0.04045)));
}

vec3 read_colour(address colours, uint words, uint encoding, uint index) {
    if (encoding == LINEAR_FLOATS) return read_vector(colours, words, index);
    vec3 srgb = encoding == SRGB_BYTES ? unpackUnorm4x8(read_word(colours, index)).rgb
                                       : clamp(read_vector(colours, words, index), 0.0, 1.0);
    return linear_from_srgb(srgb);
}

vec3 given_colour(uint index) {
    return read_colour(DRAW.colours, DRAW.colour_words, DRAW.colour_encoding, index);
}

// As `given_colour` for each, with one choice of the encoding.
mat3 given_colours(uvec3 indices) {
    mat3 colours;
    if (DRAW.colour_encoding == SRGB_BYTES) {
        [[unroll]] for (int i = 0; i < 3; ++i) colours[i] = unpackUnorm4x8(read_word(DRAW.colours, indices[i])).rgb;
    } else {
        [[unroll]] for (int i = 0; i < 3; ++i) colours[i] = read_vector(DRAW.colours, DRAW.colour_words, indices[i]);
    }
    if (DRAW.colour_encoding == LINEAR_FLOATS) return colours;
    [[unroll]] for (int i = 0; i < 3; ++i) colours[i] = linear_from_srgb(clamp(colours[i], 0.0, 1.0));
    return colours;
}

// `position` is the vertex's, in fitted space.
vec3 vertex_colour(uint vertex, vec3 position) {
    if (DRAW.is_coloured_by_height != 0) return height_colour(position);
    vec3 colour = vec3(1.0);
    if (DRAW.scalars_per == PER_VERTEX) colour = mapped_colour(scalar_at(vertex));
    return DRAW.colours_per == PER_VERTEX ? colour * given_colour(vertex) : colour;
}

// The blend of three corners' scalars. One that is NaN or infinite has the part of the shape that is nearest
// to it, and no share in the rest.
float blended_scalar(vec3 scalars, vec3 weights) {
    if (!finite(scalars)) {
        bool is_first = weights.x >= max(weights.y, weights.z);
        float nearest = is_first ? scalars.x : weights.y >= weights.z ? scalars.y : scalars.z;
        if (!finite(nearest)) return nearest;
        bvec3 counts = bvec3(finite(scalars.x), finite(scalars.y), finite(scalars.z));
        scalars = mix(vec3(nearest), scalars, counts);
        weights = weights * vec3(counts) / dot(weights, vec3(counts));
    }
    // Rounding must not take it past the corners' values, where a map may have another colour.
    return clamp(dot(scalars, weights), -largest(-scalars), largest(scalars));
}

// The colour at `position`, which is a blend of three vertices. Scalars and heights are blended before they
// become colours, so every colour in between is on the map.
vec3 blended_colour(uvec3 vertices, vec3 weights, vec3 position) {
    if (DRAW.is_coloured_by_height != 0) return height_colour(position);
    vec3 colour = vec3(1.0);
    if (DRAW.scalars_per == PER_VERTEX) {
        vec3 scalars;
        [[unroll]] for (int i = 0; i < 3; ++i) scalars[i] = scalar_at(vertices[i]);
        colour = mapped_colour(blended_scalar(scalars, weights));
    }
    if (DRAW.colours_per != PER_VERTEX) return colour;
    return colour * (given_colours(vertices) * weights);
}

// The current shape's face: its point, segment, path, triangle, quad or cell.
uint current_face() {
    uint primitive = IS(PAIRED_KINDS) ? current_shape / 2 : current_shape;
    if (IS(GRID_KINDS)) return primitive - primitive / DRAW.columns;
    return IS(SEGMENT_KINDS) && DRAW.path_segments != 0 ? primitive / DRAW.path_segments : primitive;
}

uint flat_index(uint per) { return per == PER_FACE ? current_face() : IS_INSTANCED ? current_instance : 0; }

// What the current shape has from its face and its instance.
vec3 flat_colour() {
    vec3 colour = vec3(1.0);
    if (!HAS_FLAT_COLOURS || DRAW.has_flat_colours == 0) return colour;
    if (DRAW.scalars_per > PER_VERTEX)
        colour = mapped_colour(scalar_at(flat_index(DRAW.scalars_per)));
    if (DRAW.colours_per > PER_VERTEX) colour *= given_colour(flat_index(DRAW.colours_per));
    if (HAS_INSTANCES && DRAW.instance_colour_words != 0) {
        colour *= read_colour(DRAW.instance_colours, DRAW.instance_colour_words,
                              DRAW.instance_colour_encoding, current_instance);
    }
    return colour;
}

// A colour with no fourth number has 1, and one whose fourth is NaN has 0.
float read_alpha(address colours, uint words, uint encoding, uint index) {
    if (encoding == SRGB_BYTES) return unpackUnorm4x8(read_word(colours, index)).a;
    float alpha = words == 4 ? Floats(element(colours, index, 16)).at[3] : 1.0;
    return is_nan(alpha) ? 0.0 : clamp(alpha, 0.0, 1.0);
}

float given_alpha(uint index) { return read_alpha(DRAW.colours, DRAW.colour_words, DRAW.colour_encoding, index); }

// The current shape's opacity, at a blend of three vertices or cells.
float blended_opacity(uvec3 vertices, vec3 weights) {
    float opacity = DRAW.opacity;
    if (DRAW.uses_alpha == 0) return opacity;
    if (DRAW.colours_per == PER_VERTEX)
        opacity *= dot(vec3(given_alpha(vertices.x), given_alpha(vertices.y), given_alpha(vertices.z)), weights);
    if (DRAW.colours_per > PER_VERTEX) opacity *= given_alpha(flat_index(DRAW.colours_per));
    if (HAS_INSTANCES && DRAW.instance_colour_words != 0) {
        opacity *= read_alpha(DRAW.instance_colours, DRAW.instance_colour_words, DRAW.instance_colour_encoding,
                              current_instance);
    }
    return min(opacity, 1.0);
}

#endif
