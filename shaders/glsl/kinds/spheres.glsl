// Spheres. Each is found by rays through the samples of a box round it. A `vec4` holds its centre and its
// radius.
// A pose leaves it round, and multiplies its radius by the pose's largest scale.

#ifndef SPHERES_GLSL
#define SPHERES_GLSL

#include "samples.glsl"
#include "vertices.glsl"

// Gives the corners of a vertex's sphere's box in pixels, and returns false if none of it can be seen.
bool project_sphere(uint vertex, out vec4 sphere, out vec4 box) {
    sphere = vec4(0.0);
    box = vec4(-1.0, -1.0, 1.0, 1.0);
    if (vertex >= DRAW.max_vertices) return false;
    vec3 centre = position_of(vertex);
    vec3 from_eye = centre - VIEW.eye;
    float radius = radius_of(vertex) * local_scale() * BOUNDS.scale;
    float ahead = dot(from_eye, VIEW.forward);
    if (!(finite(from_eye) && radius > 0.0 && radius < 1e18 && ahead + radius > near_plane())) return false;
    vec2 edges = vec2(length(VIEW.right), length(VIEW.up));
    vec2 aside = vec2(dot(from_eye, VIEW.right), -dot(from_eye, VIEW.up)) / edges;
    vec2 principal = VIEW.principal;
    vec2 slopes = edges * (1.0 + abs(principal));
    radius = max(radius, min_diameter() * edges.y / picture_height() * (IS_ORTHOGRAPHIC ? VIEW.span : ahead));
    sphere = vec4(centre, radius);
    if (IS_ORTHOGRAPHIC) {
        box = vec4(aside - radius, aside + radius) / (edges.xyxy * VIEW.span) + principal.xyxy;
    } else if (ahead > 1.001 * radius) {
        // The slopes of the planes through the eye that touch it.
        float clear = (ahead - radius) * (ahead + radius);
        vec2 reach = radius * sqrt(aside * aside + clear);
        box = vec4(aside * ahead - reach, aside * ahead + reach) / (edges.xyxy * clear) + principal.xyxy;
    } else if (any(greaterThan(abs(aside) - slopes * ahead, radius * sqrt(1.0 + slopes * slopes)))) {
        // It is beside the eye, and outside the view.
        return false;
    }
    vec2 pixels = VIEW.pixels;
    box = (0.5 + 0.5 * clamp(box, -1.0, 1.0)) * pixels.xyxy;
    return box.x < box.z && box.y < box.w;
}

// Selects a sphere, and projects it.
bool find_sphere(uint shape, out vec4 sphere, out vec4 box) {
    if (!select_shape(shape)) return false;
    return project_sphere(vertex_at(current_shape), sphere, box);
}

// Gives the way from its centre to where the ray through `place` meets it or comes nearest, and returns
// whether the ray meets it.
bool intersect_sphere(vec4 sphere, vec2 place, out vec3 outward) {
    vec3 direction = normalize(ray_direction(place));
    vec3 to_centre = sphere.xyz - ray_origin(place);
    vec3 beside = dot(to_centre, direction) * direction - to_centre;
    float inside = sphere.w * sphere.w - dot(beside, beside);
    outward = beside - sqrt(max(inside, 0.0)) * direction;
    return inside >= 0.0;
}

// 0 where it is not seen.
float sphere_depth(vec4 sphere, vec2 place) {
    vec3 outward;
    bool is_hit = intersect_sphere(sphere, place, outward);
    float ahead = dot(sphere.xyz - VIEW.eye + outward, VIEW.forward);
    return is_hit && ahead > near_plane() && ahead < far_plane() ? depth_at(ahead) : 0.0;
}

#endif
