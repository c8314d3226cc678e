// The triangles of every kind that has them: which they are, where they fall, and how the work of filling one
// is shared out.

#ifndef TRIANGLES_GLSL
#define TRIANGLES_GLSL

#include "kinds/grid.glsl"
#include "kinds/lines.glsl"
#include "kinds/mesh.glsl"
#include "samples.glsl"

// Gives the current shape's vertices. Returns false if it is not drawn.
bool triangle_vertices(out uvec3 vertices) {
    if (IS(GRID_KINDS)) {
        vertices = grid_vertices();
        if (!is_cell(current_shape / 2)) return false;
    } else if (IS(LINES)) {
        vertices = segment_vertices();
    } else if (IS(QUADS)) {
        vertices = quad_vertices();
    } else {
        vertices = mesh_vertices();
    }
    return max(vertices.x, max(vertices.y, vertices.z)) < DRAW.max_vertices;
}

struct Triangle {
    uvec3 vertices;
    // In fitted space.
    mat3 corners;
    // For a line, a unit vector to the side of its ribbon.
    vec3 across;
};

// Selects a triangle. Returns false if it is not drawn.
bool find_triangle(uint shape, out Triangle triangle) {
    triangle = Triangle(uvec3(0), mat3(0.0), vec3(0.0));
    if (!select_shape(shape)) return false;
    uvec3 vertices;
    if (!triangle_vertices(vertices)) return false;
    mat3 corners = mat3(position_of(vertices.x), position_of(vertices.y), position_of(vertices.z));
    vec3 across = vec3(0.0);
    if (IS(LINES)) corners = ribbon_triangle(corners[1], corners[2], across);
    triangle = Triangle(vertices, corners, across);
    return true;
}

// How far outside the picture a corner may be, in pixels, before its triangle is clipped.
const float GUARD_BAND = 8192.0;

struct Corner {
    // In subpixels.
    ivec2 at;
    float depth;
    // Whether it is between the near and far planes and inside the guard band. If not, only `clip` has a meaning.
    bool is_plain;
    vec3 clip;
};

// The guard band's edges, in clip space where w is 1.
vec2 guard_band() {
    precise vec2 band = 1.0 + 2.0 * GUARD_BAND / VIEW.pixels;
    return band;
}

Corner snap(vec3 clip) {
    vec3 place = picture_from_clip(clip);
    precise vec2 reach = guard_band() * w_at(clip.z);
    bool is_plain = clip.z >= near_plane() && clip.z < far_plane() && all(lessThanEqual(abs(clip.xy), reach));
    vec2 clamped = clamp(place.xy, vec2(-GUARD_BAND - 1.0), VIEW.pixels + GUARD_BAND + 1.0);
    float depth = IS(LINES) ? biased_depth(place.z) : place.z;
    return Corner(ivec2(roundEven(clamped * SUBPIXELS)), depth, is_plain, clip);
}

Corner corner_at(uint vertex) { return snap(clip_from_fitted(position_of(vertex))); }

// Whether the current triangle is left out for showing its back. A mirror leaves the outside of an object its front.
bool is_culled(mat3 corners) {
    if (!HAS_CULLING || DRAW.culls_backs == 0) return false;
    vec3 along = corners[1] - corners[0];
    vec3 across = corners[2] - corners[0];
    float size = max(largest(max(abs(along), abs(across))), 1e-37);
    vec3 toward = IS_ORTHOGRAPHIC ? -VIEW.forward : VIEW.eye - corners[0];
    return (dot(cross(along / size, across / size), toward) < 0.0) != is_mirrored();
}

// Selects a triangle, and gives its corners in the picture. Returns false if it is not drawn.
bool find_corners(uint shape, out Corner a, out Corner b, out Corner c) {
    Triangle triangle;
    if (!find_triangle(shape, triangle) || is_culled(triangle.corners)) return false;
    a = snap(clip_from_fitted(triangle.corners[0]));
    b = snap(clip_from_fitted(triangle.corners[1]));
    c = snap(clip_from_fitted(triangle.corners[2]));
    return true;
}

bool needs_clipping(Corner a, Corner b, Corner c) { return !(a.is_plain && b.is_plain && c.is_plain); }

// The edge function, in integers of type `wide`. The edge from `from` along `way` has a point p inside it if
// this is not negative. By the top-left rule, exactly one of two triangles that share an edge has a point on
// it.
#define EDGE(wide, from, way, p) \
    (wide((way).x) * ((p).y - (from).y) - wide((way).y) * ((p).x - (from).x) \
        - wide((way).y > 0 || ((way).y == 0 && (way).x < 0)))

