// Instances, and the numbering of shapes.
//
// A shape is a point, a sphere or a triangle. A draw numbers its shapes instance by instance, with room in
// each for the most that it can have, so a shape's number gives its instance by one division and no mesh is
// ever copied.

#ifndef INSTANCES_GLSL
#define INSTANCES_GLSL

#include "frame.glsl"

// These two have a meaning only in an instanced draw.
uint current_instance;
mat4x3 world_from_object;
// Numbered within its instance.
uint current_shape;

// `q` is a quaternion x, y, z, w whose largest part is about 1.
mat3 rotation_of(vec4 q) {
    precise vec4 squares = q * q;
    precise float scale = 2.0 / (squares.x + squares.y + squares.z + squares.w);
    precise vec3 diagonal = 1.0 - scale * (squares.yzx + squares.zxy);
    precise vec3 sums = scale * (q.yzx * q.zxy + q.xyz * q.w);
    precise vec3 differences = scale * (q.yzx * q.zxy - q.xyz * q.w);
    return mat3(diagonal.x, sums.z, differences.y,
                differences.z, diagonal.y, sums.x,
                sums.y, differences.x, diagonal.z);
}

// The current instance's, in the world that the current view sees.
Floats stored_pose() {
    uint first = HAS_VIEWS ? current_view * DRAW.world_stride : 0;
    return Floats(element(DRAW.poses, first + current_instance, 4 * DRAW.pose_words));
}

// Reads an instance's pose. Returns false if that is not finite.
bool select_instance(uint instance) {
    current_instance = instance;
    Floats pose = stored_pose();
    vec3 first = vec3(pose.at[0], pose.at[1], pose.at[2]);
    world_from_object = mat4x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), first);
    if (DRAW.pose_words < 7) return finite(first);

    vec4 second = vec4(pose.at[3], pose.at[4], pose.at[5], pose.at[6]);
    bool is_finite = finite(first) && finite(second.xyz) && finite(second.w);
    if (DRAW.pose_words == 7) {
        // Scaled first, so that its squares neither overflow nor vanish.
        float size = max(largest(abs(second.xyz)), abs(second.w));
        precise vec4 quaternion = second * (size > 1e10 ? 1e-20 : size < 1e-10 ? 1e20 : 1.0);
        mat3 rotation = rotation_of(quaternion);
        world_from_object = mat4x3(rotation[0], rotation[1], rotation[2], first);
        return is_finite && size > 0.0;
    }

    world_from_object = mat4x3(first.x, second.y, pose.at[8],
                               first.y, second.z, pose.at[9],
                               first.z, second.w, pose.at[10],
                               second.x, pose.at[7], pose.at[11]);
    return finite(world_from_object[0]) && finite(world_from_object[1]) && finite(world_from_object[2])
        && finite(world_from_object[3]);
}

// The shapes that each instance has in this frame.
uint shapes_in_instance() { return primitive_count() * (IS(PAIRED_KINDS) ? 2 : 1); }

// Where the current draw's shapes end.
uint shape_count() {
    return IS_INSTANCED ? instance_count() * DRAW.max_shapes_in_instance : shapes_in_instance();
}

// Selects a shape below `shape_count()`, and its instance. Returns false if it is not drawn.
bool select_shape(uint shape) {
    current_shape = shape;
    if (!IS_INSTANCED) return true;
    uint instance = shape / DRAW.max_shapes_in_instance;
    current_shape -= instance * DRAW.max_shapes_in_instance;
    return select_instance(instance) && current_shape < shapes_in_instance();
}

// From the object's space to the world's.
vec3 posed(vec3 p) {
    if (!IS_INSTANCED) return p;
    mat4x3 m = world_from_object;
    precise vec3 position = fma(m[0], p.xxx, fma(m[1], p.yyy, fma(m[2], p.zzz, m[3])));
    return position;
}

float largest_entry(mat3 m) { return largest(max(abs(m[0]), max(abs(m[1]), abs(m[2])))); }

// The pose without its move, scaled so that products of its entries neither overflow nor vanish.
mat3 pose_axes() {
    mat3 axes = mat3(world_from_object);
    return axes / max(largest_entry(axes), 1e-37);
}

// Keeps a normal at right angles to its surface, and keeps its length. Its sign is of no account.
vec3 posed_normal(vec3 normal) {
    if (!IS_INSTANCED) return normal;
    mat3 axes = pose_axes();
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    vec3 turned_normal = normalize(cofactors * normal) * length(normal);
    return finite(turned_normal) ? turned_normal : vec3(0.0);
}

// Whether the pose reverses the order of a triangle's corners.
bool is_mirrored() { return IS_INSTANCED && determinant(pose_axes()) < 0.0; }

// The most that the pose stretches any of the object's axes.
float pose_scale() {
    if (!IS_INSTANCED) return 1.0;
    mat3 axes = pose_axes();
    vec3 squares = vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2]));
    return sqrt(largest(squares)) * largest_entry(mat3(world_from_object));
}

#endif
