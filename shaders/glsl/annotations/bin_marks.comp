#version 460
#extension GL_GOOGLE_include_directive : require
// Notes which marks touch each tile. A thread makes one word of a tile's bits.

#include "annotations/marks.glsl"

layout(local_size_x = RASTER_THREADS) in;

bool touches(Mark mark, vec2 middle) {
    const float HALF = 0.5 * float(MARK_TILE);
    if (mark.kind == LINE_MARK) return all(lessThan(outside_line(mark, middle), vec2(1.5 * HALF)));
    return mark.kind != 0 && all(lessThan(min(mark.from, mark.to), middle + HALF))
        && all(greaterThan(max(mark.from, mark.to), middle - HALF));
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uvec2 tiles = mark_tiles();
    uint number = gl_GlobalInvocationID.x;
    uint word = gl_WorkGroupID.y;
    if (number >= tiles.x * tiles.y) return;
    uvec2 tile = uvec2(number % tiles.x, number / tiles.x);
    MarksAt marks = MarksAt(marks_address());
    uint bits = 0;
    for (uint bit = 0; bit < 32; ++bit) bits |= uint(touches(marks.at[32 * word + bit], (tile + 0.5) * MARK_TILE)) << bit;
    StoredWord stored = StoredWord(element(tile_bits_address(tile), word, 4));
    stored.it = bits;
}
