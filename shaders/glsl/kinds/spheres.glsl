// Spheres. Each is found by rays through the samples of a box round it. A `vec4` holds its centre and its
// radius.
// A pose leaves it round, and multiplies its radius by the pose's largest scale.

#ifndef SPHERES_GLSL
#define SPHERES_GLSL

#include "clip_planes.glsl"
#include "samples.glsl"
#include "vertices.glsl"

// Half of the picture's width and height, one unit ahead of the eye.
vec2 view_edges() { return vec2(length(VIEW.right), length(VIEW.up)); }

// From the eye to a point: to the right, down and ahead.
vec3 in_view_axes(vec3 point) {
    vec3 from_eye = point - VIEW.eye;
    return vec3(vec2(dot(from_eye, VIEW.right), -dot(from_eye, VIEW.up)) / view_edges(), dot(from_eye, VIEW.forward));
}

// The corners of a ball's box, from -1 to 1 across the picture. Its centre is in the view's axes, and with
// perspective all of it is ahead of the eye.
vec4 box_of_ball(vec3 centre, float radius) {
    vec2 edges = view_edges();
    vec2 principal = VIEW.principal;
    vec2 aside = centre.xy;
    float ahead = centre.z;
    if (IS_ORTHOGRAPHIC) return vec4(aside - radius, aside + radius) / (edges.xyxy * VIEW.span) + principal.xyxy;
    // The slopes of the planes through the eye that touch it.
    float clear = (ahead - radius) * (ahead + radius);
    vec2 reach = radius * sqrt(aside * aside + clear);
    return vec4(aside * ahead - reach, aside * ahead + reach) / (edges.xyxy * clear) + principal.xyxy;
}

// With perspective, whether such a ball is beyond the view's left, top, right and bottom.
bvec4 sides_passed(vec3 centre, float radius) {
    vec2 slopes = view_edges() * (1.0 + abs(VIEW.principal));
    vec2 limits = slopes * centre.z + radius * sqrt(1.0 + slopes * slopes);
    return greaterThan(vec4(-centre.xy, centre.xy), limits.xyxy);
}

// The least radius that does not fall between the samples, so far ahead.
float min_radius(float ahead) { return 0.5 * min_diameter() * pixel_size(ahead); }

// Gives the corners of a vertex's sphere's box in pixels, and returns false if none of it can be seen.
bool project_sphere(uint vertex, out vec4 sphere, out vec4 box) {
    sphere = vec4(0.0);
    box = vec4(-1.0, -1.0, 1.0, 1.0);
    if (vertex >= DRAW.max_vertices) return false;
    vec3 centre = position_of(vertex);
    vec3 seen = in_view_axes(centre);
    float radius = radius_of(vertex) * local_scale() * BOUNDS.scale;
    if (!(finite(centre - VIEW.eye) && radius > 0.0 && radius < 1e18 && seen.z + radius > near_plane())) return false;
    radius = max(radius, min_radius(seen.z));
    sphere = vec4(centre, radius);
    if (IS_ORTHOGRAPHIC || seen.z > 1.001 * radius) box = box_of_ball(seen, radius);
    else if (any(sides_passed(seen, radius))) return false;
    vec2 pixels = VIEW.pixels;
    box = (0.5 + 0.5 * clamp(box, -1.0, 1.0)) * pixels.xyxy;
    return box.x < box.z && box.y < box.w;
}

// Selects a sphere, and projects it.
bool find_sphere(uint shape, out vec4 sphere, out vec4 box) {
    if (!select_shape(shape) || !project_sphere(vertex_at(current_shape), sphere, box)) return false;
    if (IS_BANDED) box.yw = clamp(box.yw, float(FIRST_PIXEL.y), float(LAST_PIXEL.y + 1));
    return box.y < box.w;
}

// Gives the way from its centre to where the ray through `place` meets it or comes nearest, and the normal there,
// of any length. Returns whether the ray meets it. A sphere that a plane cuts is solid.
bool intersect_sphere(vec4 sphere, vec2 place, out vec3 outward, out vec3 normal) {
    vec3 direction = normalize(ray_direction(place));
    vec3 to_centre = sphere.xyz - ray_origin(place);
    vec3 beside = dot(to_centre, direction) * direction - to_centre;
    float inside = sphere.w * sphere.w - dot(beside, beside);
    float half_chord = sqrt(max(inside, 0.0));
    outward = beside - half_chord * direction;
    normal = outward;
    if (!HAS_CLIP_PLANES) return inside >= 0.0;
    KeptSpan kept = kept_span(sphere.xyz + beside, direction);
    if (kept.first > -half_chord) {
        outward = beside + kept.first * direction;
        normal = kept.normal;
    }
    return inside >= 0.0 && max(kept.first, -half_chord) <= min(kept.last, half_chord);
}

// The depth of a point that a ray has met, or 0 outside the near and far planes.
float depth_of_hit(vec3 from_eye) {
    float ahead = dot(from_eye, VIEW.forward);
    return ahead > near_plane() && ahead < far_plane() ? depth_at(ahead) : 0.0;
}

// 0 where it is not seen.
float sphere_depth(vec4 sphere, vec2 place) {
    vec3 outward, normal;
    return intersect_sphere(sphere, place, outward, normal) ? depth_of_hit(sphere.xyz - VIEW.eye + outward) : 0.0;
}

#endif
