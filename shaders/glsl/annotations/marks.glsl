// The marks of a picture's annotations: glyphs, lines and boxes, in its pixels.
//
// The passes for legends, axes and labels write each view's marks. `bin_marks.comp` notes which touch each tile, and
// `paint_marks.comp` blends them over the finished picture. The first marks are the axes' grid lines, which the
// shading pass puts behind the geometry.

#ifndef MARKS_GLSL
#define MARKS_GLSL

#include "camera.glsl"

REFERENCE restrict readonly buffer AnnotationsAt { Annotations it; };
REFERENCE restrict readonly buffer MarksAt { Mark at[]; };
REFERENCE writeonly buffer NewMarks { Mark at[]; };

#define ANNOTATIONS AnnotationsAt(FRAME.annotations).it

const Mark NO_MARK = Mark(0, vec2(0.0), vec2(0.0), 0, 0, 0.0);

// One of the arrays that follow the `Annotations`.
address annotation_word(uint word) { return element(FRAME.annotations, word, 4); }

// The view has fewer pixels than this in a window that is behind.
uvec2 picture_size() { return uvec2(FRAME.picture_columns, FRAME.picture_rows); }
float picture_scale() { return float(max(FRAME.enlargement, 1)); }

// Of the current view.
address marks_address() { return element(FRAME.marks, view_in_piece() * FRAME.mark_words, 32 * MARK_BYTES); }

void put_at(uint index, Mark mark) {
    NewMarks marks = NewMarks(marks_address());
    marks.at[index] = mark;
}

uvec2 mark_tiles() { return (picture_size() + MARK_TILE - 1) / MARK_TILE; }

// A tile has a bit for each of the current view's marks.
address tile_bits_address(uvec2 tile) {
    uvec2 tiles = mark_tiles();
    return element(FRAME.mark_tiles, (view_in_piece() * tiles.y + tile.y) * tiles.x + tile.x, 4 * FRAME.mark_words);
}

// How far a place is outside a line's long sides, and beyond its square ends.
vec2 outside_line(Mark line, vec2 place) {
    vec2 way = line.to - line.from;
    float size = max(length(way), 1e-6);
    vec2 offset = place - 0.5 * (line.from + line.to);
    vec2 own = vec2(offset.x * way.y - offset.y * way.x, dot(offset, way)) / size;
    return abs(own) - 0.5 * (vec2(0.0, size) + line.width);
}

float line_coverage(Mark line, vec2 centre) {
    vec2 shares = clamp(0.5 - outside_line(line, centre), 0.0, 1.0);
    return shares.x * shares.y;
}

// The share of a pixel of the view that grid lines cover.
float grid_coverage(vec2 centre) {
    centre *= picture_scale();
    Words bits = Words(tile_bits_address(min(uvec2(centre), picture_size() - 1) / MARK_TILE));
    MarksAt marks = MarksAt(marks_address());
    float coverage = 0.0;
    for (uint word = 0; word < 3 * GRID_MARKS / 32; ++word) {
        for (uint rest = bits.at[word]; rest != 0; rest &= rest - 1)
            coverage = max(coverage, line_coverage(marks.at[32 * word + findLSB(rest)], centre));
    }
    return coverage;
}

#endif
