struct Inputs { unsigned iteration, matrix[4]; };

__device__ void turn(const Inputs& inputs, const unsigned* state, unsigned* turned) {
    unsigned i = threadIdx.x;
    const unsigned* row = inputs.matrix + 2 * (i & 1);
    turned[i] = row[0] * state[i & ~1u] + row[1] * state[i | 1];
}

__device__ void shift(const Inputs& inputs, const unsigned* state, unsigned* shifted) {
    shifted[threadIdx.x] = state[(threadIdx.x + inputs.iteration) % blockDim.x] + inputs.iteration;
}

extern "C" {
__global__ void turn_by_value(Inputs inputs, const unsigned* in, unsigned* out) { turn(inputs, in, out); }
__global__ void shift_by_value(Inputs inputs, const unsigned* in, unsigned* out) { shift(inputs, in, out); }
__global__ void turn_from_block(const Inputs* inputs, const unsigned* in, unsigned* out) {
    turn(*inputs, in, out);
}
__global__ void shift_from_block(const Inputs* inputs, const unsigned* in, unsigned* out) {
    shift(*inputs, in, out);
}

__global__ void merge(const unsigned* turned, const unsigned* shifted, unsigned* state) {
    state[threadIdx.x] = turned[threadIdx.x] ^ shifted[threadIdx.x] >> 3;
}
}
