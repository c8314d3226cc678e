// A draw's triangles: which they are, where they fall, and how the work of filling one is shared out.
// A grid's cell and a line are two each.

#include "raster/projection.glsl"

// The number of triangles in the current draw. Those of a grid are numbered by their cell's first vertex.
uint triangle_count(uint primitive) {
    if (primitive == GRID) return 2 * (DRAW.vertices - DRAW.columns);
    return primitives(current_draw) * (primitive == LINES ? 2 : 1);
}

// Returns false if there is no such triangle. `across` is set for a line.
bool find_triangle(uint primitive, uint triangle, out uvec3 vertices, out mat3 corners, out vec3 across) {
    uint pair = triangle / 2, second = triangle % 2;
    across = vec3(0.0), corners = mat3(0.0);
    if (primitive == GRID) {
        uint below = pair + DRAW.columns;
        vertices = second == 0 ? uvec3(pair, below, pair + 1) : uvec3(below, below + 1, pair + 1);
        if ((pair + 1) % DRAW.columns == 0) return false;
    } else if (primitive == LINES) {
        uint start = vertex_at(current_draw, 2 * pair), end = vertex_at(current_draw, 2 * pair + 1);
        vertices = uvec3(start, start, end);
    } else {
        uint first = 3 * triangle;
        vertices = uvec3(vertex_at(current_draw, first), vertex_at(current_draw, first + 1), vertex_at(current_draw, first + 2));
    }
    if (max(vertices.x, max(vertices.y, vertices.z)) >= DRAW.vertices) return false;
    corners = mat3(position_of(vertices.x), position_of(vertices.y), position_of(vertices.z));
    if (primitive != LINES) return true;
    across = across_ribbon(corners[1], corners[2]);
    vec3 start = ribbon_end(corners[1], corners[2]), end = ribbon_end(corners[2], corners[1]);
    precise vec3 at_start = across * ribbon_half_width(start), at_end = across * ribbon_half_width(end);
    precise mat3 widened = mat3(second == 0 ? start - at_start : end - at_end, start + at_start, second == 0 ? end - at_end : end + at_end);
    corners = widened;
    return true;
}

// Corners are snapped to 256ths of a pixel, so that coverage is decided exactly, in integers.
const int STEPS = 256;
// How far outside the picture a corner may be, in pixels, before its triangle is clipped.
const float GUARD = 8192.0;

struct Corner {
    ivec2 at;
    float depth;
    // Whether it is in front of the near plane and inside the guard band. If not, only `clip` has a meaning.
    bool is_plain;
    vec3 clip;
};

vec2 guard_band() {
    precise vec2 band = 1.0 + 2.0 * GUARD / VIEW.pixels;
    return band;
}

Corner snap(vec3 clip) {
    vec3 place = to_picture(clip);
    precise vec2 reach = guard_band() * w_at(clip.z);
    bool is_plain = clip.z >= near_plane() && clip.z < 3e38 && all(lessThanEqual(abs(clip.xy), reach));
    return Corner(ivec2(roundEven(clamp(place.xy, vec2(-GUARD - 1.0), VIEW.pixels + GUARD + 1.0) * STEPS)), place.z, is_plain, clip);
}

// The edge from `from` along `way` has a point p inside it if this is not negative. A point on the edge is inside
// only a top or a left one, so exactly one of two triangles that share the edge has it.
#define EDGE(wide, from, way, p) (wide((way).x) * ((p).y - (from).y) - wide((way).y) * ((p).x - (from).x) - wide((way).y > 0 || ((way).y == 0 && (way).x < 0)))

// The first and the last pixel that a triangle may touch.
ivec4 pixel_box(ivec2 a, ivec2 b, ivec2 c) {
    ivec2 first = (min(a, min(b, c)) + STEPS / 8 - 1) >> 8, last = (max(a, max(b, c)) - STEPS / 8) >> 8;
    return ivec4(max(first, 0), min(last, PICTURE - 1));
}

