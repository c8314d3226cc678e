// What a pixel sees of a shape of the current draw: a colour and a normal, ready to be lit.

#ifndef FRAGMENTS_GLSL
#define FRAGMENTS_GLSL

#include "colours.glsl"
#include "kinds/points.glsl"
#include "kinds/spheres.glsl"
#include "raster/triangles.glsl"

struct Fragment {
    // Without the flat colour, until the caller multiplies that in.
    vec3 colour;
    vec3 normal;
    vec3 to_eye;
    // In a wireframe, how much of the pixel a surface's edges cover. Otherwise negative.
    float edge;
    // 1 where a highlight is a small spot, as on a ball, and 0 where it could cover the whole shape.
    float roundness;
};

const float NO_EDGE = -1.0;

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
    return Fragment(colour, normal, to_eye, NO_EDGE, smoothstep(4.0, 10.0, DRAW.width));
}

Fragment sphere_fragment(uint shape, vec2 place) {
    uint vertex = select_point(shape);
    vec4 sphere, box;
    project_sphere(vertex, sphere, box);
    vec3 outward;
    intersect_sphere(sphere, place, outward);
    vec3 to_eye = towards_eye(VIEW.eye - sphere.xyz - outward);
    vec3 colour = vertex_colour(vertex, sphere.xyz) * DRAW.tint;
    return Fragment(colour, normalize(outward), to_eye, NO_EDGE, smoothstep(2.0, 6.0, box.w - box.y));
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

// How much of a pixel the triangle's edges cover, as lines one pixel wide. A quad's diagonal is no edge.
float edge_share(mat3 corners, vec2 centre) {
    vec3 here = weights_in_plane(corners, centre);
    vec3 right = weights_in_plane(corners, centre + vec2(1.0, 0.0)) - here;
    vec3 down = weights_in_plane(corners, centre + vec2(0.0, 1.0)) - here;
    vec3 clear = min(abs(here) * inversesqrt(right * right + down * down), 1.0);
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

// The colour of the segment between two vertices, beside `place`.
vec3 line_colour(uint first, uint second, vec3 place) {
    vec3 start = position_of(first);
    vec3 end = position_of(second);
    float along = dot(place - start, end - start) / dot(end - start, end - start);
    along = along > 0.0 ? min(along, 1.0) : 0.0;
    return blended_colour(uvec3(first, second, second), vec3(1.0 - along, along, 0.0), mix(start, end, along));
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
        vec3 colour = line_colour(vertices.y, vertices.z, corners * weights) * DRAW.tint;
        return Fragment(colour, tube_normal(side * triangle.across, toward), to_eye, NO_EDGE, 0.0);
    }
    float edge = IS_WIREFRAME ? edge_share(corners, pixel + 0.5) : NO_EDGE;
    vec3 colour = blended_colour(vertices, weights, corners * weights);
    vec3 face = face_normal(corners);
    // A mirror leaves the outside of an object its front.
    bool is_front = (dot(face, towards_eye(VIEW.eye - corners[0])) >= 0.0) != is_mirrored();
    colour *= is_front ? DRAW.tint : DRAW.back_tint;
    if (!IS(GRID) && !given(DRAW.normals)) return Fragment(colour, surface_normal(face, vec3(0.0), to_eye), to_eye, edge, 0.0);
    mat3 normals = corner_normals(triangle, face);
    vec3 normal = surface_normal(face, normals * weights, to_eye);
    return Fragment(colour, normal, to_eye, edge, surface_roundness(corners, normals, to_eye));
}

#endif
