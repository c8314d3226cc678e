// The entry point of a `Shader`. Its arguments are the push constants.

#ifdef CUGRAFT_CPU

CUGRAFT_EXPORT __attribute__((flatten)) void ENTRY(cugraft::Block* block) {
    const Shader::Push push = *(const Shader::Push*)block->arguments;
    cugraft::run_threads(block, [&] { Shader{push}.run(); });
}

#else

// Arguments come in whole 64-bit words.
struct __align__(8) Arguments { Shader::Push push; };

extern "C" __global__ void __launch_bounds__(WORKGROUP_X * WORKGROUP_Y, MIN_WORKGROUPS) ENTRY(const Arguments arguments) {
    Shader{arguments.push}.run();
}

#endif
