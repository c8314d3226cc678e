#version 460
#extension GL_GOOGLE_include_directive : require
// Makes the marks of the title and of the labels at points. A thread places one glyph.

#include "annotations/projection.glsl"
#include "clip_planes.glsl"
#include "vertices.glsl"

layout(local_size_x = RASTER_THREADS) in;

REFERENCE restrict readonly buffer GlyphsAt { LabelGlyph at[]; };

// Gives the top left of a label: above its point and to the right, or else wherever the picture has room.
bool place_label(LabelGlyph label, out vec2 corner) {
    corner = vec2(0.0);
    if (label.draw == NO_DRAW) return true;
    current_draw = label.draw;
    if (BOUNDS.is_refused != 0 || HAS_VIEWS && VIEW.is_invalid != 0) return false;
    if (label.shape >= shape_count() || !select_shape(label.shape)) return false;
    uint vertex = IS(ARROWS) ? 2 * current_shape + 1 : vertex_at(current_shape);
    if (vertex >= DRAW.max_vertices) return false;
    vec3 position = position_of(vertex);
    vec3 clip = clip_from_fitted(position);
    if (!is_in_view(clip) || is_clipped(position)) return false;
    float radius = 0.5 * DRAW.width;
    if (IS(SPHERES)) radius = max(radius_of(vertex), 0.0) * local_scale() * BOUNDS.scale / pixel_size(clip.z);
    if (!finite(radius)) return false;
    vec2 place = place_of(clip);
    float gap = 0.71 * radius * picture_scale() + 0.15 * ANNOTATIONS.em;
    vec2 spare = vec2(picture_size()) - label.size;
    corner = place + vec2(gap, -label.size.y - gap + 0.2 * ANNOTATIONS.em);
    if (corner.x > spare.x) corner.x = place.x - gap - label.size.x;
    corner = round(max(min(corner, spare), 0.0));
    return true;
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint number = gl_GlobalInvocationID.x;
    uint index = ANNOTATIONS.first_label_mark + number;
    // These are the last marks, so the pass also blanks the rest of the last word's.
    if (index >= 32 * FRAME.mark_words) return;
    Mark mark = NO_MARK;
    if (number < ANNOTATIONS.label_glyph_count) {
        LabelGlyph label = GlyphsAt(annotation_word(ANNOTATIONS.label_glyphs)).at[number];
        vec2 corner;
        if (place_label(label, corner)) mark = Mark(GLYPH_MARK, label.from + corner, label.to + corner, label.first, 0, 0.0);
    }
    put_at(index, mark);
}
