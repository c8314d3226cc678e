#version 460
#extension GL_GOOGLE_include_directive : require
// Fills a draw's tubes or arrows. A team takes each, and its threads are the samples of neighbouring pixels.

#include "fit/watch.glsl"
#include "raster/plot.glsl"
#include "raster/point_loops.glsl"
#include "kinds/thin_rods.glsl"

layout(constant_id = 5) const uint LANES = 32;

void watch_rod(Rod rod) {
    compares_positions = true;
    float scale = local_scale() * BOUNDS.scale;
    watch_ball(rod.start, corner_radius(rod.vertices.x) * scale);
    watch_ball(rod.start + rod.extent * rod.axis, corner_radius(rod.vertices.y) * scale);
}

// Each segment of a transparent path ends at the planes that are at right angles to its joints, so that the path has
// one layer there too.
mat2x3 parting_planes(Rod rod) {
    return DESTINATION != TO_VISIBILITY && DRAW.is_transparent != 0 ? joints_of(rod) : mat2x3(0.0);
}

// A thread's share of a rod: one of each pixel's samples, at so many turns of its team.
struct Share {
    uint index;
    int turn;
    int turns;
};

Share own_share() {
    uint lane = gl_LocalInvocationIndex % LANES;
    return Share(lane % SAMPLE_COUNT, int(lane / SAMPLE_COUNT), int(LANES / SAMPLE_COUNT));
}

void cast_ray(Rod rod, mat2x3 joints, ivec2 pixel, uint index, uint shape) {
    RodHit hit = intersect_rod(rod, pixel + sample_offset(index));
    bool is_own = dot(hit.offset, joints[0]) >= 0.0 && dot(hit.offset - rod.extent * rod.axis, joints[1]) <= 0.0;
    float depth = depth_of_hit(rod.start - VIEW.eye + hit.offset);
    if (hit.t != MISSED && is_own && depth > 0.0) plot(row_address(pixel.y), pixel, index, depth, shape);
}

void fill(Rod rod, Sweep sweep, mat2x3 joints, uint shape) {
    Share share = own_share();
    vec2 offset = sample_offset(share.index);
    ivec4 box = box_of_sweep(sweep);
    // The team's threads take turns at the rows, or along them where there are few.
    ivec2 teams = ivec2(gl_WorkGroupID.y, gl_NumWorkGroups.y);
    bool shares_rows = box.w - box.y + 1 < share.turns * teams.y;
    ivec2 first = shares_rows ? ivec2(share.turn, teams.x) : ivec2(0, teams.x * share.turns + share.turn);
    ivec2 stride = shares_rows ? ivec2(share.turns, teams.y) : ivec2(1, teams.y * share.turns);
    for (int y = box.y + first.y; y <= box.w; y += stride.y) {
        vec2 span = span_of_sweep(sweep, y + offset.y) - offset.x;
        int last = min(int(floor(span.y)), box.z);
        for (int x = max(int(ceil(span.x)), box.x) + first.x; x <= last; x += stride.x)
            cast_ray(rod, joints, ivec2(x, y), share.index, shape);
    }
}

// Steps along a thin rod, and looks at the few samples across it. A run of steps first notes which are inside the
// outline, so that a warp then casts its rays together. x here is the picture's axis along which the rod is longer.
void fill_thin(Rod rod, Outline outline, mat2x3 joints, uint shape) {
    Share share = own_share();
    bool is_steep = abs(outline.along.y) > abs(outline.along.x);
    vec2 start = outline.start - sample_offset(share.index);
    vec2 along = outline.along;
    ivec4 limits = ivec4(FIRST_PIXEL, LAST_PIXEL);
    if (is_steep) {
        start = start.yx;
        along = along.yx;
        limits = limits.yxwz;
    }
    float slope = along.y / along.x;
    float reach = outline.head_radius / abs(along.x);
    int across = int(2.0 * reach) + 1;
    vec2 ends = start.x + along.x * vec2(-outline.radius, outline.end);
    float overhang = outline.head_radius * abs(along.y);
    int first = max(int(ceil(min(ends.x, ends.y) - overhang)), limits.x);
    int last = min(int(floor(max(ends.x, ends.y) + overhang)), limits.z);
    // A sample has a bit, and `across` of them follow each step.
    int steps = int(32.0 / float(across) + 0.01);
    int turns = share.turns * int(gl_NumWorkGroups.y);
    if (LANES > SAMPLE_COUNT) steps = clamp((last - first + share.turns) / share.turns, 1, steps);
    float lowest = start.y - start.x * slope - reach;
    for (int x = first + steps * (int(gl_WorkGroupID.y) * share.turns + share.turn); x <= last; x += steps * turns) {
        uint inside = 0;
        uint bit = 1;
        for (int step = x; step < min(x + steps, last + 1); ++step) {
            vec2 offset = vec2(step, ceil(fma(float(step), slope, lowest))) - start;
            vec2 place = vec2(dot(offset, along), offset.y * along.x - offset.x * along.y);
            [[dont_unroll]] for (int i = 0; i < across; ++i, bit <<= 1, place += along.yx)
                inside |= is_in_outline(outline, place) ? bit : 0;
        }
        for (; inside != 0; inside &= inside - 1) {
            float number = float(findLSB(inside));
            float step = floor((number + 0.5) / float(across));
            ivec2 pixel = ivec2(x + step, ceil(fma(x + step, slope, lowest)) + number - step * across);
            if (pixel.y >= limits.y && pixel.y <= limits.w)
                cast_ray(rod, joints, is_steep ? pixel.yx : pixel, share.index, shape);
        }
    }
}

void main() {
    select_dispatched_draw();
    EACH_POINT(shape, LANES) {
        Rod rod;
        Sweep sweep;
        Outline outline;
        compares_positions = false;
        bool is_drawn = find_rod(shape, rod);
        if (is_drawn) watch_rod(rod);
        end_shape();
        compares_positions = false;
        if (!is_drawn) continue;
        mat2x3 joints = parting_planes(rod);
        if (find_thin_outline(rod, outline)) fill_thin(rod, outline, joints, DRAW.first_shape + shape);
        else if (project_rod(rod, sweep)) fill(rod, sweep, joints, DRAW.first_shape + shape);
    }
    finish_watching_points(LANES);
}
