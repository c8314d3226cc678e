// Looks closely at one primitive: counts it if it is left out of the picture, and gathers it for the fit.

#ifndef INSPECT_GLSL
#define INSPECT_GLSL

#include "fit/corners.glsl"
#include "fit/tally.glsl"

// What this thread has counted. `DrawState` says what each is.
uint non_finite = 0;
uint bad_indices = 0;
uint non_finite_poses = 0;
uint outliers = 0;
// Of the primitives that it has found are not drawn.
uint dropped_corners = 0;

// The shader reads this in, before it inspects anything.
Gathering gathering;
// Nearly all corners are in the first shell, so a thread keeps its own until the end.
Hull first_shell = EMPTY_HULL;

// `position` stands for so many `corners`, which `hull` holds.
void gather(vec3 position, uint number, Hull hull, uint corners) {
    uint shell = shell_of(position, gathering.core);
    if (shell == 0) first_shell = joined(first_shell, hull);
    else add_to_shell(shell, hull, corners, gathering);
    offer_to_samples(position, number, corners, gathering);
}

// Whether a corner is out of the picture because the fit has left it out.
bool is_outlier(vec3 position) {
    if (BOUNDS.has_outliers == 0) return false;
    vec3 size = BOUNDS.high - BOUNDS.low;
    if (largest(max(BOUNDS.low - position, position - BOUNDS.high)) < 0.25 * largest(size)) return false;
    vec3 clip = clip_from_fitted((position - BOUNDS.centre) * BOUNDS.scale);
    return !(finite(clip) && all(lessThanEqual(abs(clip.xy), vec2(w_at(clip.z)))));
}

// Returns whether a primitive of the current instance can be drawn, and counts it `copies` times if not.
bool check_primitive(uint primitive, uint copies) {
    bool has_vertices = true;
    bool is_finite = true;
    [[unroll]] for (uint corner = 0; corner < 4; ++corner) {
        if (corner >= corners_in_primitive()) continue;
        uint vertex = vertex_of(primitive, corner);
        has_vertices = has_vertices && vertex < DRAW.max_vertices;
        vertex = min(vertex, DRAW.max_vertices - 1);
        bool is_corner_finite = finite(object_position(vertex)) && finite(corner_radius(vertex));
        is_finite = is_finite && is_corner_finite;
    }
    if (has_vertices && is_finite) return true;
    if (has_vertices) non_finite += copies;
    else bad_indices += copies;
    dropped_corners += copies * weight_of_primitive();
    return false;
}

// Counts the current instance, which is not drawn. A quaternion of zeros is taken to be unused on purpose.
void drop_instance() {
    Floats pose = stored_pose();
    bool is_finite = true;
    for (uint word = 0; word < DRAW.pose_words; ++word) is_finite = is_finite && finite(pose.at[word]);
    non_finite_poses += uint(!is_finite);
    dropped_corners += primitive_count() * weight_of_primitive();
}

// A grid's cell gathers its first corner, and those that are no other cell's first.
bool owns_corner(uint primitive, uint corner) {
    if (!IS(GRID_KINDS)) return true;
    return (corner % 2 == 0 || (primitive + 2) % DRAW.columns == 0)
        && (corner / 2 == 0 || primitive + DRAW.columns >= DRAW.max_primitives);
}

// `shape` is any of the primitive's, and only the first is counted.
void inspect(uint shape) {
    uint copies = IS(PAIRED_KINDS) ? 1 - shape % 2 : 1;
    if (!select_shape(shape)) {
        if (current_shape != 0 || shapes_in_instance() == 0) return;
        drop_instance();
        return;
    }
    uint primitive = current_shape / (IS(PAIRED_KINDS) ? 2 : 1);
    if (!is_primitive(primitive)) return;
    // Half of a grid's cell may still be drawn, and its corner may be a whole cell's too.
    if (!check_primitive(primitive, copies) && !IS(GRID_KINDS)) return;
    bool has_outlier = false;
    [[dont_unroll]] for (uint corner = 0; corner < corners_in_primitive(); ++corner) {
        if (!owns_corner(primitive, corner)) continue;
        // Another program may have written the index since it was checked.
        uint vertex = min(vertex_of(primitive, corner), DRAW.max_vertices - 1);
        vec3 position = corner_position(vertex);
        float radius = corner_radius(vertex) * local_scale();
        if (!finite(position) || !finite(radius) || IS(SPHERES) && radius == 0.0) continue;
        has_outlier = has_outlier || is_outlier(position);
        uint corners = copies * (IS(IMAGE) ? max(weight_of_primitive() / 2, 1) : IS(VOLUME) ? weight_of_primitive() : 1);
        if (BOUNDS.is_gathering != 0) gather(position, 4 * shape + corner, hull_of_ball(position, radius), corners);
    }
    if (has_outlier) outliers += copies * parts_of_primitive();
}

// A thread calls this last. Only one pass of a frame `reports` a draw's counts.
void add_counts(bool reports) {
    if ((dropped_corners | outliers) == 0) return;
    bool is_complete = BOUNDS.is_gathering != 0 && gathering.is_complete != 0;
    if (dropped_corners != 0 && is_complete) atomicAdd(FIT.dropped_corners, dropped_corners);
    if (!reports) return;
    if (non_finite != 0 && DRAW.expects_gaps == 0) atomicAdd(TALLIES.draws[current_draw].non_finite, non_finite);
    if (bad_indices != 0) atomicAdd(TALLIES.draws[current_draw].bad_indices, bad_indices);
    if (non_finite_poses != 0) atomicAdd(TALLIES.draws[current_draw].non_finite_poses, non_finite_poses);
    if (outliers != 0) atomicAdd(TALLIES.draws[current_draw].outliers, outliers);
}

#endif
