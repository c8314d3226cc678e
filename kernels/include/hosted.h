// Goes first where the sources may have host code, and the compiler has the system's headers.

#define CUGRAFT_HOSTED 1

#ifndef __NVCC__
// `cpu/runtime.h` defines it, so that a kernel's failed assertion does not end the process.
#define __assert_fail cugraft_assert_fail
#endif
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <limits>
#include <new>
#include <type_traits>

// It has no definition: see `hosted/mod.rs`.
#ifdef __NVCC__
template <int> __host__ __device__ void cugraft_gap();
#else
template <int> void cugraft_gap();
#endif

