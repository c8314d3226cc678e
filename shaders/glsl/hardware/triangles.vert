#version 460
#extension GL_GOOGLE_include_directive : require
// Triangles, grids and lines. Every vertex checks and clips its whole triangle, so all three agree on whether
// it is drawn.

#include "hardware/vertex.glsl"
#include "hardware/cut.glsl"

void main() {
    uint triangle;
    Corner a, b, c;
    if (!start_vertex(triangle) || !project_triangle(triangle, a, b, c)) return;
    uint piece = uint(gl_VertexIndex) / 3 % pieces_per_shape();
    if (needs_clipping(a, b, c)) {
        vec3 polygon[MAX_CORNERS];
        if (piece >= clip_to_fan(a, b, c, polygon)) return;
        a = snap(polygon[0]);
        b = snap(polygon[piece + 1]);
        c = snap(polygon[piece + 2]);
        if (!(finite(a.clip) && finite(b.clip) && finite(c.clip))) return;
    } else if (piece > 0) {
        return;
    }
    uint corner = uint(gl_VertexIndex) % 3;
    Corner own = corner == 0 ? a : corner == 1 ? b : c;
    // The attachments always have four samples. Where one is wanted, the first of them stands for the centre.
    emit(own.at + (HAS_ONE_SAMPLE ? ivec2(96, 32) - sample_place(0) : ivec2(0)), own.depth);
}
