#version 460
#extension GL_GOOGLE_include_directive : require
// Clips and fills the queued triangles of every draw. A team takes a job, and its threads are the
// samples of eight rows of pixels, or with lone samples four pixels in each row.

#include "raster/plot.glsl"
#include "raster/clipping.glsl"
#include "raster/queue.glsl"

layout(local_size_x = TEAM_THREADS * TEAMS_IN_WORKGROUP) in;

// Narrows `span` to the pixels of a row, from `top` down, that may be inside an edge.
void narrow(inout vec2 span, ivec2 from, ivec2 way, int top) {
    if (way.y == 0) return;
    vec2 rows = vec2(top - from.y, top + SUBPIXELS - from.y);
    vec2 crossings = (from.x + rows * (float(way.x) / way.y)) / SUBPIXELS;
    if (way.y < 0) span.x = max(span.x, min(crossings.x, crossings.y));
    else span.y = min(span.y, max(crossings.x, crossings.y));
}

// Shares take turns at the bands of eight rows. Where there are more shares than bands, they take turns along
// a row too.
void fill(Corner a, Corner b, Corner c, uint shape, int share, int shares) {
    int64_t area =
        int64_t(a.at.x - c.at.x) * (b.at.y - a.at.y) - int64_t(a.at.y - c.at.y) * (b.at.x - a.at.x);
    ivec4 box = pixel_box(a.at, b.at, c.at);
    if (area == 0 || box.x > box.z || box.y > box.w) return;
    if (area < 0) {
        Corner other = b;
        b = c;
        c = other;
    }
    int bands = min((box.w - box.y) / 8 + 1, shares);
    int stride = shares / bands;
    if (share >= bands * stride) return;
    uint lane = gl_LocalInvocationIndex % TEAM_THREADS;
    uint index = lane % SAMPLE_COUNT;
    int columns = int(4 / SAMPLE_COUNT);
    int column = share / bands * columns + int(lane % 4 / SAMPLE_COUNT);
    stride *= columns;
    ivec2 ab = b.at - a.at;
    ivec2 bc = c.at - b.at;
    ivec2 ca = a.at - c.at;
    vec3 depths = vec3(a.depth, b.depth, c.depth);
    vec3 weights = depths / abs(float(area));
    float lowest = min(depths.x, min(depths.y, depths.z));
    float highest = largest(depths);
    i64vec3 rightwards = -i64vec3(bc.y, ca.y, ab.y) * (SUBPIXELS * stride);
    float rise = -dot(vec2(ca.y, ab.y), depths.yz - depths.x) * (SUBPIXELS * stride) / abs(float(area));
    for (int y = box.y + 8 * (share % bands) + int(lane / 4); y <= box.w; y += 8 * bands) {
        vec2 span = box.xz + vec2(0.0, 0.5);
        narrow(span, b.at, bc, y * SUBPIXELS);
        narrow(span, c.at, ca, y * SUBPIXELS);
        narrow(span, a.at, ab, y * SUBPIXELS);
        if (span.x > span.y + 1.0) continue;
        int x = int(span.x) + column;
        int last = int(floor(span.y));
        ivec2 p = ivec2(x, y) * SUBPIXELS + sample_place(index);
        i64vec3 edges =
            i64vec3(EDGE(int64_t, b.at, bc, p), EDGE(int64_t, c.at, ca, p), EDGE(int64_t, a.at, ab, p));
        address row = row_address(y);
        float first_depth = dot(vec3(edges), weights);
        for (float steps = 0.0; x <= last; x += stride, edges += rightwards, ++steps) {
            if ((edges.x | edges.y | edges.z) >= 0)
                plot(row, ivec2(x, y), index, clamp(first_depth + steps * rise, lowest, highest), shape);
        }
    }
}

// Whether the current draw goes to this pass's destination.
bool is_taken() {
    if (IS(POINT_KINDS | ROD_KINDS) || DESTINATION == TO_SHADOW_MAP && VIEW.is_invalid != 0) return false;
    if (!HAS_TRANSPARENCY || DESTINATION == TO_SHADOW_MAP) return true;
    return (DRAW.is_transparent != 0) == (DESTINATION != TO_VISIBILITY);
}

// Where a list is incomplete, every shape is looked at in place of the whole jobs.
void main() {
    bool has_shares = QUEUE.head.shares <= SHARED_JOBS;
    bool has_lists = has_shares && QUEUE.head.whole <= WHOLE_JOBS;
    uint shared_jobs = has_shares ? QUEUE.head.shares : 0;
    uint jobs = shared_jobs + (has_lists ? QUEUE.head.whole : views_in_piece() * FRAME.shape_count);
    if (BOUNDS.is_refused != 0) jobs = 0;
    uint teams = gl_NumWorkGroups.x * TEAMS_IN_WORKGROUP;
    for (uint job = gl_GlobalInvocationID.x / TEAM_THREADS; job < jobs; job += teams) {
        uvec2 work = uvec2(job - shared_jobs, 1 << 16);
        if (job < shared_jobs) work = QUEUE.shares[job];
        else if (has_lists) work.x = QUEUE.whole[work.x];
        if (HAS_VIEWS) {
            select_view_in_piece(work.x / FRAME.shape_count);
            work.x %= FRAME.shape_count;
        }
        select_draw_of(work.x);
        uint triangle = work.x - DRAW.first_shape;
        if (!is_taken() || triangle >= shape_count()) continue;
        Corner a, b, c;
        if (!find_corners(triangle, a, b, c)) continue;
        if (!has_lists && job >= shared_jobs) {
            int shares = shares_of(a, b, c, 1);
            if (shares < 1 || (shares > 1 && has_shares)) continue;
        }
        vec3 polygon[MAX_CORNERS];
        bool is_cut = needs_clipping(a, b, c);
        uint pieces = 1;
        if (is_cut) pieces = clip_to_fan(a, b, c, polygon);
        for (uint piece = 0; piece < pieces; ++piece) {
            if (is_cut) {
                a = snap(polygon[0]);
                b = snap(polygon[piece + 1]);
                c = snap(polygon[piece + 2]);
            }
            fill(a, b, c, work.x, int(work.y & 0xffff), int(work.y >> 16));
        }
    }
}
