// What a pixel sees of a shape of the current draw: a colour and a normal, ready to be lit.

#ifndef FRAGMENTS_GLSL
#define FRAGMENTS_GLSL

#include "colours.glsl"
#include "images/cells.glsl"
#include "images/plane.glsl"
#include "kinds/points.glsl"
#include "kinds/rods.glsl"
#include "raster/triangles.glsl"
#include "textures/sampling.glsl"

struct Fragment {
    // Without the flat colour, until `fragment_of` multiplies that in.
    vec3 colour;
    float opacity;
    vec3 normal;
    vec3 to_eye;
    // In a wireframe, how much of the pixel a surface's edges cover. Otherwise negative.
    float edge;
    // 1 where a highlight is a small spot, as on a ball, and 0 where it could cover the whole shape.
    float roundness;
};

const float NO_EDGE = -1.0;

// Only the passes for transparent draws look for an opacity.
float opacity_at(uvec3 vertices, vec3 weights) {
    return DESTINATION == TO_VISIBILITY ? 1.0 : blended_opacity(vertices, weights);
}

float vertex_opacity(uint vertex) { return opacity_at(uvec3(vertex), vec3(1.0, 0.0, 0.0)); }

// The index was checked when the shape was filled, but another program may have written it since.
uint select_point(uint shape) {
    select_shape(shape);
    return min(vertex_at(current_shape), DRAW.max_vertices - 1);
}

Fragment point_fragment(uint shape, vec2 pixel) {
    uint vertex = select_point(shape);
    vec3 position = position_of(vertex);
    vec3 to_eye = towards_eye(VIEW.eye - position);
    vec2 corner = pixel - picture_from_clip(clip_from_fitted(position)).xy;
    vec3 normal = ball_normal(corner, DRAW.width, normalize(VIEW.right), normalize(to_eye));
    vec3 colour = vertex_colour(vertex, position) * DRAW.tint;
    return Fragment(colour, vertex_opacity(vertex), normal, to_eye, NO_EDGE, smoothstep(4.0, 10.0, DRAW.width));
}

Fragment sphere_fragment(uint shape, vec2 place) {
    uint vertex = select_point(shape);
    vec4 sphere, box;
    project_sphere(vertex, sphere, box);
    vec3 outward, normal;
    intersect_sphere(sphere, place, outward, normal);
    vec3 to_eye = towards_eye(VIEW.eye - sphere.xyz - outward);
    vec3 colour = vertex_colour(vertex, sphere.xyz) * DRAW.tint;
    float roundness = HAS_CLIP_PLANES && normal != outward ? 0.0 : smoothstep(2.0, 6.0, box.w - box.y);
    return Fragment(colour, vertex_opacity(vertex), normalize(normal), to_eye, NO_EDGE, roundness);
}

// A path that turns gently at a joint stands for a curve, so its normals are at right angles to a way that turns evenly.
vec3 smoothed_normal(Rod rod, vec3 normal, float along) {
    // The square of a joint's length where the path turns by 35 degrees.
    const float GENTLE = 3.64;
    mat2x3 joints = joints_of(rod);
    vec3 way = vec3(0.0);
    [[unroll]] for (int end = 0; end < 2; ++end) {
        bool is_gentle = dot(joints[end], joints[end]) > GENTLE;
        way += (end == 0 ? 1.0 - along : along) * (is_gentle ? normalize(joints[end]) : rod.axis);
    }
    // A round end and a cut face keep theirs.
    bool is_on_side = abs(dot(normal, rod.axis)) <= 2.0 * distance(way, rod.axis) + 1e-3;
    return is_on_side ? normalize(normal - dot(normal, way) * way) : normal;
}

