// What becomes of a triangle whose corners have been found: a small one is filled at once, and any other is
// queued.

#ifndef SMALL_TRIANGLES_GLSL
#define SMALL_TRIANGLES_GLSL

#include "raster/plot.glsl"
#include "raster/queue.glsl"
#include "raster/triangles.glsl"
#include "workload.glsl"

// A triangle whose corners run so that its edge functions are positive inside.
struct Setup {
    ivec2 a, b, c;
    float depth_at_a;
    // How depth changes with the edge functions opposite b and c.
    vec2 rise;
};

// Returns false for a triangle with no area.
bool set_up(Corner a, Corner b, Corner c, out Setup setup) {
    ivec2 ab = b.at - a.at;
    ivec2 ca = a.at - c.at;
    int area = ca.x * ab.y - ca.y * ab.x;
    if (area == 0) return false;
    if (area < 0) {
        Corner other = b;
        b = c;
        c = other;
    }
    setup = Setup(a.at, b.at, c.at, a.depth, (vec2(b.depth, c.depth) - a.depth) / float(abs(area)));
    return true;
}

// Fills every sample. Those of one index lie on one line in each row of pixels, so the lines are evenly
// spaced, and a triangle that is smaller than a pixel crosses one of them or none.
void fill_sample_rows(Setup t, uint shape) {
    const int SPACING = SUBPIXELS / 4;
    ivec2 low = min(t.a, min(t.b, t.c));
    ivec2 high = max(t.a, max(t.b, t.c));
    ivec2 ab = t.b - t.a;
    ivec2 bc = t.c - t.b;
    ivec2 ca = t.a - t.c;
    ivec3 rightwards = -SUBPIXELS * ivec3(bc.y, ca.y, ab.y);
    int last_line = min((high.y - SPACING / 2) >> 6, 4 * LAST_PIXEL.y + 3);
    for (int line = max((low.y + SPACING / 2 - 1) >> 6, 4 * FIRST_PIXEL.y); line <= last_line; ++line) {
        uint index = line & 3;
        int offset = sample_place(index).x;
        int x = max((low.x - offset + SUBPIXELS - 1) >> 8, 0);
        int last_x = min((high.x - offset) >> 8, PICTURE.x - 1);
        if (x > last_x) continue;
        ivec2 p = ivec2(x * SUBPIXELS + offset, line * SPACING + SPACING / 2);
        ivec3 edges = ivec3(EDGE(int, t.b, bc, p), EDGE(int, t.c, ca, p), EDGE(int, t.a, ab, p));
        address row = row_address(line >> 2);
        for (; x <= last_x; ++x, edges += rightwards) {
            if ((edges.x | edges.y | edges.z) >= 0)
                plot(row, ivec2(x, line >> 2), index, t.depth_at_a + dot(vec2(edges.yz), t.rise), shape);
        }
    }
}

// The first and the last pixel whose sample `index` is inside a triangle's bounding box.
ivec4 sample_box(Setup t, uint index) {
    ivec2 place = sample_place(index);
    ivec2 low = min(t.a, min(t.b, t.c));
    ivec2 high = max(t.a, max(t.b, t.c));
    return ivec4(max((low - place + SUBPIXELS - 1) >> 8, FIRST_PIXEL), min((high - place) >> 8, LAST_PIXEL));
}

// Fills sample `index` of the pixels from `box.xy` to `box.zw`, in one of each `rows` rows.
void fill_samples(Setup t, uint index, ivec4 box, int rows, uint shape) {
    if (box.x > box.z || box.y > box.w) return;
    ivec2 ab = t.b - t.a;
    ivec2 bc = t.c - t.b;
    ivec2 ca = t.a - t.c;
    ivec3 rightwards = -SUBPIXELS * ivec3(bc.y, ca.y, ab.y);
    ivec3 downwards = rows * SUBPIXELS * ivec3(bc.x, ca.x, ab.x);
    ivec2 p = box.xy * SUBPIXELS + sample_place(index);
    ivec3 row_start = ivec3(EDGE(int, t.b, bc, p), EDGE(int, t.c, ca, p), EDGE(int, t.a, ab, p));
    for (int y = box.y; y <= box.w; y += rows, row_start += downwards) {
        address row = row_address(y);
        ivec3 edges = row_start;
        for (int x = box.x; x <= box.z; ++x, edges += rightwards) {
            if ((edges.x | edges.y | edges.z) >= 0)
                plot(row, ivec2(x, y), index, t.depth_at_a + dot(vec2(edges.yz), t.rise), shape);
        }
    }
}

// What it costs a team to start a job, in pixels.
const float JOB_WORK = 16.0;
// The work of the triangles that this thread has queued.
float queued_work = 0.0;

void queue_triangle(Corner a, Corner b, Corner c, uint shape, int shares) {
    enqueue(HAS_VIEWS ? view_in_piece() * FRAME.shape_count + shape : shape, shares);
    // Whole jobs are many and none is large, so one in 64 is charged for all.
    if (shares > 1 || shape * 2654435761u >> 26 == 63)
        queued_work += (work_of(a, b, c) + JOB_WORK * shares) * (shares > 1 ? 1.0 : 64.0);
}

// A thread calls this last.
void charge_queued_work() {
    if (queued_work > 0.0) charge(queued_work);
}

#endif
