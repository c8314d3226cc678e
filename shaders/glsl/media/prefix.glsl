// Sums over the threads of a workgroup.

#ifndef PREFIX_GLSL
#define PREFIX_GLSL

#include "memory.glsl"

// A sum stops here, and no term may be greater.
const uint MAX_SUM = 1 << 30;
const uint TERMS_IN_RUN = 16;

shared uint terms[MEDIA_THREADS];
shared uint run_sums[MEDIA_THREADS / TERMS_IN_RUN];

// Every thread calls this. It returns the sum of the earlier threads' terms, and that of all. A barrier must come before
// the next call.
uvec2 prefix_sum(uint term) {
    uint thread = gl_LocalInvocationIndex;
    terms[thread] = term;
    barrier();
    if (thread < MEDIA_THREADS / TERMS_IN_RUN) {
        uint sum = 0;
        [[unroll]] for (uint i = 0; i < TERMS_IN_RUN; ++i) {
            uint next = min(sum + terms[TERMS_IN_RUN * thread + i], MAX_SUM);
            terms[TERMS_IN_RUN * thread + i] = sum;
            sum = next;
        }
        run_sums[thread] = sum;
    }
    barrier();
    uvec2 sums = uvec2(0);
    [[unroll]] for (uint run = 0; run < MEDIA_THREADS / TERMS_IN_RUN; ++run) {
        if (run == thread / TERMS_IN_RUN) sums.x = min(sums.y + terms[thread], MAX_SUM);
        sums.y = min(sums.y + run_sums[run], MAX_SUM);
    }
    return sums;
}

#endif
