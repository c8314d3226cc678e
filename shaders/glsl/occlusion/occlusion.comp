#version 460
#extension GL_GOOGLE_include_directive : require
// Estimates how much of the ambient light and of the main light does not reach each pixel's surface. A workgroup
// takes pixels with one place in the pattern.
//
// Ambient occlusion needs no normals, so it works on a bare cloud of points. It takes pairs of taps on opposite
// sides of the pixel. On any plane one rises towards the eye by as much as the other falls, in a crease they rise
// by more, and on a ridge by less.

#include "media/volume_light.glsl"
#include "occlusion/shadows.glsl"

layout(local_size_x = 2 * TILE, local_size_y = TILE / 2) in;

const uint PAIRS = 8;
// The furthest that a tap is, as a share of the picture's height.
const float REACH = 0.1;
// A crease that is shallower than this is not darkened, so neither is a plane for its rounding.
const float MIN_RISE = 0.06;

const uint SHADOW_TAPS = 10;
// The steepest that a surface is taken to be, as the light sees it. A steeper one has little of the light anyway.
const float MAX_SLOPE = 10.0;
// What is added for a surface that curves towards the light.
const float CURVATURE_SLOPE = 0.3;
// Points and lines may be part of a surface with any slope.
const float MARK_SLOPE = 2.0;

bool is_in_picture(ivec2 pixel) { return all(lessThan(uvec2(pixel), uvec2(PICTURE))); }

// The way from what `pixel` sees to what another does.
vec3 way_between(ivec2 pixel, float ahead, ivec2 offset, float other_ahead) {
    vec2 step = 2.0 * offset / VIEW.pixels;
    vec3 aside = step.x * VIEW.right - step.y * VIEW.up;
    aside *= IS_ORTHOGRAPHIC ? VIEW.span : other_ahead;
    return (other_ahead - ahead) * ray_direction(first_sample(pixel)) + aside;
}

// The sine of a tap's angle towards the eye, and its weight. What is far in front has none, or it would have a halo.
// `depth` is how far in front that starts.
vec2 rise_to(ivec2 pixel, float ahead, vec3 toward, ivec2 offset, float depth) {
    if (!is_in_picture(pixel + offset)) return vec2(0.0);
    float other = stored_distance(pixel + offset);
    if (other == 0.0) return vec2(-1.0, 1.0);
    // A line is too thin to hide much.
    if (other < 0.0) return vec2(0.0);
    vec3 way = way_between(pixel, ahead, offset, other) / depth;
    return vec2(dot(way, toward) * inversesqrt(dot(way, way)), clamp(2.0 - (ahead - other) / depth, 0.0, 1.0));
}

float ambient_occlusion(ivec2 pixel, float ahead, float rank) {
    vec3 toward = -normalize(ray_direction(first_sample(pixel)));
    float size = pixel_size(ahead);
    float reach = REACH * picture_height();
    float angle = 8.0 * rank * GOLDEN_ANGLE;
    vec2 direction = vec2(cos(angle), sin(angle));
    vec2 sums = vec2(0.0);
    for (uint pair = 0; pair < PAIRS; ++pair, direction = TURN * direction) {
        float fraction = (float(pair) + rank) / float(PAIRS);
        float radius = 1.0 + reach * fraction * fraction;
        ivec2 offset = ivec2(roundEven(radius * direction));
        float depth = (2.0 * radius + 0.2 * reach) * size;
        vec2 one = rise_to(pixel, ahead, toward, offset, depth);
        vec2 other = rise_to(pixel, ahead, toward, -offset, depth);
        // A distance is rounded to a share of itself.
        float rounding = (IS_ORTHOGRAPHIC ? 2e-7 * VIEW.far : 1e-6 * ahead) / (radius * size);
        sums += min(one.y, other.y) * vec2(max(one.x + other.x - MIN_RISE - rounding, 0.0), 1.0);
    }
    float mean = 0.5 * sums.x / max(sums.y, 0.5 * float(PAIRS));
    return finite(mean) ? mean : 0.0;
}

// Along the surface, by a pixel in one direction or its opposite: whichever is the likelier to stay on it.
vec3 tangent(ivec2 pixel, float ahead, ivec2 offset) {
    vec2 others = vec2(0.0);
    if (is_in_picture(pixel + offset)) others.x = stored_distance(pixel + offset);
    if (is_in_picture(pixel - offset)) others.y = stored_distance(pixel - offset);
    bool is_first = others.x > 0.0 && (others.y <= 0.0 || abs(others.x - ahead) < abs(others.y - ahead));
    float other = is_first ? others.x : others.y;
    return normalize(way_between(pixel, ahead, is_first ? offset : -offset, other > 0.0 ? other : ahead));
}

float shadow(ivec2 pixel, float ahead, bool is_mark, float rank) {
    float slope = MARK_SLOPE;
    if (!is_mark) {
        vec3 normal = normalize(cross(tangent(pixel, ahead, ivec2(1, 0)), tangent(pixel, ahead, ivec2(0, 1))));
        float cosine = abs(dot(normal, LIGHT_VIEW(0).forward));
        slope = cosine > 1.0 / MAX_SLOPE ? sqrt(max(1.0 - cosine * cosine, 0.0)) / cosine : MAX_SLOPE;
    }
    float thickness = (is_mark ? 1.0 + FRAME.mark_width : 0.25) * pixel_size(ahead);
    vec3 point = point_at(first_sample(pixel), ahead);
    float stopped = shadow_at(point, slope + CURVATURE_SLOPE, thickness, rank, SHADOW_TAPS);
    if (!HAS_MEDIA(WITH_LIGHT)) return stopped;
    return 1.0 - (1.0 - stopped) * light_through_volumes(point, -LIGHT_VIEW(0).forward);
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uvec2 group = gl_WorkGroupID.xy;
    uvec2 size = uvec2(2 * TILE, TILE / 2);
    uvec2 own = gl_GlobalInvocationID.xy - group * size;
    ivec2 pixel = ivec2((group / PATTERN_SIDE * size + own) * PATTERN_SIDE + group % PATTERN_SIDE);
    if (!is_in_picture(pixel)) return;
    float stored = stored_distance(pixel);
    float ahead = abs(stored);
    float rank = rank_in_pattern(pixel);
    Occlusion occlusion = NO_OCCLUSION;
    if (HAS_AMBIENT_OCCLUSION && ahead > 0.0) occlusion.ambient = ambient_occlusion(pixel, ahead, rank);
    if (HAS_SHADOWS && ahead > 0.0) occlusion.direct = shadow(pixel, ahead, (floatBitsToUint(stored) & 1) != 0, rank);
    StoredWord estimate = StoredWord(pixel_address(FRAME.occlusions, pixel, 4));
    estimate.it = packed_estimate(ahead, occlusion, rank);
}
