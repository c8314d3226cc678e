// What the current volume gives off and absorbs along a ray.
//
// Between two steps the value is taken to change in a straight line. The colour map and the opacity curve are integrated
// along that, so no feature of either falls between steps. Where a stride absorbs much while its colour changes,
// its order matters, and it is cut finer. So it is where the value bends sharply, and may have a peak between two planes.

#ifndef MARCHING_GLSL
#define MARCHING_GLSL

#include "media/course.glsl"
#include "media/volume_light.glsl"

// What is behind so little light changes no byte of the picture.
const float LEAST_THROUGH = 1.0 / 4096.0;
// A piece of a ray is taken as one colour if its `unevenness` is below this.
const float MAX_UNEVENNESS = 0.02;
const float MAX_PARTS = 32.0;
// The most that a peak between two planes may change a pixel's opacity, unseen.
const float MAX_MISSED = 0.004;
// The midpoint rule's error could show as bands where a step has a greater optical depth than this.
const float MAX_SMOOTH_DEPTH = 0.15;

// The mean of the opacity between two levels, and in its first three numbers that of the opacity times the colour.
vec4 mean_between(Transfer from, Transfer to) {
    float change = to.level - from.level;
    // Over a small change, the integrals differ by little more than their rounding.
    bool is_small = abs(change) < fma(abs(to.integrals.a), 1e-3, 1e-20);
    float weight = is_small ? 0.0 : 1.0 / change;
    float opacity = 0.5 * (from.opacity + to.opacity);
    // A whole peak of the curve may lie within even a small change.
    if (HAS_MEDIA(WITH_CUT_BINS) && abs(change) > fma(abs(from.area.y) + abs(to.area.y), 1e-3, 1e-20)) {
        precise vec2 gains = to.area - from.area;
        opacity = (gains.x + gains.y) / change;
    }
    return fma(to.integrals - from.integrals, vec4(weight), (is_small ? opacity : 0.0) * vec4(to.colour, 1.0));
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

// The mean of a piece whose middle is at `u`, with the colour that the samples have there, if they have any.
vec4 coloured(vec4 mean, Course course, float u) {
#ifndef ONLY_ABSORBS
    if (has_given_colours() && mean.a > 0.0) mean.rgb = mean.a * given_colour_at(place_on(course, u));
#endif
    return mean;
}

// Adds a piece whose middle is at `u`, and whose optical depth is `scale * mean.a`.
void absorb(inout Passage passage, Course course, float u, vec4 mean, float scale) {
    if (!(mean.a > 1e-30)) return;
    float depth = scale * mean.a;
    float share = passage.through * (depth < 0.01 ? depth * fma(depth, -0.5, 1.0) : 1.0 - exp(-depth));
    passage.through -= share;
#ifndef ONLY_ABSORBS
    if (HAS_MEDIA(WITH_LIGHT) && DRAW.is_lit != 0) share *= light_at(place_on(course, u)).x;
    passage.colour += share / mean.a * clamp(mean.rgb, 0.0, mean.a);
#endif
}

// How much the order within a piece matters, given its optical depth and how far its levels are apart.
float unevenness(Passage passage, float depth, float change) {
#ifdef ONLY_ABSORBS
    return 0.0;
#else
    // Light and given colours change by themselves.
    float own = HAS_MEDIA(WITH_LIGHT | WITH_COLOURS) ? 0.1 : 0.0;
    return passage.through * depth * (min(change / CURVE_BINS, 1.0) + own);
#endif
}

// What a step may miss of its optical depth, for each bin by which its change of level differs from its neighbour's.
float miss_of_bend() { return 0.25 * current.steepness; }

// Whether a peak between two planes could show, where the level bends so much.
bool may_miss_peak(Passage passage, float step_depth, float bend) {
    return passage.through * step_depth * min(bend * miss_of_bend(), 1.0) > MAX_MISSED;
}

// Takes a whole stride from a plane, unless it meets NaN or must be cut finer. Returns whether it has. Where no step
// changes the level by `smooth_change`, the midpoint rule will do for the integrals. It sets `bend` unless it meets NaN.
bool take_stride(inout Passage passage, Course course, float u, float step_depth, float smooth_change, inout float level,
                 inout float bend) {
    vec3 levels;
    if (!has_substeps(course)) {
        [[unroll]] for (int i = 0; i < STRIDE; ++i) levels[i] = level_in_plane(course, u + float(i + 1));
    } else {
        [[dont_unroll]] for (int i = 0; i < STRIDE; ++i) {
            Reading reading = reading_at(place_on(course, u + float(i + 1)));
            levels = vec3(levels.yz, reading.presence == 1.0 ? reading.level : MAX_LEVEL);
        }
    }
    if (!is_ordinary(abs(levels.x) + abs(levels.y) + abs(levels.z))) return false;
    vec3 changes = levels - vec3(level, levels.xy);
    vec4 sum = vec4(0.0);
    if (largest(abs(changes)) < smooth_change) {
        bend = 0.0;
        [[unroll]] for (int i = 0; i < STRIDE; ++i) sum += emission_at(fma(changes[i], -0.5, levels[i]));
    } else {
        bend = max(abs(changes.y - changes.x), abs(changes.z - changes.y));
        if (may_miss_peak(passage, step_depth, bend)) return false;
        Transfer from = transfer_at(level);
        [[unroll]] for (int i = 0; i < STRIDE; ++i) {
            Transfer to = transfer_at(levels[i]);
            sum += coloured(mean_between(from, to), course, u + float(i) + 0.5);
            from = to;
        }
    }
    float change = abs(changes.x) + abs(changes.y) + abs(changes.z);
    if (unevenness(passage, step_depth * sum.a, change) > MAX_UNEVENNESS) return false;
    absorb(passage, course, u + 0.5 * STRIDE, sum, step_depth);
    level = levels.z;
    return true;
}

// Takes one step, or less, between two readings.
void take_step(inout Passage passage, Course course, float u, float end, float step_depth, Reading from, Reading to) {
    if (from.presence == 0.0) from.level = to.level;
    if (to.presence == 0.0) to.level = from.level;
    float scale = step_depth * (end - u) * 0.5 * (from.presence + to.presence);
    Transfer before = transfer_at(from.level);
    vec4 mean = mean_between(before, transfer_at(to.level));
    float uneven = unevenness(passage, scale * mean.a, abs(to.level - from.level));
    float parts = clamp(ceil(sqrt(max(uneven, 0.0) / MAX_UNEVENNESS)), 1.0, MAX_PARTS);
    // Colours change only within the range, so the parts divide that. One more is before it, and one after.
    vec2 inner = vec2(0.0, 1.0);
    if (parts > 1.0 && abs(to.level - from.level) > CURVE_BINS) {
        vec2 ends = clamp((vec2(0.0, CURVE_BINS) - from.level) / (to.level - from.level), 0.0, 1.0);
        if (ends.x != ends.y) inner = vec2(min(ends.x, ends.y), max(ends.x, ends.y));
    }
    float done = 0.0;
    for (float part = inner.x > 0.0 ? 0.0 : 1.0; done < 1.0 && passage.through > LEAST_THROUGH; ++part) {
        float next = part > parts ? 1.0 : part == parts ? inner.y : mix(inner.x, inner.y, part / parts);
        if (parts > 1.0) {
            Transfer after = transfer_at(fma(to.level - from.level, next, from.level));
            mean = mean_between(before, after);
            before = after;
        }
        float middle = mix(u, end, 0.5 * (done + next));
        absorb(passage, course, middle, coloured(mean, course, middle), scale * (next - done));
        done = next;
    }
}

// Takes a stride, or the part of one, through a volume that is not interpolated.
void cross_cells(inout Passage passage, Course course, float u, float end, float step_depth) {
    while (u < end) {
        float next = min(next_face(course, u), end);
        float middle = 0.5 * (u + next);
        vec3 place = place_on(course, middle);
        Reading reading = reading_at(place);
        vec4 mean = vec4(reading.presence * transfer_at(reading.level).opacity);
#ifndef ONLY_ABSORBS
        if (mean.a > 0.0) mean.rgb *= exact_colour(reading.level, place);
#endif
        absorb(passage, course, middle, mean, step_depth * (next - u));
        u = next;
    }
}

// Takes a stride, or the part of one, whose window is occupied. `reading` is that at `u`, and then that at `end`. Its
// presence is negative if it has not been taken.
void cross_window(inout Passage passage, Course course, float u, float end, float step_depth, float smooth_change,
                  inout Reading reading) {
    float bend = float(CURVE_BINS);
    if (end - u == float(STRIDE)) {
        if (reading.presence < 0.0 && !has_substeps(course)) {
            reading.level = level_in_plane(course, u);
            if (is_ordinary(reading.level)) reading.presence = 1.0;
        }
        if (reading.presence == 1.0 && take_stride(passage, course, u, step_depth, smooth_change, reading.level, bend))
            u = end;
    }
    while (u < end) {
        // A reading that is missing is taken by a step of no length.
        float next = may_miss_peak(passage, step_depth, bend) ? next_face(course, u) : floor(u) + 1.0;
        next = reading.presence < 0.0 ? u : min(next, end);
        Reading from = reading;
        reading = reading_at(place_on(course, next));
        if (next > u) take_step(passage, course, u, next, step_depth, from, reading);
        u = next;
    }
}

// What the volume gives off and absorbs from `first` to `last`, which lie within the ray's ends.
Passage march(VolumeRay ray, float first, float last) {
    select_sampler();
    Course course = course_of(ray, first, last);
    float step_depth = ray.extinction / course.rate;
    float smooth_change = step_depth < MAX_SMOOTH_DEPTH && !has_given_colours() ? VOLUME_DRAW.smooth_change : 0.0;
    // Two such changes make a bend of at most twice their size.
    smooth_change = min(smooth_change, 0.5 * MAX_MISSED / max(step_depth * miss_of_bend(), 1e-30));
    Passage passage = CLEAR_PASSAGE;
    Reading reading = Reading(0.0, -1.0);
    float u = course.first;
    // A ray that has just absorbed is taken to be in an occupied window.
    bool is_absorbing = false;
    // The loops are nested so that neighbouring rays stay abreast.
    while (u < course.last && passage.through > LEAST_THROUGH) {
        float leg_end = end_after(course, u, LEG);
        if (!is_absorbing && !is_leg_occupied(course, u, leg_end)) {
            reading.presence = -1.0;
            u = leg_end;
        }
        while (u < leg_end && passage.through > LEAST_THROUGH) {
            float end = end_after(course, u, STRIDE);
            float before = passage.through;
            if (!is_absorbing && occupancy_of(course, u, end) == 0.0) reading.presence = -1.0;
            else if (is_nearest()) cross_cells(passage, course, u, end, step_depth);
            else cross_window(passage, course, u, end, step_depth, smooth_change, reading);
            is_absorbing = passage.through < before;
            if (HAS_ADDITIVE_POINTS && passage.through < 0.9999 * before) {
                vec2 ends = first + (vec2(u, end) - course.first) / course.rate;
                passage.ends = vec2(min(passage.ends.x, ends.x), ends.y);
            }
            u = end;
        }
    }
    is_unfinished = is_unfinished || u < course.last && passage.through > LEAST_THROUGH;
    return passage;
}

#endif
