// Marches a ray through the current volume.
//
// A ray steps from one plane of samples to the next, across the axis that it runs most along. In such a plane a value
// takes four samples and not eight. Between two steps the value is taken to change in a straight line, and the opacity
// curve is integrated exactly along that, so no feature of the curve falls between steps. A *stride* is four steps, and
// is skipped if all that is near its middle is empty.

#ifndef MARCHING_GLSL
#define MARCHING_GLSL

#include "media/volume_light.glsl"

// What is behind so little light changes no byte of the picture.
const float LEAST_THROUGH = 1.0 / 4096.0;
const float STRIDE = 4.0;
// A step is cut into parts until the product of each one's optical depth and its share of the range is below this.
const float MAX_UNEVENNESS = 0.01;
const float MAX_PARTS = 32.0;

// Lavapipe ends a thread's loops after 65,535 turns in all. A picture that this has cut short is refused.
bool is_unfinished = false;

// A part of a ray, in steps. It is at the place `origin + u * way` for each u from `first` to `last`, and crosses a plane
// at each multiple of the volume's substeps.
struct Course {
    vec3 origin;
    vec3 way;
    float first;
    float last;
    // The axis that it runs most along.
    uint axis;
    // The steps in a unit of the ray's t.
    float rate;
};

Course course_of(VolumeRay ray, float first, float last) {
    vec3 speeds = abs(ray.way);
    Course course;
    course.axis = speeds.z >= max(speeds.x, speeds.y) ? 2 : speeds.y >= speeds.x ? 1 : 0;
    vec3 chosen = vec3(equal(uvec3(course.axis), uvec3(0, 1, 2)));
    float substeps = float(VOLUME_DRAW.substeps);
    course.rate = largest(speeds) * substeps;
    course.way = ray.way / course.rate;
    vec3 start = clamp(ray.origin + first * ray.way, vec3(0.0), last_place());
    course.first = dot(start, chosen) * (dot(ray.way, chosen) < 0.0 ? -substeps : substeps);
    course.last = course.first + min((last - first) * course.rate, dot(last_place(), chosen) * substeps);
    course.origin = start - course.first * course.way;
    return course;
}

vec3 place_on(Course course, float u) { return fma(vec3(u), course.way, course.origin); }
float end_of_stride(Course course, float u) { return min(STRIDE * floor(u / STRIDE) + STRIDE, course.last); }

// With the course's own axis last.
vec3 across_first(vec3 v, uint axis) { return axis == 2 ? v : axis == 1 ? v.xzy : v.yzx; }
uvec3 across_first(uvec3 v, uint axis) { return axis == 2 ? v : axis == 1 ? v.xzy : v.yzx; }

// A course's crossings of the planes, if it has no substeps. All but `plane` have its own axis last.
struct Planes {
    vec2 origin;
    vec2 way;
    vec2 last_cell;
    uvec3 sample_strides;
    uvec3 block_strides;
    uint last_plane;
};

Planes planes_of(Course course) {
    uvec3 size = across_first(VOLUME_DRAW.size, course.axis);
    return Planes(across_first(course.origin, course.axis).xy, across_first(course.way, course.axis).xy,
                  vec2(size.xy - 2), across_first(VOLUME_DRAW.sample_strides, course.axis),
                  across_first(VOLUME_DRAW.block_strides, course.axis), size.z - 1);
}

// `u` is a whole number. The level is not clamped, and is NaN if a sample is.
float level_in_plane(Planes planes, float u, uint plane) {
    vec2 place = fma(vec2(u), planes.way, planes.origin);
    vec2 cell = clamp(floor(place), vec2(0.0), planes.last_cell);
    vec2 across = place - cell;
    uvec3 at = uvec3(cell, min(plane, planes.last_plane));
    uvec3 near = at * planes.sample_strides + at / BLOCK_SIDE * planes.block_strides;
    uvec2 far = (at.xy + 1) * planes.sample_strides.xy + (at.xy + 1) / BLOCK_SIDE * planes.block_strides.xy;
    vec2 low = vec2(marched_scalar(near.x + near.y + near.z), marched_scalar(near.x + far.y + near.z));
    vec2 high = vec2(marched_scalar(far.x + near.y + near.z), marched_scalar(far.x + far.y + near.z));
    vec2 sides = fma(high - low, across.xx, low);
    return level_of(fma(sides.y - sides.x, across.y, sides.x));
}

// The curve's mean between two of its points, and the mean level there, weighted by the curve.
vec2 mean_between(CurvePoint from, CurvePoint to) {
    float change = to.level - from.level;
    float area = to.integral - from.integral;
    // Over a small change, the integrals differ by little more than their rounding.
    bool is_small = abs(change) < fma(abs(from.level), 1e-3, 0.25) || area == 0.0;
    float inverse = 1.0 / (is_small ? 1.0 : change * area);
    float level = clamp((to.moment - from.moment) * change * inverse, min(from.level, to.level), max(from.level, to.level));
    return is_small ? 0.5 * vec2(from.opacity + to.opacity, from.level + to.level)
                    : vec2(max(area * area * inverse, 0.0), level);
}

// What a ray has gathered.
struct Passage {
    // The light that reaches the start of the ray.
    vec3 colour;
    // The share of what is behind that does.
    float through;
    // The t at which it first absorbed, and last. They are kept only for additive points.
    vec2 ends;
};

