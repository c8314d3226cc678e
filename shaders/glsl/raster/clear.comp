#version 460
#extension GL_GOOGLE_include_directive : require
// Opens a run of the rasterisers after the first: empties the queue, and readies their destination.

#include "occlusion/buffers.glsl"
#include "raster/queue.glsl"

layout(local_size_x = COPY_THREADS) in;

layout(buffer_reference, buffer_reference_align = 16, scalar) writeonly buffer Quads { uvec4 at[]; };

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    if (gl_GlobalInvocationID == uvec3(0)) {
        Queue queue = QUEUE;
        if (given(push.queue)) queue.head = EMPTY_QUEUE;
        Quads head = Quads(FRAME.layers);
        if (DESTINATION == TO_LAYERS) head.at[0] = uvec4(0);
    }
    if (DESTINATION != TO_SHADOW_MAP || VIEW.is_invalid != 0) return;
    Quads map = Quads(shadow_texel_address(push.part, ivec2(0)));
    uint end = FRAME.shadow_side * FRAME.shadow_side / 4 * SHADOW_WORDS;
    for (uint i = gl_GlobalInvocationID.x; i < end; i += gl_NumWorkGroups.x * COPY_THREADS) map.at[i] = uvec4(0);
}
