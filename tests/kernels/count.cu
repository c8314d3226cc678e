__global__ void count(unsigned* turns) { ++*turns; }
