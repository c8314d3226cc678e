#version 460
#extension GL_GOOGLE_include_directive : require
// Clips and fills the queued triangles of every draw. A team takes a job, and its threads are the
// samples of eight rows of pixels.

#include "raster/visibility.glsl"
#include "raster/atomics.glsl"
#include "raster/triangles.glsl"
#include "raster/clipping.glsl"

layout(local_size_x = TEAM * TEAMS) in;

// Narrows `span` to the pixels of a row, from `top` down, that may be inside an edge.
void narrow(inout vec2 span, ivec2 from, ivec2 way, int top) {
    if (way.y == 0) return;
    vec2 crossings = (from.x + vec2(top - from.y, top + STEPS - from.y) * (float(way.x) / way.y)) / STEPS;
    if (way.y < 0) span.x = max(span.x, min(crossings.x, crossings.y));
    else span.y = min(span.y, max(crossings.x, crossings.y));
}

// Shares take turns at the bands of eight rows. Where there are more shares than bands, they take turns along a row too.
void fill(Corner a, Corner b, Corner c, uint shape, int share, int shares) {
    ivec2 ab = b.at - a.at, ca = a.at - c.at;
    int64_t area = int64_t(ca.x) * ab.y - int64_t(ca.y) * ab.x;
    ivec4 box = pixel_box(a.at, b.at, c.at);
    if (area == 0 || box.x > box.z || box.y > box.w) return;
    if (area < 0) {
        Corner other = b;
        b = c, c = other, ab = b.at - a.at, ca = a.at - c.at;
    }
    int bands = min((box.w - box.y) / 8 + 1, shares), stride = shares / bands;
    if (share >= bands * stride) return;
    uint lane = gl_LocalInvocationIndex % TEAM, index = lane % 4;
    ivec2 bc = c.at - b.at;
    vec3 depths = vec3(a.depth, b.depth, c.depth), weights = depths / abs(float(area));
    float lowest = min(depths.x, min(depths.y, depths.z)), highest = max(depths.x, max(depths.y, depths.z));
    i64vec3 rightwards = -i64vec3(bc.y, ca.y, ab.y) * (STEPS * stride);
    float rise = -dot(vec2(ca.y, ab.y), depths.yz - depths.x) * (STEPS * stride) / abs(float(area));
    for (int y = box.y + 8 * (share % bands) + int(lane / 4); y <= box.w; y += 8 * bands) {
        vec2 span = box.xz + vec2(0.0, 0.5);
        narrow(span, b.at, bc, y * STEPS), narrow(span, c.at, ca, y * STEPS), narrow(span, a.at, ab, y * STEPS);
        if (span.x > span.y + 1.0) continue;
        int x = int(span.x) + share / bands, last = int(floor(span.y));
        ivec2 p = ivec2(x, y) * STEPS + sample_place(index);
        i64vec3 edges = i64vec3(EDGE(int64_t, b.at, bc, p), EDGE(int64_t, c.at, ca, p), EDGE(int64_t, a.at, ab, p));
        Longs row = Longs(place_of(push.visibility, ivec2(0, y), 32));
        float first_depth = dot(vec3(edges), weights);
        for (float steps = 0.0; x <= last; x += stride, edges += rightwards, ++steps)
            if ((edges.x | edges.y | edges.z) >= 0) plot(row, 4 * x + index, clamp(first_depth + steps * rise, lowest, highest), shape);
    }
}

// Where a list is incomplete, every shape is looked at in place of the whole jobs. Filling one twice does no harm.
void main() {
    bool has_shares = QUEUE.head.shares <= SHARED_JOBS, has_lists = has_shares && QUEUE.head.whole <= WHOLE_JOBS;
    uint shared_jobs = has_shares ? QUEUE.head.shares : 0, jobs = shared_jobs + (has_lists ? QUEUE.head.whole : push.end);
    if (BOUNDS.is_refused != 0) jobs = 0;
    for (uint job = gl_GlobalInvocationID.x / TEAM; job < jobs; job += gl_NumWorkGroups.x * TEAMS) {
        uvec2 work = uvec2(job - shared_jobs, 1 << 16);
        if (job < shared_jobs) work = QUEUE.shares[job];
        else if (has_lists) work.x = QUEUE.whole[work.x];
        current_draw = draw_of(work.x);
        uint primitive = DRAW.primitive, triangle = work.x - DRAW.first_shape;
        uvec3 vertices;
        mat3 corners;
        vec3 across;
        if (primitive == POINTS || triangle >= triangle_count(primitive) || !find_triangle(primitive, triangle, vertices, corners, across)) continue;
        Corner a = snap(to_clip(corners[0])), b = snap(to_clip(corners[1])), c = snap(to_clip(corners[2]));
        if (!has_lists && job >= shared_jobs) {
            int shares = shares_of(primitive, a, b, c);
            if (shares < 1 || (shares > 1 && has_shares)) continue;
        }
        vec3 polygon[8];
        uint count = 3;
        bool is_clipped = !(a.is_plain && b.is_plain && c.is_plain);
        if (is_clipped) {
            polygon[0] = a.clip, polygon[1] = b.clip, polygon[2] = c.clip;
            count = clip_polygon(polygon);
        }
        for (uint i = 2; i < count; ++i) {
            if (is_clipped) a = snap(polygon[0]), b = snap(polygon[i - 1]), c = snap(polygon[i]);
            fill(a, b, c, work.x, int(work.y & 0xffff), int(work.y >> 16));
        }
    }
}