// The first and the last pixel that a triangle may touch.
ivec4 pixel_box(ivec2 a, ivec2 b, ivec2 c) {
    ivec2 first = (min(a, min(b, c)) + SUBPIXELS / 8 - 1) >> 8;
    ivec2 last = (max(a, max(b, c)) - SUBPIXELS / 8) >> 8;
    return ivec4(max(first, FIRST_PIXEL), min(last, LAST_PIXEL));
}

// What `shares_of` gives for a triangle with nothing to fill, and for one that a thread fills as it finds it.
const int CULLED = -1;
const int SMALL = 0;

// Among how many teams of threads a triangle is shared, so that each gets about as much to do. `lanes` threads would
// fill a small one.
int shares_of(Corner a, Corner b, Corner c, uint lanes) {
    if (needs_clipping(a, b, c)) {
        if (!(finite(a.clip) && finite(b.clip) && finite(c.clip))) return CULLED;
        vec3 x = vec3(a.clip.x, b.clip.x, c.clip.x);
        vec3 y = vec3(a.clip.y, b.clip.y, c.clip.y);
        vec3 ahead = vec3(a.clip.z, b.clip.z, c.clip.z);
        vec3 w = IS_ORTHOGRAPHIC ? vec3(1.0) : ahead;
        bool is_outside = all(lessThan(ahead, vec3(near_plane())))
            || (IS_ORTHOGRAPHIC && all(greaterThan(ahead, vec3(far_plane()))))
            || all(lessThan(x, -w)) || all(greaterThan(x, w))
            || all(lessThan(y, -w)) || all(greaterThan(y, w));
        // Its size is known only once it is clipped.
        return is_outside ? CULLED : IS(LINES) ? 4 : 256;
    }
    ivec2 extent = max(a.at, max(b.at, c.at)) - min(a.at, min(b.at, c.at));
    if (max(extent.x, extent.y) < 32 * SUBPIXELS && extent.x * extent.y < int(lanes) * 100 * SUBPIXELS * SUBPIXELS)
        return SMALL;
    ivec4 box = pixel_box(a.at, b.at, c.at);
    vec2 sides = box.zw - box.xy + 1;
    if (min(sides.x, sides.y) <= 0.0) return CULLED;
    vec2 u = b.at - a.at;
    vec2 v = c.at - a.at;
    precise float area = abs(u.x * v.y - u.y * v.x) / (2 * SUBPIXELS * SUBPIXELS);
    precise float work = min(area, sides.x * sides.y) + 8.0 * (sides.x + sides.y);
    return clamp(int(work / 2048.0), 1, 4096);
}

// At least the pixels that a triangle covers, and a little for each row and column that it crosses.
float work_of(Corner a, Corner b, Corner c) {
    vec2 sides = VIEW.pixels;
    float area;
    if (!needs_clipping(a, b, c)) {
        ivec4 box = pixel_box(a.at, b.at, c.at);
        vec2 u = b.at - a.at;
        vec2 v = c.at - a.at;
        sides = box.zw - box.xy + 1;
        area = abs(u.x * v.y - u.y * v.x) / (2 * SUBPIXELS * SUBPIXELS);
    } else if (IS_ORTHOGRAPHIC) {
        area = abs(determinant(mat2(b.clip.xy - a.clip.xy, c.clip.xy - a.clip.xy))) / 8.0 * sides.x * sides.y;
    } else {
        // It is not clipped yet, so go by its solid angle. In clip space the picture is a face of a cube
        // round the eye, where a steradian covers at most 1.3 pictures. The quotient is tan(angle / 2).
        vec3 p = normalize(a.clip);
        vec3 q = normalize(b.clip);
        vec3 r = normalize(c.clip);
        float divisor = 1.0 + dot(p, q) + dot(q, r) + dot(r, p);
        bool is_known = divisor > 1e-4 && dot(p, p) + dot(q, q) + dot(r, r) > 2.9;
        area = (is_known ? 2.6 * abs(dot(p, cross(q, r))) / divisor : 1.0) * sides.x * sides.y;
    }
    if (IS_BANDED) sides.y = min(sides.y, float(rows_in_pass()));
    return (area < sides.x * sides.y ? area : sides.x * sides.y) + 2.0 * (sides.x + sides.y);
}

#endif