Fragment rod_fragment(uint shape, vec2 place) {
    Rod rod;
    find_rod(shape, rod);
    RodHit hit = intersect_rod(rod, place);
    float along = fraction_along(rod, hit);
    vec3 weights = vec3(1.0 - along, along, 0.0);
    vec3 colour = blended_colour(rod.vertices.xyy, weights, rod.start + along * rod.extent * rod.axis) * DRAW.tint;
    vec3 to_eye = towards_eye(VIEW.eye - rod.start - hit.offset);
    // A highlight runs all along a rod, so it is weaker than a ball's.
    float roundness = 0.5 * smoothstep(1.0, 4.0, rod.radius / pixel_size(length(to_eye)));
    vec3 normal = normalize(hit.normal);
    if (IS(TUBES)) normal = smoothed_normal(rod, normal, along);
    return Fragment(colour, opacity_at(rod.vertices.xyy, weights), normal, to_eye, NO_EDGE, roundness);
}

// The barycentric coordinates of where a ray meets a triangle's plane. They are found in space, so
// perspective and clipping do not bend them.
vec3 weights_in_plane(mat3 corners, vec2 place) {
    vec3 ray = ray_direction(place);
    vec3 first = corners[1] - corners[0];
    vec3 second = corners[2] - corners[0];
    vec3 moment = cross(ray_origin(place) - corners[0], ray);
    vec2 along = vec2(dot(second, moment), -dot(first, moment)) / dot(first, cross(ray, second));
    return vec3(1.0 - along.x - along.y, along);
}

// Those kept inside the triangle, which a sample can miss by the snapping of its corners.
vec3 weights_at(mat3 corners, vec2 place) {
    vec3 weights = max(weights_in_plane(corners, place), 0.0);
    weights /= weights.x + weights.y + weights.z;
    return finite(weights) ? weights : vec3(1.0 / 3.0);
}

// How they change from a pixel's centre to the next on the right, and to the next below.
mat2x3 weight_steps(mat3 corners, vec2 centre, vec3 here) {
    return mat2x3(weights_in_plane(corners, centre + vec2(1.0, 0.0)) - here,
                  weights_in_plane(corners, centre + vec2(0.0, 1.0)) - here);
}

// How much of a pixel the triangle's edges cover, as lines one pixel wide. A quad's diagonal is no edge.
float edge_share(mat3 corners, vec2 centre) {
    vec3 here = weights_in_plane(corners, centre);
    mat2x3 steps = weight_steps(corners, centre, here);
    vec3 clear = min(abs(here) * inversesqrt(steps[0] * steps[0] + steps[1] * steps[1]), 1.0);
    if (IS(QUADS)) clear = mix(clear, vec3(1.0), opposite_diagonal());
    return finite(clear) ? 1.0 - clear.x * clear.y * clear.z : 1.0;
}

// The normal to light a surface by. Both sides are lit, since a kernel's winding and normals may face either
// way.
// `face` is the triangle's own normal, and `normal` is zero for flat shading.
vec3 surface_normal(vec3 face, vec3 normal, vec3 to_eye) {
    face = dot(face, face) > 1e-12 ? faceforward(face, -to_eye, face) : to_eye;
    return normalize(dot(normal, normal) > 1e-30 ? faceforward(normal, -face, normal) : face);
}

// Not of unit length.
vec3 face_normal(mat3 corners) { return cross(normalize(corners[1] - corners[0]), normalize(corners[2] - corners[0])); }

// Zeros for flat shading.
mat3 corner_normals(Triangle triangle, vec3 face) {
    uvec3 vertices = triangle.vertices;
    mat3 normals;
    if (IS(GRID) && !given(DRAW.normals)) normals = grid_normals();
    else normals = mat3(given_normal(vertices.x), given_normal(vertices.y), given_normal(vertices.z));
    // Corners of a mesh with mixed winding may have normals on opposite sides, which would cancel in between.
    if (min(dot(normals[0], normals[1]), min(dot(normals[1], normals[2]), dot(normals[2], normals[0]))) < 0.0)
        [[unroll]] for (int i = 0; i < 3; ++i) normals[i] = faceforward(normals[i], -face, normals[i]);
    return normals;
}

