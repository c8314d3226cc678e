// Sets words `from` to `to` to the frame's stamp, or with a stamp of 0 counts them up from the frame before.
__global__ void stamp(unsigned* words, unsigned from, unsigned to, unsigned value) {
    unsigned i = from + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < to) words[i] = value ? value : words[i] + 1;
}

// Passes time with the buffer half written, and more of it in one frame of each `period`.
__global__ void dawdle(unsigned* words, unsigned usual_rounds, unsigned long_rounds, unsigned period) {
    unsigned rounds = words[0] % period ? usual_rounds : long_rounds;
    unsigned state = rounds;
    for (unsigned round = 0; round < rounds; ++round) state = (state ^ state >> 7) * 2654435761u + round;
    if (state == 0 && rounds == 1) words[0] = 0;
}
