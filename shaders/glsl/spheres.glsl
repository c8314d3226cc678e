// Spheres, for both rasterisers: each is found by rays through the samples of a box round it.
// Include attributes.glsl and footprints.glsl first.

// A sphere is its centre and its radius. Gives the corners of its box in pixels, and returns false if none of it can be seen.
bool find_sphere(uint vertex, out vec4 sphere, out vec4 box) {
    sphere = box = vec4(0.0);
    if (vertex >= DRAW.vertices) return false;
    vec3 centre = position_of(vertex), from_eye = centre - VIEW.eye;
    float radius = radius_of(DRAW_NUMBER, vertex) * BOUNDS.scale, ahead = dot(from_eye, VIEW.forward);
    if (!(finite(from_eye) && radius > 0.0 && radius < 1e18 && ahead + radius > near_plane())) return false;
    vec2 edges = vec2(length(VIEW.right), length(VIEW.up)), aside = vec2(dot(from_eye, VIEW.right), -dot(from_eye, VIEW.up)) / edges;
    // Under a pixel across, it would flicker as it passed between the samples.
    radius = max(radius, edges.y / picture_height() * (IS_ORTHOGRAPHIC ? VIEW.span : ahead));
    sphere = vec4(centre, radius), box = vec4(-1.0, -1.0, 1.0, 1.0);
    if (IS_ORTHOGRAPHIC) {
        box = vec4(aside - radius, aside + radius) / (edges.xyxy * VIEW.span);
    } else if (ahead > 1.001 * radius) {
        // The slopes of the planes through the eye that touch it.
        float clear = (ahead - radius) * (ahead + radius);
        vec2 reach = radius * sqrt(aside * aside + clear);
        box = vec4(aside * ahead - reach, aside * ahead + reach) / (edges.xyxy * clear);
    }
    vec2 pixels = VIEW.pixels;
    box = (0.5 + 0.5 * clamp(box, -1.0, 1.0)) * pixels.xyxy;
    return box.x < box.z && box.y < box.w;
}

// The way from its centre to where the ray through `place` meets it, or comes nearest, and whether it meets it.
bool meet_sphere(vec4 sphere, vec2 place, out vec3 outward) {
    vec3 way = normalize(ray_way(place)), to_centre = sphere.xyz - ray_start(place), beside = dot(to_centre, way) * way - to_centre;
    float inside = sphere.w * sphere.w - dot(beside, beside);
    outward = beside - sqrt(max(inside, 0.0)) * way;
    return inside >= 0.0;
}

// 0 where it is not seen.
float sphere_depth(vec4 sphere, vec2 place) {
    vec3 outward;
    bool is_met = meet_sphere(sphere, place, outward);
    float ahead = dot(sphere.xyz - VIEW.eye + outward, VIEW.forward);
    return is_met && ahead > near_plane() ? depth_at(ahead) : 0.0;
}
