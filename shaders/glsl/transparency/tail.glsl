// Sums the transparent shapes that lie behind a sample's last layer. How much they hide is exact. Their colour is
// a mean, in which each counts by a guess of how much of it is seen. The sums are integers, so their order makes no
// difference. `plot.glsl` includes this.

#include "shading/fragments.glsl"

// What light does to a colour, on the whole.
const float MEAN_SHADING = 0.9;
// A shape's colour is found again for a pixel that is further than this from where it was last found.
const int ROUGHNESS_PIXELS = 2;

uint known_shape = FOREIGN_SHAPE;
ivec2 known_pixel = ivec2(0);
vec4 known_colour;

// A shape's colour and opacity near a sample.
vec4 rough_colour(uint shape, ivec2 pixel, uint index) {
    ivec2 apart = abs(pixel - known_pixel);
    if (shape == known_shape && max(apart.x, apart.y) <= (IS(IMAGE) ? 0 : ROUGHNESS_PIXELS)) return known_colour;
    known_shape = shape;
    known_pixel = pixel;
    shape -= DRAW.first_shape;
    vec2 place = pixel + sample_offset(index);
    if (IS(IMAGE)) {
        select_shape(shape);
        vec2 cell = cell_seen_at(place);
        vec3 colour = has_cells() ? colour_of_value(cell_at(cell)) : DRAW.tint;
        known_colour = vec4(colour * flat_colour(), cell_opacity(cell));
    } else {
        Fragment fragment = fragment_of(shape, vec2(pixel), place, -VIEW.forward);
        known_colour = vec4(fragment.colour * (DRAW.is_lit != 0 ? MEAN_SHADING : 1.0), fragment.opacity);
    }
    known_colour.rgb = finite(known_colour.rgb) ? clamp(known_colour.rgb, 0.0, 1.0) : vec3(0.0);
    return known_colour;
}

// An addition that wraps the sum leaves it at half of its range, far beyond what any light gets through.
void add_thickness(PlottedWords words, uint index, uint units) {
    if (units != 0 && atomicAdd(words.at[index], units) > ~units) atomicOr(words.at[index], 1u << 31);
}

void add_to_tail(ivec2 pixel, uint index, float depth, uint shape) {
    Longs last = Longs(layer_address(LAYERS - 1, pixel));
    uint64_t last_key = last.at[index];
    if (packUint2x32(uvec2(shape, floatBitsToUint(depth))) >= last_key) return;
    vec4 colour = rough_colour(shape, pixel, index);
    PlottedWords words = PlottedWords(tail_address(pixel));
    add_thickness(words, index, thickness_units(colour.a));

    // The shapes in front of it are taken to be like it, and as far apart as the layers are.
    float nearest = distance_at(Depths(layer_address(0, pixel)).at[2 * index + 1]);
    float furthest = distance_at(uintBitsToFloat(unpackUint2x32(last_key).y));
    float in_front = float(LAYERS - 1) * (distance_at(depth) - furthest) / max(furthest - nearest, 1e-30);
    float weight = colour.a * max(exp2(min(in_front, 1e6) * log2(max(1.0 - colour.a, 1e-4))), 1.0 / 256.0);
    uvec4 terms = uvec4(vec4(colour.rgb, 1.0) * weight * 65536.0 + 0.5);
    // So many have been added that one more would change nothing, and might wrap the sums.
    if (terms.a == 0 || words.at[7] >= 1u << 30) return;
    Longs sums = Longs(tail_address(pixel));
    atomicAdd(sums.at[2], packUint2x32(terms.rg));
    atomicAdd(sums.at[3], packUint2x32(terms.ba));
}
