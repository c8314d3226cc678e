#version 460
#extension GL_GOOGLE_include_directive : require
// Shades a band's transparent layers from the nearest, and blends them by the over operator. A shape is shaded once
// for all of a pixel's samples that have it next.

#include "media/layer_stops.glsl"
#include "occlusion/shadows.glsl"
#include "shading/surfaces.glsl"
#include "transparency/buffers.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

// Nothing averages a layer's shadows afterwards, so they take more taps than an opaque surface's.
const uint SHADOW_TAPS = 24;
// No neighbour tells a layer's slope.
const float GUESSED_SLOPE = 4.0;

// Reads a sample's shape and depth, and clears them.
uvec2 take_sample(uint layer, ivec2 pixel, uint index) {
    if (layer >= LAYERS || index >= SAMPLE_COUNT) return uvec2(0);
    Samples samples = Samples(layer_address(layer, pixel));
    uvec2 taken = samples.at[index];
    if (taken.y != 0) samples.at[index] = uvec2(0);
    return taken;
}

Occlusion occlusion_of_layer(ivec2 pixel, vec2 place, float depth) {
    if (!HAS_SHADOWS || !given(FRAME.shadow_maps)) return NO_OCCLUSION;
    float ahead = distance_at(unbiased_depth(depth));
    float thickness = (1.0 + DRAW.width) * pixel_size(ahead);
    vec3 point = point_at(place, ahead);
    return Occlusion(0.0, shadow_at(point, GUESSED_SLOPE, thickness, rank_in_pattern(pixel), SHADOW_TAPS));
}

// The stop that layers are being added to, and how many come before it.
LayerStop stop = NO_LAYER_STOP;
uint earlier_stops = 0;

// Layers that are nearly as far ahead as each other share a stop, as a surface's triangles do.
void move_stop(ivec2 pixel, float ahead) {
    bool is_apart = ahead > stop.ahead + 4.0 * pixel_size(ahead);
    if (stop.ahead > 0.0 && is_apart && earlier_stops + 1 < LAYER_STOPS) {
        store_layer_stop(pixel, earlier_stops++, stop);
        stop = NO_LAYER_STOP;
    }
    if (stop.ahead == 0.0) stop.ahead = max(ahead, 1e-30);
}

// Adds what has these opacities, behind all that the blend has so far.
void add_behind(inout Blend blend, vec3 shape_output, vec4 opacities) {
    vec4 seen = opacities * (1.0 - blend.opacities);
    vec4 share = dot(seen, vec4(0.25)) * vec4(IS_FILM_DEFERRED ? film_curve(shape_output) : shape_output, 1.0);
    blend.colour += share.rgb;
    blend.opacities += seen;
    if (MEDIA != 0) stop.share += share;
}

void add_tail(inout Blend blend, ivec2 pixel, vec3 last_output) {
    Halves tail = Halves(tail_address(pixel));
    uvec4 thicknesses = HAS_ONE_SAMPLE ? tail.at[0].xxxx : tail.at[0];
    uvec4 sums = tail.at[1];
    if ((thicknesses | sums) == uvec4(0)) return;
    tail.at[0] = uvec4(0);
    tail.at[1] = uvec4(0);
    vec4 opacities;
    [[unroll]] for (int i = 0; i < 4; ++i) opacities[i] = opacity_of_thickness(thicknesses[i]);
    blend.end_opacities.y = mix(blend.end_opacities.y, 1.0, dot(opacities, vec4(0.25)));
    add_behind(blend, sums.a != 0 ? output_of_light(vec3(sums.rgb) / float(sums.a)) : last_output, opacities);
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    ivec2 pixel = FIRST_PIXEL + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(pixel, LAST_PIXEL))) return;
    vec3 toward = -normalize(ray_direction(pixel + 0.5));

    // Each sample's next layer: its number, its shape and its depth.
    uvec4 layers = uvec4(0);
    uvec4 shapes = uvec4(0);
    uvec4 depths = uvec4(0);
    bvec4 moves_on = bvec4(true);
    Blend blend = NO_BLEND;
    vec3 last_output = vec3(0.0);
    for (uint turn = 0; turn <= LAYERS * SAMPLE_COUNT; ++turn) {
        uvec2 nearest = uvec2(0);
        vec2 place = vec2(0.0);
        [[unroll]] for (uint i = 0; i < SAMPLE_COUNT; ++i) {
            if (moves_on[i]) {
                uvec2 next = take_sample(layers[i]++, pixel, i);
                shapes[i] = next.x;
                depths[i] = next.y;
            }
            if (depths[i] > nearest.y) {
                nearest = uvec2(shapes[i], depths[i]);
                place = pixel + sample_offset(i);
            }
        }
        if (nearest.y == 0) break;
        vec4 covered = vec4(equal(shapes, uvec4(nearest.x))) * vec4(notEqual(depths, uvec4(0)));
        if (HAS_ONE_SAMPLE) covered = covered.xxxx;
        moves_on = greaterThan(covered, vec4(0.0));
        float depth = uintBitsToFloat(nearest.y);
        select_draw_of(nearest.x);
        Occlusion occlusion = occlusion_of_layer(pixel, place, depth);
        if (all(moves_on)) place = pixel + 0.5;
        Surface surface = surface_of(nearest.x - DRAW.first_shape, vec2(pixel), place, toward, occlusion);
        last_output = any(isnan(surface.colour)) ? vec3(0.0) : surface.colour;
        if (MEDIA != 0) move_stop(pixel, distance_at(unbiased_depth(depth)));
        add_behind(blend, last_output, surface.opacity * covered);
        blend.end_opacities = vec2(turn == 0 ? surface.opacity : blend.end_opacities.x, surface.opacity);
        blend.depth = max(blend.depth, depth);
        blend.last_depth = depth;
    }
    if (any(greaterThan(layers, uvec4(LAYERS)))) add_tail(blend, pixel, last_output);
    store_blend(pixel, blend);
    if (MEDIA == 0 || blend.depth == 0.0) return;
    store_layer_stop(pixel, earlier_stops, stop);
    if (earlier_stops + 1 < LAYER_STOPS) store_layer_stop(pixel, earlier_stops + 1, NO_LAYER_STOP);
}
