#version 460
#extension GL_GOOGLE_include_directive : require
// Blends the marks over the picture: boxes in their order, then the text's halo, then all the ink. It blends in sRGB,
// as a page does, which keeps the weight of text. A workgroup takes a tile.

#include "annotations/marks.glsl"
#include "shading/pixels.glsl"

const uint ROWS = RASTER_THREADS / MARK_TILE;
layout(local_size_x = MARK_TILE, local_size_y = ROWS) in;

// `below` is premultiplied.
vec4 over(vec4 below, uint colour, float coverage) {
    return mix(below, vec4(unpackUnorm4x8(colour).rgb, 1.0), coverage);
}

// How much of a pixel in its box a glyph's ink and halo cover.
vec2 glyph_coverage(Mark glyph, vec2 centre) {
    uvec2 size = uvec2(glyph.to - glyph.from);
    uvec2 at = uvec2(centre - glyph.from);
    uint texel = glyph.first + (glyph.kind == GLYPH_MARK ? at.y * size.x + at.x : (at.x + 1) * size.y - 1 - at.y);
    return unpackUnorm4x8(read_word(FRAME.glyphs, texel / 2) >> 16 * (texel % 2)).xy;
}

// For a pixel in its box.
float tip_coverage(Mark tip, vec2 centre) {
    vec2 size = abs(tip.to - tip.from) * vec2(0.5, 1.0);
    vec2 at = abs(centre - vec2(0.5 * (tip.from.x + tip.to.x), tip.from.y));
    return clamp(0.5 + (size.x * size.y - dot(at, size.yx)) / length(size), 0.0, 1.0);
}

// Premultiplied.
vec4 colour_of_marks(Words bits, vec2 centre) {
    MarksAt marks = MarksAt(marks_address());
    vec4 colour = vec4(0.0);
    vec2 ink_and_halo = vec2(0.0);
    for (uint word = ANNOTATIONS.first_painted_word; word < FRAME.mark_words; ++word) {
        for (uint rest = bits.at[word]; rest != 0; rest &= rest - 1) {
            Mark mark = marks.at[32 * word + findLSB(rest)];
            if (mark.kind == LINE_MARK) {
                ink_and_halo.x = max(ink_and_halo.x, line_coverage(mark, centre));
                continue;
            }
            if (any(lessThan(centre, min(mark.from, mark.to))) || any(greaterThan(centre, max(mark.from, mark.to))))
                continue;
            if (mark.kind == GLYPH_MARK || mark.kind == TURNED_GLYPH_MARK) {
                ink_and_halo = max(ink_and_halo, glyph_coverage(mark, centre));
                continue;
            }
            float height = (mark.to.y - centre.y) / (mark.to.y - mark.from.y);
            uint own = read_word(FRAME.annotations, mark.first + min(uint(height * float(mark.count)), mark.count - 1));
            colour = over(colour, own, mark.kind == TIP_MARK ? tip_coverage(mark, centre) : 1.0);
        }
    }
    colour = over(colour, read_word(FRAME.annotations, ANNOTATIONS.ink_word + 1), ink_and_halo.y);
    return over(colour, read_word(FRAME.annotations, ANNOTATIONS.ink_word), ink_and_halo.x);
}

void paint(uvec2 pixel, vec4 above) {
    uvec2 size = picture_size();
    uint bytes = FRAME.pixel_format == RGB ? 3 : 4;
    address view = element(FRAME.pixels, HAS_VIEWS ? (current_view - FRAME.first_view) * bytes : 0, size.x * size.y);
    address own = element(view, pixel.y * size.x + pixel.x, bytes);
    PixelWords words = PixelWords(address(own.x & ~3u, own.y));
    uint shift = 8 * (own.x & 3);
    uint word = words.at[0] >> shift;
    if (shift > 8) word |= words.at[1] << 32 - shift;
    vec4 below = unpackUnorm4x8(bytes == 3 ? word | 0xff000000u : word);
    if (FRAME.pixel_format == BGRA) above = above.bgra;
    // The picture's alpha is straight.
    vec4 sum = above + (1.0 - above.a) * below.a * vec4(below.rgb, 1.0);
    word = packUnorm4x8(vec4(sum.rgb / sum.a, sum.a));
    if (bytes == 3) store_three_bytes(own, word);
    else words.at[0] = word;
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    Words bits = Words(tile_bits_address(gl_WorkGroupID.xy));
    uint any_bits = 0;
    for (uint word = ANNOTATIONS.first_painted_word; word < FRAME.mark_words; ++word) any_bits |= bits.at[word];
    if (any_bits == 0) return;
    for (uint row = gl_LocalInvocationIndex / MARK_TILE; row < MARK_TILE; row += ROWS) {
        uvec2 pixel = uvec2(gl_GlobalInvocationID.x, gl_WorkGroupID.y * MARK_TILE + row);
        if (any(greaterThanEqual(pixel, picture_size()))) return;
        vec4 colour = colour_of_marks(bits, pixel + 0.5);
        if (colour.a > 0.0) paint(pixel, colour);
    }
}