// Goes by how fast the normal turns across a triangle, against how fast the ray to the eye does.
float surface_roundness(mat3 corners, mat3 normals, vec3 to_eye) {
    vec3 turns[2] = {normals[1] - normals[0], normals[2] - normals[0]};
    vec3 sides[2] = {corners[1] - corners[0], corners[2] - corners[0]};
    float turn = (dot(turns[0], turns[0]) + dot(turns[1], turns[1])) / max(dot(normals[0], normals[0]), 1e-30);
    float sweep = (dot(sides[0], sides[0]) + dot(sides[1], sides[1])) / dot(to_eye, to_eye);
    return turn < sweep ? turn / sweep : 1.0;
}

// The shares of a triangle's vertices in what has these barycentric coordinates. A line's are those of its ends.
vec3 vertex_weights(Triangle triangle, vec3 weights) {
    if (!IS(LINES)) return weights;
    vec3 start = position_of(triangle.vertices.y);
    vec3 way = position_of(triangle.vertices.z) - start;
    float along = dot(triangle.corners * weights - start, way) / dot(way, way);
    along = along > 0.0 ? min(along, 1.0) : 0.0;
    return vec3(0.0, 1.0 - along, along);
}

// `place` is where in the picture its values are taken, and `toward` points from the pixel's centre to the
// eye.
Fragment triangle_fragment(uint shape, vec2 pixel, vec2 place, vec3 toward) {
    // If another program has spoilt it since it was filled, it has vertex 0 and no size.
    Triangle triangle;
    find_triangle(shape, triangle);
    uvec3 vertices = triangle.vertices;
    mat3 corners = triangle.corners;
    vec3 weights = weights_at(corners, place);
    vec3 to_eye = toward * length(towards_eye(VIEW.eye - corners * weights));
    if (IS(LINES)) {
        float side = dot(weights, vec3(-1.0, 1.0, current_shape % 2 == 0 ? -1.0 : 1.0));
        weights = vertex_weights(triangle, weights);
        vec3 on_axis = mix(position_of(vertices.y), position_of(vertices.z), weights.z);
        vec3 colour = blended_colour(vertices.yzz, weights.yzx, on_axis) * DRAW.tint;
        vec3 normal = tube_normal(side * triangle.across, toward);
        return Fragment(colour, opacity_at(vertices, weights), normal, to_eye, NO_EDGE, 0.0);
    }
    float opacity = opacity_at(vertices, weights);
    float edge = IS_WIREFRAME ? edge_share(corners, pixel + 0.5) : NO_EDGE;
    vec3 colour = blended_colour(vertices, weights, corners * weights);
    if (HAS_TEXTURES && DRAW.texture_levels != 0) {
        vec4 texel = texture_colour(vertices, weights, weight_steps(corners, place, weights_in_plane(corners, place)));
        colour *= texel.rgb;
        opacity *= texel.a;
    }
    vec3 face = face_normal(corners);
    // A mirror leaves the outside of an object its front.
    bool is_front = (dot(face, towards_eye(VIEW.eye - corners[0])) >= 0.0) != is_mirrored();
    colour *= is_front ? DRAW.tint : DRAW.back_tint;
    if (!IS(GRID) && !given(DRAW.normals))
        return Fragment(colour, opacity, surface_normal(face, vec3(0.0), to_eye), to_eye, edge, 0.0);
    mat3 normals = corner_normals(triangle, face);
    vec3 normal = surface_normal(face, normals * weights, to_eye);
    return Fragment(colour, opacity, normal, to_eye, edge, surface_roundness(corners, normals, to_eye));
}

// For any kind but an image.
Fragment fragment_of(uint shape, vec2 pixel, vec2 place, vec3 toward) {
    Fragment fragment;
    if (IS(SPHERES)) fragment = sphere_fragment(shape, place);
    else if (IS(POINTS)) fragment = point_fragment(shape, pixel);
    else if (IS(ROD_KINDS)) fragment = rod_fragment(shape, place);
    else fragment = triangle_fragment(shape, pixel, place, toward);
    fragment.colour *= flat_colour();
    return fragment;
}

#endif
