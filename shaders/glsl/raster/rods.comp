#version 460
#extension GL_GOOGLE_include_directive : require
// Fills a draw's tubes or arrows. A team takes each, and its threads are the samples of neighbouring rows of pixels.

#include "fit/watch.glsl"
#include "raster/plot.glsl"
#include "raster/point_loops.glsl"
#include "kinds/rods.glsl"

layout(constant_id = 5) const uint LANES = 32;

void watch_rod(Rod rod) {
    compares_positions = true;
    float scale = local_scale() * BOUNDS.scale;
    watch_ball(rod.start, corner_radius(rod.vertices.x) * scale);
    watch_ball(rod.start + rod.extent * rod.axis, corner_radius(rod.vertices.y) * scale);
}

// The ways in which a path runs through a segment's two ends, or zeros where it stops. The planes at right angles
// to them part the segment from its neighbours, so that a transparent path has one layer at its joints too.
mat2x3 joints_of(Rod rod) {
    mat2x3 joints = mat2x3(0.0);
    if (DESTINATION == TO_VISIBILITY || !IS(TUBES) || DRAW.is_transparent == 0 || DRAW.path_segments == 0)
        return joints;
    uint step = current_shape % DRAW.path_segments;
    if (step > 0) joints[0] = rod.axis + normalize(rod.start - position_of(rod.vertices.x - 1));
    if (step + 1 < DRAW.path_segments && current_shape + 1 < primitive_count())
        joints[1] = rod.axis + normalize(position_of(rod.vertices.y + 1) - position_of(rod.vertices.y));
    return mat2x3(finite(joints[0]) ? joints[0] : vec3(0.0), finite(joints[1]) ? joints[1] : vec3(0.0));
}

void fill(Rod rod, Sweep sweep, uint shape) {
    uint lane = gl_LocalInvocationIndex % LANES;
    uint index = lane % SAMPLE_COUNT;
    vec2 offset = sample_offset(index);
    mat2x3 joints = joints_of(rod);
    ivec4 box = box_of_sweep(sweep);
    // The team's threads take turns at the rows, or along them where there are few.
    int turn = int(lane / SAMPLE_COUNT);
    int turns = int(LANES / SAMPLE_COUNT);
    bool shares_rows = box.w - box.y + 1 < turns * int(gl_NumWorkGroups.y);
    ivec2 first = shares_rows ? ivec2(turn, gl_WorkGroupID.y) : ivec2(0, int(gl_WorkGroupID.y) * turns + turn);
    ivec2 stride = shares_rows ? ivec2(turns, gl_NumWorkGroups.y) : ivec2(1, int(gl_NumWorkGroups.y) * turns);
    float nearest = dot(rod.start - VIEW.eye, VIEW.forward) + min(rod.extent * dot(rod.axis, VIEW.forward), 0.0);
    float greatest_depth = depth_at(max(nearest - rod.head_radius, near_plane()));
    // Each turn of the outer loop first finds a sample that may show, so that a warp casts its rays together.
    ivec2 pixel = ivec2(0, box.y + first.y - stride.y);
    int last = -1;
    while (true) {
        do {
            pixel.x += stride.x;
            if (pixel.x <= last) continue;
            pixel.y += stride.y;
            if (pixel.y > box.w) return;
            vec2 span = span_of_sweep(sweep, pixel.y + offset.y) - offset.x;
            pixel.x = max(int(ceil(span.x)), box.x) + first.x;
            last = min(int(floor(span.y)), box.z);
        } while (pixel.x > last || is_covered(row_address(pixel.y), pixel.x, index, greatest_depth));
        RodHit hit = intersect_rod(rod, pixel + offset);
        bool is_own = dot(hit.offset, joints[0]) >= 0.0 && dot(hit.offset - rod.extent * rod.axis, joints[1]) <= 0.0;
        float depth = depth_of_hit(rod.start - VIEW.eye + hit.offset);
        if (hit.t != MISSED && is_own && depth > 0.0) plot(row_address(pixel.y), pixel, index, depth, shape);
    }
}

void main() {
    select_dispatched_draw();
    EACH_POINT(shape, LANES) {
        Rod rod;
        Sweep sweep;
        compares_positions = false;
        bool is_drawn = find_rod(shape, rod);
        if (is_drawn) watch_rod(rod);
        end_shape();
        compares_positions = false;
        if (is_drawn && project_rod(rod, sweep)) fill(rod, sweep, DRAW.first_shape + shape);
    }
    finish_watching_points(LANES);
}