const Passage CLEAR_PASSAGE = Passage(vec3(0.0), 1.0, vec2(3e38, 0.0));

bool is_lit() { return HAS_MEDIA(WITH_LIGHT) && DRAW.is_lit != 0; }

// Adds a short piece of the course, whose middle is at `u`. `depth` is its optical depth.
void absorb(inout Passage passage, Course course, float u, float depth, float level) {
    float opacity = depth < 0.01 ? depth * fma(depth, -0.5, 1.0) : 1.0 - exp(-depth);
    float share = passage.through * opacity;
    passage.through -= share;
#ifndef ONLY_ABSORBS
    if (HAS_MEDIA(WITH_LIGHT | WITH_COLOURS) && share == 0.0) return;
    vec3 place = place_on(course, u);
    if (is_lit()) share *= light_at(place).x;
    passage.colour += share * volume_colour(level, place);
#endif
}

// How far a step with this optical depth and change of level is from having one colour.
float unevenness(float depth, float change) {
#ifdef ONLY_ABSORBS
    return 0.0;
#else
    // Light and given colours change by themselves.
    return depth * (min(abs(change) / CURVE_BINS, 1.0) + (HAS_MEDIA(WITH_LIGHT | WITH_COLOURS) ? 0.05 : 0.0));
#endif
}

// Takes a whole stride from a plane, unless it meets NaN or must be cut finer. Returns whether it has.
bool take_stride(inout Passage passage, Course course, Planes planes, float u, float step_depth, inout float level) {
    vec4 levels;
    int plane = int(u);
    [[unroll]] for (int i = 0; i < 4; ++i) levels[i] = level_in_plane(planes, u + float(i + 1), abs(plane + i + 1));
    if (floatBitsToUint(dot(abs(levels), vec4(1.0))) << 1 >= floatBitsToUint(MAX_LEVEL) << 1) return false;
    vec4 depths;
    vec4 means;
    float worst = 0.0;
    CurvePoint from = curve_at(level);
    [[unroll]] for (int i = 0; i < 4; ++i) {
        CurvePoint to = curve_at(levels[i]);
        vec2 mean = mean_between(from, to);
        depths[i] = step_depth * mean.x;
        means[i] = mean.y;
        worst = max(worst, unevenness(depths[i], to.level - from.level));
        from = to;
    }
    if (worst > MAX_UNEVENNESS) return false;
    [[unroll]] for (int i = 0; i < 4; ++i) absorb(passage, course, u + float(i) + 0.5, depths[i], means[i]);
    level = levels[3];
    return true;
}

// Takes one step, or less, between two readings.
void take_step(inout Passage passage, Course course, float u, float end, float step_depth, Reading from, Reading to) {
    if (from.presence == 0.0) from.level = to.level;
    if (to.presence == 0.0) to.level = from.level;
    float depth = step_depth * (end - u) * 0.5 * (from.presence + to.presence);
    CurvePoint point = curve_at(from.level);
    float whole = depth * mean_between(point, curve_at(to.level)).x;
    if (!(whole > 0.0)) return;
    float parts = clamp(ceil(sqrt(unevenness(whole, to.level - from.level) / MAX_UNEVENNESS)), 1.0, MAX_PARTS);
    for (float part = 1.0; part <= parts && passage.through > LEAST_THROUGH; ++part) {
        CurvePoint next = curve_at(fma(to.level - from.level, part / parts, from.level));
        vec2 mean = mean_between(point, next);
        absorb(passage, course, mix(u, end, (part - 0.5) / parts), depth / parts * mean.x, mean.y);
        point = next;
    }
}

// What the volume gives off and absorbs from `first` to `last`, which lie within the ray's ends.
Passage march(VolumeRay ray, float first, float last) {
    select_scaling();
    Course course = course_of(ray, first, last);
    Planes planes = planes_of(course);
    float step_depth = ray.extinction / course.rate;
    bool has_substeps = VOLUME_DRAW.substeps > 1;
    Passage passage = CLEAR_PASSAGE;
    // That at `u`. Its presence is negative if it has not been taken.
    Reading reading = Reading(0.0, -1.0);
    float u = course.first;
    while (u < course.last && passage.through > LEAST_THROUGH) {
        float end = end_of_stride(course, u);
        if (occupancy_at(place_on(course, 0.5 * (u + end))) == 0.0) {
            reading.presence = -1.0;
            u = end;
            continue;
        }
        if (reading.presence < 0.0) reading = reading_at(place_on(course, u));
        vec2 before = vec2(u, passage.through);
        bool is_whole = !has_substeps && end - u == STRIDE && reading.presence > 0.9999;
        if (is_whole && take_stride(passage, course, planes, u, step_depth, reading.level)) u = end;
        while (u < end) {
            float next = min(floor(u) + 1.0, end);
            Reading from = reading;
            reading = reading_at(place_on(course, next));
            take_step(passage, course, u, next, step_depth, from, reading);
            u = next;
        }
        if (HAS_ADDITIVE_POINTS && passage.through < 0.9999 * before.y) {
            vec2 ends = first + (vec2(before.x, end) - course.first) / course.rate;
            passage.ends = vec2(min(passage.ends.x, ends.x), ends.y);
        }
    }
    is_unfinished = is_unfinished || u < course.last && passage.through > LEAST_THROUGH;
    return passage;
}

#endif
