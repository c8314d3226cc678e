// Appends a decimal digit to each value, so that a result spells the order in which nodes ran.
extern "C" __global__ void append(unsigned* values, unsigned digit) {
    values[threadIdx.x] = 10 * values[threadIdx.x] + digit;
}

extern "C" __global__ void add(unsigned* value, int amount) { atomicAdd(value, amount); }

// Lets the next kernel start at once, and appends its digit only once the one before has ended.
extern "C" __global__ void append_late(unsigned* value, unsigned digit, unsigned* starts) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    starts[digit] = *(volatile unsigned*)value;
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    for (long long began = clock64(); clock64() - began < 2000000;) {}
    *value = 10 * *(volatile unsigned*)value + digit;
}

extern "C" __global__ void pause(long long cycles) {
    for (long long began = clock64(); clock64() - began < cycles;) {}
}

extern "C" __global__ void launch(cudaGraphExec_t graph, unsigned as_tail, int* status) {
    *status = cudaGraphLaunch(graph, as_tail ? cudaStreamGraphTailLaunch : cudaStreamGraphFireAndForget);
}

// Folds its place into each word of an image. A block is one word of a row, and a thread one row.
extern "C" __global__ void scramble(cudaSurfaceObject_t image) {
    unsigned word;
    surf2Dread(&word, image, 4 * blockIdx.x, threadIdx.x);
    surf2Dwrite(word ^ (blockIdx.x << 12 | threadIdx.x), image, 4 * blockIdx.x, threadIdx.x);
}
