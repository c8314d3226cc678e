// Which draw and which view a workgroup of a compute pass takes.

#ifndef DISPATCH_GLSL
#define DISPATCH_GLSL

#include "frame.glsl"

// A dispatch takes one draw, or a batch of them. Along z it has a workgroup for each view of each.
void select_dispatched_draw() {
    current_draw = push.draw;
    uint view = gl_WorkGroupID.z;
    if (!TAKES_ONE_DRAW && push.is_batched != 0) {
        current_draw = read_word(FRAME.batches, push.draw + view / views_in_piece());
        view %= views_in_piece();
    }
    select_view_in_piece(view);
}

#endif
