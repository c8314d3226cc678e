// Clips a triangle to the near and far planes and the guard band, for both rasterisers.

#ifndef CLIPPING_GLSL
#define CLIPPING_GLSL

#include "raster/triangles.glsl"

// Each plane may add one.
const uint MAX_CORNERS = 9;

// How far inside the near plane, one of the guard band's four sides, or the far plane a point in clip space is.
float clearance(vec3 clip, uint side) {
    precise vec2 reach = guard_band() * w_at(clip.z);
    precise float inside = side == 0 ? clip.z - near_plane()
                         : side == 1 ? reach.x - clip.x
                         : side == 2 ? reach.x + clip.x
                         : side == 3 ? reach.y - clip.y
                         : side == 4 ? reach.y + clip.y
                                     : far_plane() - clip.z;
    return inside;
}

// Clips a triangle to a polygon, and returns the number of triangles in the fan round its first corner.
// A cut's place does not depend on which way the edge runs, so neighbours cut a shared edge alike.
uint clip_to_fan(Corner a, Corner b, Corner c, out vec3 polygon[MAX_CORNERS]) {
    polygon[0] = a.clip;
    polygon[1] = b.clip;
    polygon[2] = c.clip;
    uint count = 3;
    for (uint side = 0; side < (IS_ORTHOGRAPHIC ? 6 : 5); ++side) {
        vec3 whole[MAX_CORNERS] = polygon;
        uint kept = 0;
        for (uint i = 0; i < count; ++i) {
            vec3 from = whole[i];
            vec3 to = whole[i + 1 < count ? i + 1 : 0];
            float before = clearance(from, side);
            float after = clearance(to, side);
            if (before >= 0.0 && kept < MAX_CORNERS) polygon[kept++] = from;
            if ((before >= 0.0) == (after >= 0.0) || kept == MAX_CORNERS) continue;
            precise float length = abs(before) + abs(after);
            precise vec3 cut = from * (abs(after) / length) + to * (abs(before) / length);
            polygon[kept++] = vec3(cut.xy, side == 0 ? near_plane() : max(cut.z, near_plane()));
        }
        count = kept;
    }
    return max(count, 2) - 2;
}

#endif
