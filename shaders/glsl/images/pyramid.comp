#version 460
#extension GL_GOOGLE_include_directive : require
// Makes the two levels of an image's pyramid that follow level `push.end`, if any pixel may need them. A
// thread makes a block of the first, and its workgroup one of the second.

#include "dispatch.glsl"
#include "images/plane.glsl"
#include "images/pyramid.glsl"

const uint PARTS = 1 << PYRAMID_LEVEL_BITS;
layout(local_size_x = PARTS) in;

// The sum of a block's terms by their areas, and its area.
shared vec4 sums[PARTS];
// One thread finds it, since others may change the poses and all must meet the same barriers.
shared PyramidHead shared_head;

// At least the columns and rows that any pixel of the current instance spans. Both factors of a step are
// linear across the image, so each is greatest at a corner.
vec2 largest_footprint() {
    mat3 map = cells_from_pixels(image_plane(), 0.5 * VIEW.pixels);
    vec2 reach = vec2(0.0);
    float ahead = 0.0;
    [[unroll]] for (uint corner = 0; corner < 4; ++corner) {
        mat2 steps = steps_at(map, DRAW.cells * vec2(corner & 1, corner >> 1));
        reach = max(reach, abs(steps[0]) + abs(steps[1]));
        ahead = max(ahead, w_at(dot(position_of(corner) - VIEW.eye, VIEW.forward)));
    }
    return finite(map[2]) && finite(vec3(reach * ahead, 0.0)) ? reach * ahead : DRAW.cells;
}

PyramidHead plan_pyramid() {
    uint instances = instance_count();
    vec2 reach = vec2(1e-6);
    for (uint instance = 0; instance < min(instances, FEW_IMAGES); ++instance)
        if (!IS_INSTANCED || select_instance(instance)) reach = max(reach, largest_footprint());
    vec2 taps = min(reach + 1.0, DRAW.cells);
    bool is_needed = instances > FEW_IMAGES || taps.x * taps.y > max_taps();
    return PyramidHead(uint(is_needed), round(log2(reach.x) - log2(reach.y)));
}

// One of the blocks of `fine` that make up a block of `coarse`.
vec2 part_of(Level coarse, vec2 block, Level fine, uint part) {
    ivec2 shift = coarse.shift - fine.shift;
    return ldexp(block, shift) + vec2(part & ((1 << shift.x) - 1), part >> shift.x);
}

// Stores a block's mean, if it is inside the image, and returns what `sums` holds.
vec4 make_block(Level level, vec2 block, Level source) {
    vec4 sum = vec4(0.0);
    if (any(greaterThanEqual(block, level.size))) return sum;
    for (uint part = 0; part < PARTS; ++part) {
        vec2 at = part_of(level, block, source, part);
        vec2 inside = clamp(source.size - at, 0.0, 1.0);
        sum += inside.x * inside.y * vec4(term_at(source, at), 1.0);
    }
    Block made = block_at(level, block);
    made.mean = sum.rgb / sum.w;
    return sum;
}

void main() {
    select_dispatched_draw();
    PyramidAt pyramid = PyramidAt(DRAW.pyramid);
    if (gl_LocalInvocationIndex == 0) {
        if (push.end == 0) shared_head = plan_pyramid();
        else shared_head = pyramid.head;
    }
    barrier();
    PyramidHead head = shared_head;
    if (push.end == 0 && gl_GlobalInvocationID.x == 0) pyramid.head = head;

    Level source = level_of_cells();
    while (source.number < push.end) source = next_level(source, int(head.aspect));
    Level middle = next_level(source, int(head.aspect));
    Level top = next_level(middle, int(head.aspect));
    uvec2 tiles = uvec2(ceil(top.size));
    uint count = head.is_built != 0 ? tiles.x * tiles.y : 0;
    for (uint tile = gl_WorkGroupID.x; tile < count; tile += gl_NumWorkGroups.x) {
        vec2 block = vec2(tile % tiles.x, tile / tiles.x);
        uint thread = gl_LocalInvocationIndex;
        sums[thread] = make_block(middle, part_of(top, block, middle, thread), source);
        barrier();
        if (thread == 0) {
            vec4 sum = vec4(0.0);
            for (uint part = 0; part < PARTS; ++part) sum += sums[part];
            Block made = block_at(top, block);
            made.mean = sum.rgb / sum.w;
        }
        barrier();
    }
}
