#version 460
#extension GL_GOOGLE_include_directive : require
// Blends each pixel's volumes, splats and transparent layers, in front of its opaque samples. Where splats or sheets hide
// at least half of the surface at the pixel's centre, it gives them the pixel's depth, normal and id.

#include "findings.glsl"
#include "media/splat_tiles.glsl"

layout(local_size_x = MEDIA_THREADS) in;

REFERENCE writeonly buffer FloatAt { float it; };
REFERENCE writeonly buffer VectorAt { vec3 it; };
REFERENCE writeonly buffer HitsAt { Hit at[]; };

// Selects the draw of what has the greatest share of the pixel, and describes that.
Hit sighted(float ahead) {
    vec3 point = as_given(point_at(pixel + 0.5, ahead) / BOUNDS.scale + BOUNDS.centre);
    if (HAS_MEDIA(WITH_SPLATS) && sighting.splat != NO_SPLAT) {
        current_draw = BUFFERS.first_volume - 1;
        while (current_draw > BUFFERS.first_splats && sighting.splat < SPLAT_DRAW.first_splat) --current_draw;
        uint shape = sighting.splat - SPLAT_DRAW.first_splat;
        uint splat = shape % DRAW.max_shapes_in_instance;
        uint instance = shape / DRAW.max_shapes_in_instance;
        float value = 0.0;
        if (DRAW.scalars_per != 0) value = scalar_at(DRAW.scalars_per == PER_INSTANCE ? instance : splat);
        return Hit(1, DRAW.id, instance, splat, splat, point, value);
    }
    current_draw = sighting.sheet.draw;
    uvec3 at = uvec3(nearest_sample(sighting.sheet.place));
    uvec3 size = VOLUME_DRAW.size;
    if (VOLUME_DRAW.is_reversed != 0) {
        at = at.zyx;
        size = size.zyx;
    }
    uint index = at.x + size.x * (at.y + size.y * at.z);
    return Hit(1, DRAW.id, sighting.sheet.instance, index, index, point, sighting.sheet.value);
}

void store_outputs() {
    float ahead = sighting.distance_sum / (1.0 - sighting.open);
    Hit hit = sighted(ahead);
    FloatAt depth = FloatAt(output_address(FRAME.depths, pixel, 4));
    VectorAt normal = VectorAt(output_address(FRAME.normals, pixel, 12));
    StoredWord id = StoredWord(output_address(FRAME.ids, pixel, 4));
    if (given(FRAME.depths)) depth.it = ahead / BOUNDS.scale * VIEW.unit;
    bool is_sheet = HAS_MEDIA(WITH_SHEETS) && sighting.splat == NO_SPLAT;
    if (given(FRAME.normals))
        normal.it = as_given(is_sheet ? sheet_normal(sighting.sheet, pixel) : -normalize(ray_direction(pixel + 0.5)));
    if (given(FRAME.ids)) id.it = HAS_INSTANCES && given(DRAW.ids) ? read_word(DRAW.ids, hit.instance) : DRAW.id;
    uvec2 in_square = uvec2(pixel) + PICK_SIDE / 2 - uvec2(FRAME.pick_column, FRAME.pick_row);
    HitsAt hits = HitsAt(FRAME.hits);
    if (given(FRAME.hits) && in_square.x < PICK_SIDE && in_square.y < PICK_SIDE)
        hits.at[in_square.y * PICK_SIDE + in_square.x] = hit;
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint thread = gl_LocalInvocationIndex;
    ivec2 corner = FIRST_PIXEL + ivec2(gl_WorkGroupID.xy * MEDIA_TILE);
    if (corner.y > LAST_PIXEL.y) return;
    pixel = corner + ivec2(thread / 32 % 2 * 8 + thread % 8, thread / 64 * 4 + thread / 8 % 4);
    bool exists = all(lessThanEqual(pixel, LAST_PIXEL));
    bool is_drawn = exists && BOUNDS.is_refused == 0 && !(HAS_VIEWS && VIEW.is_invalid != 0);
    if (is_drawn) start_ray();
    if (HAS_MEDIA(WITH_SPLATS)) blend_splats(corner, is_drawn);
    if (HAS_OTHERS && is_drawn) advance_to(NEVER);
    if (is_unfinished && WORKLOAD.is_refused == 0) {
        current_draw = BUFFERS.first_splats;
        charge(3e38);
    }
    if (HAS_MEDIA(WITH_OUTPUTS) && sighting.open <= 0.5) store_outputs();
    // The shading pass would raise it too, but there all its warps would queue for the one word at once.
    if (exists && store_ray() && (FRAME.checks & CHECKS_VIEW) != 0) raise_flag(IS_SEEN);
}
