// Each link adds a ripple to what the one before left, so none can end until that one has ended.
__global__ void add_ripple(float3* positions, int n, int link, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    float u = 2.0f * i / (n - 1) - 1, v = 2.0f * j / (n - 1) - 1, frequency = 3 * sqrtf(link + 1.0f), angle = 2.4f * link;
    float ripple = __sinf(frequency * (u * __cosf(angle) + v * __sinf(angle)) + sqrtf(frequency) * time + link * link);
    float3 own = make_float3(u, 0.12f / (link + 1) * ripple, v);
    // All above runs while the link before is still at work.
    cudaGridDependencySynchronize();
    if (link > 0) own.y += positions[j * n + i].y;
    positions[j * n + i] = own;
}