// What `shares_of` gives for a triangle with nothing to fill, and for one that a thread fills as it finds it.
const int UNSEEN = -1, SMALL = 0;

// Among how many teams of threads a triangle is shared, so that each gets about as much to do.
int shares_of(uint primitive, Corner a, Corner b, Corner c) {
    if (!(a.is_plain && b.is_plain && c.is_plain)) {
        if (!(finite(a.clip) && finite(b.clip) && finite(c.clip))) return UNSEEN;
        vec3 x = vec3(a.clip.x, b.clip.x, c.clip.x), y = vec3(a.clip.y, b.clip.y, c.clip.y), ahead = vec3(a.clip.z, b.clip.z, c.clip.z);
        vec3 w = IS_ORTHOGRAPHIC ? vec3(1.0) : ahead;
        bool is_outside = all(lessThan(ahead, vec3(near_plane()))) || all(lessThan(x, -w)) || all(greaterThan(x, w))
            || all(lessThan(y, -w)) || all(greaterThan(y, w));
        // Its size is known only once it is clipped.
        return is_outside ? UNSEEN : primitive == LINES ? 4 : 256;
    }
    ivec2 extent = max(a.at, max(b.at, c.at)) - min(a.at, min(b.at, c.at));
    if (max(extent.x, extent.y) < 32 * STEPS && extent.x * extent.y < 100 * STEPS * STEPS) return SMALL;
    ivec4 box = pixel_box(a.at, b.at, c.at);
    vec2 sides = box.zw - box.xy + 1, u = b.at - a.at, v = c.at - a.at;
    if (min(sides.x, sides.y) <= 0.0) return UNSEEN;
    precise float work = min(abs(u.x * v.y - u.y * v.x) / (2 * STEPS * STEPS), sides.x * sides.y) + 8.0 * (sides.x + sides.y);
    return clamp(int(work / 2048.0), 1, 4096);
}

// At least the pixels that a triangle covers, and a little for each row and column that it crosses.
float work_of(Corner a, Corner b, Corner c) {
    vec2 sides = VIEW.pixels;
    float area;
    if (a.is_plain && b.is_plain && c.is_plain) {
        ivec4 box = pixel_box(a.at, b.at, c.at);
        vec2 u = b.at - a.at, v = c.at - a.at;
        sides = box.zw - box.xy + 1;
        area = abs(u.x * v.y - u.y * v.x) / (2 * STEPS * STEPS);
    } else if (IS_ORTHOGRAPHIC) {
        area = abs(determinant(mat2(b.clip.xy - a.clip.xy, c.clip.xy - a.clip.xy))) / 8.0 * sides.x * sides.y;
    } else {
        // It is not clipped yet, so go by its solid angle. In clip space the picture is a face of a cube
        // round the eye, where a steradian covers at most 1.3 pictures. The quotient is tan(angle / 2).
        vec3 p = normalize(a.clip), q = normalize(b.clip), r = normalize(c.clip);
        float divisor = 1.0 + dot(p, q) + dot(q, r) + dot(r, p);
        bool is_known = divisor > 1e-4 && dot(p, p) + dot(q, q) + dot(r, r) > 2.9;
        area = (is_known ? 2.6 * abs(dot(p, cross(q, r))) / divisor : 1.0) * sides.x * sides.y;
    }
    return (area < sides.x * sides.y ? area : sides.x * sides.y) + 2.0 * (sides.x + sides.y);
}

// Triangles that are not small wait here for the next pass: a whole one by its shape's number, and a shared one
// as a job for each share. A count goes on past its list's room, to say that the list is incomplete.
REFERENCE buffer Queue {
    QueueHead head;
    uint whole[WHOLE_JOBS];
    // A shape, and its number of shares above the share's own number.
    uvec2 shares[SHARED_JOBS];
};
#define QUEUE Queue(push.queue)

const uint TEAM = 32, TEAMS = 4;
