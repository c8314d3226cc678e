// A box filter for shrunken images. A pixel's footprint is the quadrilateral of the image that it sees.
// Footprints tile the image, so every cell counts once. A large one is read from the pyramid.

#ifndef IMAGES_FOOTPRINT_GLSL
#define IMAGES_FOOTPRINT_GLSL

#include "images/pyramid.glsl"

// A pixel that sees a narrower strip of an image than this has no sample on it.
const float UNSAMPLED_STRIP = 0.13;

// Its corners in order round it, in cells or blocks.
struct Footprint {
    vec4 u, v;
};

vec2 extent_of(vec4 values) {
    vec4 pairs = vec4(min(values.xy, values.zw), max(values.xy, values.zw));
    return vec2(min(pairs.x, pairs.y), max(pairs.z, pairs.w));
}

// `map` is from `cells_from_pixels`, at the pixel's centre. A corner past the horizon stops short of it.
Footprint footprint_of(mat3 map) {
    const vec4 X = vec4(-0.5, 0.5, 0.5, -0.5);
    const vec4 Y = vec4(-0.5, -0.5, 0.5, 0.5);
    vec2 nearest = 0.5 * sign(vec2(map[0].z, map[1].z));
    vec3 start = map * vec3(nearest, 1.0);
    mat3x4 ways = mat2x4(X - nearest.x, Y - nearest.y) * transpose(mat2x3(map));
    vec4 share = min(0.9999 * start.z / max(-ways[2], 0.5 * start.z), 1.0);
    vec4 w = start.z + share * ways[2];
    return Footprint((start.x + share * ways[0]) / w, (start.y + share * ways[1]) / w);
}

// Stretches the corners' coordinates along an axis of `side` cells over a strip at either edge that no other
// pixel shows, and to at least `least` cells.
vec4 stretched(vec4 corners, float side, float least) {
    vec2 extent = extent_of(corners);
    float width = extent.y - extent.x;
    float middle = 0.5 * (extent.x + extent.y);
    if (width < least) return middle + (corners - middle) * (least / max(width, 1e-6));
    float strip = UNSAMPLED_STRIP * width;
    corners = mix(corners, min(corners, 0.0), lessThan(corners, vec4(min(strip, middle))));
    return mix(corners, max(corners, side), greaterThan(corners, vec4(max(side - strip, middle))));
}

// The finest level at which a footprint has few enough blocks.
Level level_for(Footprint footprint) {
    Level level = level_of_cells();
    if (DRAW.pyramid_levels == 0) return level;
    PyramidAt pyramid = PyramidAt(DRAW.pyramid);
    PyramidHead head = pyramid.head;
    vec2 columns = clamp(extent_of(footprint.u), 0.0, level.size.x);
    vec2 all_rows = extent_of(footprint.v);
    vec2 rows = clamp(all_rows, 0.0, level.size.y);
    // No row of a convex shape is wider than twice the mean.
    mat2 diagonals = mat2(footprint.u.zw - footprint.u.xy, footprint.v.zw - footprint.v.xy);
    float widest = min(columns.y - columns.x, abs(determinant(diagonals)) / max(all_rows.y - all_rows.x, 1e-6));
    while (head.is_built != 0 && level.number < DRAW.pyramid_levels) {
        vec2 taps = min(ldexp(vec2(widest, rows.y - rows.x), -level.shift) + 1.0, ceil(level.size));
        if (taps.x * taps.y <= max_taps()) break;
        level = next_level(level, int(head.aspect));
    }
    return level;
}

// Where a footprint starts and ends along the line at `v`.
vec2 span_at(Footprint footprint, float v) {
    vec4 from = footprint.v;
    vec4 to = from.yzwx;
    bvec4 crosses = notEqual(lessThanEqual(from, vec4(v)), lessThanEqual(to, vec4(v)));
    vec4 u = footprint.u + (footprint.u.yzwx - footprint.u) * ((v - from) / mix(vec4(1.0), to - from, crosses));
    return vec2(extent_of(mix(vec4(3e38), u, crosses)).x, extent_of(mix(vec4(-3e38), u, crosses)).y);
}

// Gives the mean colour of the cells that a pixel sees, and returns false if it sees none. An image may be
// shrunken along one axis only. Along an axis that `is_blended`, values are blended at `at` as usual.
bool mean_colour(mat3 map, vec2 at, bvec2 is_blended, out vec3 colour) {
    colour = vec3(0.0);
    Footprint footprint = footprint_of(map);
    if (!finite(vec3(dot(footprint.u, vec4(1.0)), dot(footprint.v, vec4(1.0)), 0.0))) return false;
    vec2 cells = DRAW.cells;
    footprint.u = stretched(footprint.u, cells.x, float(is_blended.x));
    footprint.v = stretched(footprint.v, cells.y, float(is_blended.y));
    Level level = level_for(footprint);
    vec2 scale = ldexp(vec2(1.0), -level.shift);
    footprint = Footprint(footprint.u * scale.x, footprint.v * scale.y);
    bool blends_scalars = any(is_blended) && level.number == 0 && DRAW.scalars_per == PER_VERTEX;

    vec4 sum = vec4(0.0);
    vec2 rows = clamp(extent_of(footprint.v), 0.0, level.size.y);
    // The level bounds the work, and this bounds it whatever rounding has done to the corners.
    uint taps_left = 4 * MAX_IMAGE_TAPS;
    for (float row = floor(rows.x); row < rows.y && taps_left > 0; ++row, taps_left -= min(taps_left, 1)) {
        vec2 strip = clamp(vec2(row, row + 1.0), rows.x, rows.y);
        vec2 span = clamp(span_at(footprint, 0.5 * (strip.x + strip.y)), 0.0, level.size.x);
        for (float column = floor(span.x); column < span.y && taps_left > 0; ++column, --taps_left) {
            vec2 block = vec2(column, row);
            vec3 term = term_at(level, block);
            if (blends_scalars) {
                vec3 value = blended_cells(mix(block + 0.5, at, is_blended));
                if (finite(value)) term = term_of_value(value);
            }
            float width = max(min(column + 1.0, span.y) - max(column, span.x), 0.0);
            sum += width * (strip.y - strip.x) * vec4(term, 1.0);
        }
    }
    colour = colour_of_mean(sum.rgb / max(sum.w, 1e-30));
    return sum.w > 1e-30;
}

#endif
