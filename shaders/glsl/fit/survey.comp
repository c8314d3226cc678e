#version 460
#extension GL_GOOGLE_include_directive : require
// Inspects all of a draw, and draws nothing. Before the drawing, it lets a picture be fitted to its own
// geometry. Beside the drawing, it stands in for a pass that does not watch the bounds.

#include "dispatch.glsl"
#include "fit/inspect.glsl"

layout(local_size_x = RASTER_THREADS) in;

shared uint first_shell_keys[SUPPORTS];
// The box of the object's own corners, and their largest radius.
shared uint object_keys[BOX_SUPPORTS];
shared uint radius_key;

// The workgroup's threads share this. Only the first workgroup counts what cannot be drawn.
void find_object_box() {
    uint copies = gl_WorkGroupID.x == 0 ? 1 : 0;
    Hull box = EMPTY_HULL;
    float radius = 0.0;
    uint primitives = instance_count() == 0 ? 0 : primitive_count();
    for (uint primitive = gl_LocalInvocationIndex; primitive < primitives; primitive += RASTER_THREADS) {
        if (!is_primitive(primitive) || !check_primitive(primitive, copies) && !IS(GRID_KINDS)) continue;
        for (uint corner = 0; corner < corners_in_primitive(); ++corner) {
            uint vertex = min(vertex_of(primitive, corner), DRAW.max_vertices - 1);
            vec3 position = object_position(vertex);
            if (!finite(position)) continue;
            box = joined(box, hull_of_ball(position, 0.0));
            radius = max(radius, corner_radius(vertex));
        }
    }
    non_finite *= instance_count();
    bad_indices *= instance_count();
    dropped_corners *= instance_count();
    if (is_empty(box)) return;
    [[unroll]] for (uint i = 0; i < BOX_SUPPORTS; ++i) atomicMax(object_keys[i], sort_key(support_of(box, i)));
    atomicMax(radius_key, sort_key(radius));
}

void inspect_posed_boxes(uint thread, uint threads) {
    Hull box = box_from_keys(object_keys);
    float radius = from_sort_key(radius_key);
    vec3 half_size = half_size_of(box) * DRAW.scale;
    uint corners = primitive_count() * weight_of_primitive();
    uint instances = is_empty(box) ? 0 : instance_count();
    for (uint instance = thread; instance < instances; instance += threads) {
        if (!select_instance(instance)) {
            drop_instance();
            continue;
        }
        vec3 centre = upright(local_from_object(centre_of(box)));
        if (!finite(centre)) continue;
        if (is_outlier(centre)) outliers += IS(IMAGE) ? parts_of_primitive() : primitive_count();
        if (BOUNDS.is_gathering == 0) continue;
        Hull hull = hull_of_ball(centre, radius * local_scale());
        [[unroll]] for (uint axis = 0; axis < 3; ++axis)
            hull = swept(hull, upright(world_from_object[axis] * half_size[axis]));
        gather(centre, instance, hull, corners);
    }
}

// Each vertex stands for its share of the triangles' corners.
void gather_vertices(uint thread, uint threads) {
    uint corners = max((corner_count() + DRAW.max_vertices / 2) / DRAW.max_vertices, 1);
    for (uint vertex = thread; vertex < DRAW.max_vertices; vertex += threads) {
        vec3 position = corner_position(vertex);
        if (finite(position)) gather(position, vertex, hull_of_ball(position, 0.0), corners);
    }
}

void main() {
    select_dispatched_draw();
    uint own = gl_LocalInvocationIndex;
    uint thread = gl_GlobalInvocationID.x;
    uint threads = gl_NumWorkGroups.x * RASTER_THREADS;
    bool reports = push.end != 0;
    bool is_wanted = BOUNDS.is_refused == 0 && (reports || BOUNDS.is_gathering != 0) && is_first_sight();
    bool is_boxed = IS_INSTANCED && DRAW.is_boxed != 0;
    gathering = FIT.state.gathering;
    if (own < SUPPORTS) first_shell_keys[own] = 0;
    if (own < BOX_SUPPORTS) object_keys[own] = 0;
    if (own == 0) radius_key = 0;
    barrier();
    if (is_wanted && is_boxed) find_object_box();
    if (HAS_INSTANCES) barrier();
    if (is_wanted && is_boxed) inspect_posed_boxes(thread, threads);

    uint shapes_in_primitive = IS(PAIRED_KINDS) ? 2 : 1;
    uint primitives = is_wanted && !is_boxed ? shape_count() / shapes_in_primitive : 0;
    if (IS(TRIANGLES) && !IS_INSTANCED && DRAW.uses_all_vertices != 0 && primitives > 0 && !reports) {
        gather_vertices(thread, threads);
        primitives = 0;
    }
    for (uint i = thread; i < primitives; i += threads) inspect(i * shapes_in_primitive);
    add_counts(reports);

    if (!is_empty(first_shell)) {
        [[unroll]] for (uint i = 0; i < SUPPORTS; ++i)
            atomicMax(first_shell_keys[i], sort_key(support_of(first_shell, i)));
    }
    barrier();
    if (own >= SUPPORTS || first_shell_keys[own] == 0) return;
    FitAt fit = FIT;
    atomicMax(fit.shells[first_word_of_shell(0) + own], first_shell_keys[own]);
}
