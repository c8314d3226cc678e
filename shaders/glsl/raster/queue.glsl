// Triangles that are not small wait here for the next pass: a whole one by its shape's number, and a shared
// one as a job for each share. A count goes on past its list's room, to say that the list is incomplete.
// The shapes of a piece's views are numbered in one run.

#ifndef QUEUE_GLSL
#define QUEUE_GLSL

#include "frame.glsl"

REFERENCE buffer Queue {
    QueueHead head;
    uint whole[WHOLE_JOBS];
    // A shape, and its number of shares above the share's own number.
    uvec2 shares[SHARED_JOBS];
};
#define QUEUE Queue(push.queue)

const QueueHead EMPTY_QUEUE = QueueHead(0, 1, 1, 0, 0, 0);

// A team of threads takes each job.
const uint TEAM_THREADS = 32;
const uint TEAMS_IN_WORKGROUP = 4;

// Makes the next pass large enough for `end` jobs. Few callers cross a round number, so few contend.
void widen_next_pass(uint first, uint end) {
    uint rounds = (end + 255) / 256;
    if (rounds != (first + 255) / 256)
        atomicMax(QUEUE.head.workgroups_x, min(rounds * (256 / TEAMS_IN_WORKGROUP), MAX_WORKGROUPS));
}

void enqueue(uint shape, uint shares) {
    if (shares == 1) {
        uint place = atomicAdd(QUEUE.head.whole, 1);
        if (place < WHOLE_JOBS) QUEUE.whole[place] = shape;
        widen_next_pass(place, place + 1);
    } else if (atomicAdd(QUEUE.head.shares, 0) <= SHARED_JOBS) {
        uint first = atomicAdd(QUEUE.head.shares, shares);
        for (uint share = 0; share < shares && first + shares <= SHARED_JOBS; ++share)
            QUEUE.shares[first + share] = uvec2(shape, shares << 16 | share);
        widen_next_pass(first, first + shares);
    }
}

#endif
