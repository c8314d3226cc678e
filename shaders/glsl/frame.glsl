// What every pass is given: the push constants, the frame's description, and the draw that a thread is
// working on.

#ifndef FRAME_GLSL
#define FRAME_GLSL

#include "memory.glsl"
#include "constants.glsl"

layout(push_constant, scalar) uniform PushBlock { Push push; };

// The passes that write the bounds define this as nothing.
#ifndef BOUNDS_ACCESS
#define BOUNDS_ACCESS restrict readonly
#endif
REFERENCE restrict readonly buffer FrameAt { Frame it; };
REFERENCE restrict readonly buffer ViewsAt { View at[]; };
REFERENCE restrict readonly buffer DrawsAt { Draw at[]; };
REFERENCE BOUNDS_ACCESS buffer BoundsAt {
    Bounds it;
    DrawState draws[];
};
REFERENCE restrict readonly buffer VolumeAt { VolumeDraw it; };
REFERENCE restrict readonly buffer ScalarGridAt { ScalarGrid it; };
REFERENCE restrict readonly buffer SplatsAt { SplatDraw it; };
// The bounds again, for the passes that add to them.
REFERENCE coherent buffer TalliesAt {
    Bounds bounds;
    DrawState draws[];
};

#define FRAME FrameAt(push.frame).it
#define VIEW ViewsAt(views_address()).at[view_index()]
#define BOUNDS BoundsAt(push.bounds).it
#define TALLIES TalliesAt(push.bounds)
#define DRAWS DrawsAt(push.draws).at

uint current_view = HAS_VIEWS ? push.first_view : 0;
uint current_draw;
#define DRAW DRAWS[current_draw]
#define VOLUME_DRAW VolumeAt(element(FRAME.media, DRAW.medium, 1)).it
#define SCALAR_GRID ScalarGridAt(VOLUME_DRAW.grid).it
#define SPLAT_DRAW SplatsAt(element(FRAME.media, DRAW.medium, 1)).it

// Whether the current draw has one of these kinds. It is a constant where the pipeline's kinds decide it.
#define IS(kinds) ((KINDS & (kinds)) != 0 && ((KINDS & ~(kinds)) == 0 || (DRAW.kind & (kinds)) != 0))
#define IS_INSTANCED (HAS_INSTANCES && DRAW.pose_words != 0)

const uint POINT_KINDS = POINTS | ADDITIVE_POINTS | SPHERES;
// Those that are round, and run between two ends.
const uint ROD_KINDS = TUBES | ARROWS;
const uint SEGMENT_KINDS = LINES | ROD_KINDS;
const uint GRID_KINDS = GRID | IMAGE;
const uint MEDIA_KINDS = SPLATS | VOLUME;
// Those with two triangles for each primitive.
const uint PAIRED_KINDS = LINES | QUADS | GRID_KINDS;

// The views of the piece, and the current one's place among them.
uint views_in_piece() { return HAS_VIEWS ? push.view_count : 1; }
uint view_in_piece() { return HAS_VIEWS ? current_view - push.first_view : 0; }

// The place of one of the current view's cascades, among the light's views and among the shadow maps.
uint cascade_index(uint cascade) { return CASCADES * view_in_piece() + cascade; }

// A pass that fills a shadow map has the light for its camera.
address views_address() {
    if (DESTINATION == TO_SHADOW_MAP) return FRAME.light_views;
    return push.view;
}

uint view_index() { return DESTINATION == TO_SHADOW_MAP ? cascade_index(push.part) : current_view; }

// Whether a rasteriser has nothing to do for the current view.
bool is_skipped() {
    if (DESTINATION == TO_SHADOW_MAP && VIEW.is_invalid != 0) return true;
    if (DESTINATION == TO_TAIL && Words(FRAME.layers).at[0] == 0) return true;
    return BOUNDS.is_refused != 0;
}

// A point's or a line's width, in the current view's pixels.
float drawn_width() { return DESTINATION == TO_SHADOW_MAP ? max(DRAW.width * VIEW.width_scale, 1.0) : DRAW.width; }

void select_view_in_piece(uint view) {
    if (HAS_VIEWS) current_view = push.first_view + view;
}

// Whether the current view is the first that sees the current draw as it stands, and so counts what is left out.
bool is_first_sight() { return push.is_repeat == 0 && (current_view == 0 || DRAW.world_stride != 0); }

// Selects the draw that has this shape of the visibility buffer.
void select_draw_of(uint shape) {
    current_draw = 0;
    for (uint end = push.draw_count; current_draw + 1 < end;) {
        uint middle = (current_draw + end) / 2;
        if (shape >= DRAWS[middle].first_shape) current_draw = middle;
        else end = middle;
    }
}

uint clamped_count(uint maximum, address on_device, uint flag) {
    uint count = maximum;
    if ((DRAW.counts_on_device & flag) != 0) count = min(count, Words(on_device).at[0]);
    return count;
}

// The current draw's counts in this frame. One with no instances counts as having one.
uint vertex_count() { return clamped_count(DRAW.max_vertices, DRAW.vertex_count, COUNTS_VERTICES); }
uint primitive_count() { return clamped_count(DRAW.max_primitives, DRAW.primitive_count, COUNTS_PRIMITIVES); }
uint instance_count() { return clamped_count(DRAW.max_instances, DRAW.instance_count, COUNTS_INSTANCES); }

float scalar_at(uint index) { return Floats(element(DRAW.scalars, index, HAS_STRIDES ? DRAW.scalar_stride : 4)).at[0]; }

// Heights lie along the axis that is up.
vec3 position_from_height(uint vertex) {
    precise vec2 steps = vec2(vertex % DRAW.columns, vertex / DRAW.columns) / DRAW.cells;
    precise vec2 place = fma(steps, DRAW.image_high - DRAW.image_low, DRAW.image_low);
    float stored = uintBitsToFloat(read_strided(DRAW.positions, DRAW.position_strides, vertex, 0));
    precise float height = fma(stored, DRAW.height_scale, DRAW.height_offset);
    return UP % 2 == 0 ? vec3(place.x, height, place.y) : vec3(place, height);
}

// In the object's space. An image or a volume has no such buffer.
vec3 stored_position(uint vertex) {
    if (HAS_STRIDES && IS(GRID) && DRAW.position_words == 1) return position_from_height(vertex);
    if (HAS_STRIDES) return read_strided_vector(DRAW.positions, DRAW.position_strides, DRAW.position_words, vertex);
    return read_vector(DRAW.positions, DRAW.position_words, vertex);
}

uint corners_in_primitive() { return IS(POINT_KINDS | MEDIA_KINDS) ? 1 : IS(SEGMENT_KINDS) ? 2 : IS(TRIANGLES) ? 3 : 4; }

// The corners of all its primitives, unless it is a grid or an image.
uint corner_count() { return primitive_count() * corners_in_primitive(); }

// Its colours or scalars that are in use, as far as its counts tell. `per` says what they are for.
uint values_in_use(uint per) {
    if (per == PER_INSTANCE) return instance_count();
    if (IS(IMAGE)) {
        uvec2 cells = uvec2(DRAW.cells);
        return cells.x * cells.y;
    }
    uint primitives = primitive_count();
    if (per == PER_FACE) {
        if (IS(GRID)) return primitives - primitives / DRAW.columns;
        uint in_face = max(DRAW.path_segments, 1);
        return (primitives + in_face - 1) / in_face;
    }
    bool is_sequential = !IS(GRID) && !given(DRAW.indices) && DRAW.path_segments == 0;
    return is_sequential ? min(corner_count(), DRAW.max_vertices) : vertex_count();
}

#endif
