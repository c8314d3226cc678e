// Brings in NVIDIA's header of this name, whose functions have a form for the host.
#pragma once

// Without these, it would give 0 for a quasi-random normal number. With them, using one fails to link.
#define HOST_HAVE_ERFCINVF
#define HOST_HAVE_ERFCINV
extern "C" float erfcinvf(float);
extern "C" double erfcinv(double);

// It declares these two again, for a generator that cannot work here.
#define blockDim cugraft_mtgp32_block
#define threadIdx cugraft_mtgp32_thread
#include_next <curand_kernel.h>
#undef blockDim
#undef threadIdx
