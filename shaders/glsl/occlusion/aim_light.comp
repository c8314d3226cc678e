#version 460
#extension GL_GOOGLE_include_directive : require
// Fits the main light's two views, with a workgroup for each camera. The first holds all the geometry. The second
// holds what is near the camera, and is used only if that is much less.

#include "occlusion/buffers.glsl"
#include "shading/lighting.glsl"

const uint SIDE = 16;
layout(local_size_x = SIDE, local_size_y = SIDE) in;

REFERENCE writeonly buffer LightViews { View at[]; };

// Each thread looks at a square of so many places in the picture.
const uint PROBES = 2;
// The near view holds what is at most this many times as far as the typical surface.
const float NEAR_RATIO = 2.0;

// Over the places that see something inside the first view: their number, and the sum of their distances' levels.
shared uint probe_count;
shared uint level_sum;
// The sort keys of the greatest x and y among the near ones, and of the greatest -x and -y.
shared uint near_keys[4];

// Such a level is a float's top bits, which rise nearly as its logarithm does.
const uint LEVEL_SHIFT = 15;

// `axes` are to the right, up and forward. `half_side` is half of its square, and `far` its depth.
View light_view(mat3 axes, vec3 eye, float half_side, float far, float typical_pixel) {
    float side = float(FRAME.shadow_side);
    vec3 across = axes[0] / half_side;
    vec3 down = -axes[1] / half_side;
    View view;
    view.clip_from_fitted = mat4(across.x, down.x, 0.0, 0.0, across.y, down.y, 0.0, 0.0, across.z, down.z, 0.0, 0.0,
                                 -dot(eye, across), -dot(eye, down), 0.0, 1.0);
    view.eye = eye;
    view.right = axes[0];
    view.up = axes[1];
    view.forward = axes[2];
    view.principal = vec2(0.0);
    view.backdrop_shift = vec3(0.0);
    view.span = half_side;
    view.far = far;
    view.sides = mat4(0.0);
    view.unit = 1.0;
    view.pixels = vec2(side);
    view.is_orthographic = 1;
    view.is_fitted = 0;
    view.turns = 0;
    view.is_invalid = uint(!(finite(eye) && half_side > 1e-30 && half_side < 1e30 && far > 0.0 && far < 1e30));
    view.width_scale = min(typical_pixel * side / (2.0 * half_side), float(MAX_WIDTH_SCALE));
    return view;
}

// Where one of this thread's places is in the light's axes, from `centre`, and how far ahead of the camera.
vec3 probe(uint number, mat3 axes, vec3 centre) {
    uvec2 cell = gl_GlobalInvocationID.xy * PROBES + uvec2(number % PROBES, number / PROBES);
    ivec2 pixel = ivec2((cell + 0.5) * PICTURE / float(SIDE * PROBES));
    float ahead = abs(stored_distance(pixel));
    return vec3(((point_at(first_sample(pixel), ahead) - centre) * axes).xy, ahead);
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint thread = gl_LocalInvocationIndex;
    if (thread < 4) near_keys[thread] = 0;
    if (thread == 0) probe_count = 0;
    if (thread == 0) level_sum = 0;

    vec3 forward = -main_light();
    vec3 right = normalize(cross(forward, abs(forward.y) < 0.99 ? vec3(0.0, 1.0, 0.0) : vec3(0.0, 0.0, 1.0)));
    mat3 axes = mat3(right, cross(right, forward), forward);
    vec3 centre = (0.5 * BOUNDS.high + 0.5 * BOUNDS.low - BOUNDS.centre) * BOUNDS.scale;
    vec3 half_size = (0.5 * BOUNDS.high - 0.5 * BOUNDS.low) * BOUNDS.scale;
    float centre_ahead = max(dot(centre - VIEW.eye, VIEW.forward), 0.0);
    // A live view's geometry may stray a little from its bounds, and points and lines have a width.
    float margin = 0.05 * length(half_size) + (FRAME.mark_width + 1.0) * pixel_size(centre_ahead);
    vec3 reach = half_size * mat3(abs(axes[0]), abs(axes[1]), abs(axes[2])) + margin;
    float half_side = max(reach.x, reach.y);
    barrier();

    for (uint i = 0; i < PROBES * PROBES; ++i) {
        vec3 found = probe(i, axes, centre);
        if (!(found.z > 0.0 && all(lessThan(abs(found.xy), reach.xy)))) continue;
        atomicAdd(probe_count, 1);
        atomicAdd(level_sum, floatBitsToUint(found.z) >> LEVEL_SHIFT);
    }
    barrier();
    float typical = probe_count == 0 ? centre_ahead : uintBitsToFloat(level_sum / probe_count << LEVEL_SHIFT);
    for (uint i = 0; i < PROBES * PROBES; ++i) {
        vec3 found = probe(i, axes, centre);
        if (!(found.z > 0.0 && found.z < NEAR_RATIO * typical && all(lessThan(abs(found.xy), reach.xy)))) continue;
        // What lies between the places must be inside too.
        float gap = 2.0 * pixel_size(found.z) * float(max(PICTURE.x, PICTURE.y)) / float(SIDE * PROBES);
        vec4 supports = vec4(found.xy, -found.xy) + gap;
        [[unroll]] for (int side = 0; side < 4; ++side) atomicMax(near_keys[side], sort_key(supports[side]));
    }
    barrier();
    if (thread > 0) return;

    // A fitted view goes by its bounds alone, so that its shadows do not change with what the places happen to see.
    bool is_whole = VIEW.is_fitted != 0 && pixel_size(centre_ahead) * picture_height() > half_side;
    float typical_pixel = pixel_size(is_whole ? centre_ahead : typical);
    vec3 eye = centre - reach.z * forward;
    View whole = light_view(axes, eye, half_side, 2.0 * reach.z, typical_pixel);
    whole.is_invalid |= uint(half_size.x < 0.0 || HAS_VIEWS && VIEW.is_invalid != 0);

    // Its size moves in steps, and its middle by whole texels, so that shadows do not crawl as the camera moves.
    vec2 high = vec2(from_sort_key(near_keys[0]), from_sort_key(near_keys[1]));
    vec2 low = -vec2(from_sort_key(near_keys[2]), from_sort_key(near_keys[3]));
    float wanted = 0.55 * max(high.x - low.x, high.y - low.y);
    float near_side = half_side * exp2(0.5 * ceil(2.0 * log2(wanted / half_side)));
    float texel = 2.0 * near_side / float(FRAME.shadow_side);
    vec2 middle = floor(0.5 * (low + high) / texel) * texel;
    View near = light_view(axes, eye + axes * vec3(middle, 0.0), near_side, 2.0 * reach.z, typical_pixel);
    near.is_invalid |= whole.is_invalid | uint(is_whole || near_keys[0] == 0 || near_side > 0.6 * half_side);

    LightViews views = LightViews(FRAME.light_views);
    views.at[cascade_index(0)] = whole;
    views.at[cascade_index(1)] = near;
}
