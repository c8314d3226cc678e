#version 460
#extension GL_GOOGLE_include_directive : require

// Makes two copies of words, for kernels that draw. Vulkan has a command for that.

#include "memory.glsl"

layout(local_size_x = COPY_THREADS) in;
layout(push_constant, scalar) uniform PushBlock { CopyPush push; };

REFERENCE buffer Word { uint it; };

void main() {
    bool is_second = gl_WorkGroupID.y != 0;
    address from = is_second ? push.second_from : push.from;
    address to = is_second ? push.second_to : push.to;
    uint words = is_second ? push.second_words : push.words;
    for (uint i = gl_GlobalInvocationID.x; i < words; i += gl_NumWorkGroups.x * COPY_THREADS) {
        Word source = Word(element(from, i, 4));
        Word destination = Word(element(to, i, 4));
        destination.it = source.it;
    }
}
