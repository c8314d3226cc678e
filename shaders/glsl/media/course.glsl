// A ray's steps through the current volume.
//
// A ray steps from one plane of samples to the next, across the axis that it runs most along. In such a plane a value
// takes four samples and not eight. A *stride* is three steps. It reads only a *window* of 2×2×2 blocks, and is skipped
// if that window has nothing to show. A *leg* is six strides, and is skipped likewise by 2×2×2 *regions*.

#ifndef COURSE_GLSL
#define COURSE_GLSL

#include "media/volume.glsl"

const int STRIDE = 3;
const int LEG = 6 * STRIDE;

// Lavapipe ends a thread's loops after 65,535 turns in all. A picture that this has cut short is refused.
bool is_unfinished = false;

// A part of a ray, in steps. It is at `origin + u * way` for each u from `first` to `last`, and crosses a plane at each
// multiple of the volume's substeps. Its vectors have the axis that it runs most along last.
struct Course {
    vec3 origin;
    vec3 way;
    float first;
    float last;
    // That axis, in the order of the volume's memory.
    uint axis;
    // The steps in a unit of the ray's t.
    float rate;
    // The last cell along each axis, and the volume's strides.
    uvec3 last_cell;
    uvec3 sample_strides;
    uvec3 block_strides;
    uvec3 window_strides;
};

// Exchanges an axis with the last.
vec3 swapped(vec3 v, uint axis) { return axis == 2 ? v : axis == 1 ? v.xzy : v.zyx; }
uvec3 swapped(uvec3 v, uint axis) { return axis == 2 ? v : axis == 1 ? v.xzy : v.zyx; }

Course course_of(VolumeRay ray, float first, float last) {
    vec3 speeds = abs(ray.way);
    uint axis = speeds.z >= max(speeds.x, speeds.y) ? 2 : speeds.y >= speeds.x ? 1 : 0;
    float substeps = float(VOLUME_DRAW.substeps);
    Course course;
    course.axis = axis;
    course.rate = largest(speeds) * substeps;
    course.way = swapped(ray.way, axis) / course.rate;
    course.way.z = (course.way.z < 0.0 ? -1.0 : 1.0) * (substeps == 1.0 ? 1.0 : 1.0 / substeps);
    course.last_cell = swapped(VOLUME_DRAW.size, axis) - 2;
    course.sample_strides = swapped(SCALAR_GRID.sample_strides, axis);
    course.block_strides = swapped(SCALAR_GRID.block_strides, axis);
    course.window_strides = swapped(strides_of(VOLUME_DRAW.blocks), axis);
    vec3 start = swapped(clamp(ray.origin + first * ray.way, vec3(0.0), last_place()), axis);
    course.first = course.way.z < 0.0 ? -substeps * start.z : substeps * start.z;
    float far_face = course.way.z < 0.0 ? 0.0 : float(course.last_cell.z + 1) * substeps;
    course.last = min(course.first + (last - first) * course.rate, far_face);
    course.origin = vec3(start.xy - course.first * course.way.xy, 0.0);
    return course;
}

bool has_substeps(Course course) { return abs(course.way.z) < 1.0; }

vec3 swapped_place(Course course, float u) { return vec3(fma(vec2(u), course.way.xy, course.origin.xy), u * course.way.z); }
vec3 place_on(Course course, float u) { return swapped(swapped_place(course, u), course.axis); }

// Where the stride or the leg from `u` ends. The first is only the step to a plane.
float end_after(Course course, float u, int steps) { return min(u == floor(u) ? u + float(steps) : ceil(u), course.last); }

// Where a ray next leaves a cell through any of its faces, or else ends a step. The field can have a crease at each face.
// A volume that is not interpolated has a cell round each sample, and any other has one between each eight.
float next_face(Course course, float u) {
    vec3 places = (swapped_place(course, u) + (is_nearest() ? 0.5 : 0.0)) * sign(course.way);
    // A face that is fewer steps away than this has been passed. It is enough to change any `u` below 32,768.
    const float MARGIN = 0.003;
    vec3 speeds = abs(course.way);
    // A ray that runs along a face, within rounding of it, has passed that too.
    vec3 steps = (floor(places + MARGIN * max(speeds, 0.01)) + 1.0 - places) / max(speeds, 1e-9);
    return min(floor(u) + 1.0, u + max(min(min(steps.x, steps.y), is_nearest() ? steps.z : 1.0), MARGIN));
}

// Whether `occupancy.comp` has found anything for the leg from `u` to `end`.
bool is_leg_occupied(Course course, float u, float end) {
    vec3 lowest = max(min(swapped_place(course, u), swapped_place(course, end)), 0.0);
    uvec3 region = min(uvec3(lowest), course.last_cell) / (BLOCK_SIDE * REGION_SIDE);
    uvec3 parts = swapped(region, course.axis) * strides_of(region_counts());
    return read_word(VOLUME_DRAW.regions, parts.x + parts.y + parts.z) != 0;
}

// What `occupancy.comp` has found for the window of the stride from `u` to `end`.
float occupancy_of(Course course, float u, float end) {
    vec3 lowest = max(min(swapped_place(course, u), swapped_place(course, end)), 0.0);
    uvec3 parts = min(uvec3(lowest), course.last_cell) / BLOCK_SIDE * course.window_strides;
    return read_float(current.occupancy, parts.x + parts.y + parts.z);
}

// `u` is a whole number on the course, and the volume has no substeps. The level is not clamped, and is NaN if a sample is.
float level_in_plane(Course course, float u) {
    vec2 place = fma(vec2(u), course.way.xy, course.origin.xy);
    // A place that rounding has made negative is above -1, so it converts to 0.
    uvec2 cell = min(uvec2(place), course.last_cell.xy);
    vec2 across = place - vec2(cell);
    uint plane = uint(abs(u));
    uint first = plane * course.sample_strides.z + plane / BLOCK_SIDE * course.block_strides.z;
    uvec2 near = cell * course.sample_strides.xy + cell / BLOCK_SIDE * course.block_strides.xy;
    uvec2 far = (cell + 1) * course.sample_strides.xy + (cell + 1) / BLOCK_SIDE * course.block_strides.xy;
    address near_row = element(current.scalars, first + near.y, 4);
    address far_row = element(current.scalars, first + far.y, 4);
    vec2 low = vec2(read_float(near_row, near.x), read_float(far_row, near.x));
    vec2 high = vec2(read_float(near_row, far.x), read_float(far_row, far.x));
    vec2 sides = fma(high - low, across.xx, low);
    return level_of(fma(sides.y - sides.x, across.y, sides.x));
}

#endif
