// What host code needs in order to compile for the CPU. See `host_compiler/host_code.rs`.

#ifdef CUGRAFT_HOSTED
extern "C" void cugraft_assert_fail(const char* condition, const char*, unsigned, const char*) noexcept {
    __builtin_snprintf(cugraft::reason, sizeof cugraft::reason, "assertion `%s` failed", condition);
    cugraft::trap(cugraft::reason);
}

// `nvcc` includes it in every file.
#include <cuda_runtime.h>

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT
#if defined(CUGRAFT_USES_THRUST) && __has_include(<thrust/version.h>)
// Thrust for a GPU brings these unasked, and programs count on that.
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/functional.h>
#include <thrust/generate.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#endif

// These have no definitions, so a file may use them in the kernels that no step runs.
#define CUGRAFT_ABSENT(NAME) template <class T = void, class... A> T NAME(A...);
#define CUGRAFT_ABSENT_SURFACE(NAME) CUGRAFT_ABSENT(NAME##read) CUGRAFT_ABSENT(NAME##write)
CUGRAFT_ABSENT(tex1DLod) CUGRAFT_ABSENT(tex1DGrad) CUGRAFT_ABSENT(tex1DLayered)
CUGRAFT_ABSENT(tex2DLod) CUGRAFT_ABSENT(tex2DGrad) CUGRAFT_ABSENT(tex2DLayered) CUGRAFT_ABSENT(tex2Dgather)
CUGRAFT_ABSENT(tex3DLod) CUGRAFT_ABSENT(tex3DGrad) CUGRAFT_ABSENT(texCubemap) CUGRAFT_ABSENT(texCubemapLayered)
CUGRAFT_ABSENT_SURFACE(surf1D) CUGRAFT_ABSENT_SURFACE(surf2D) CUGRAFT_ABSENT_SURFACE(surf3D)
CUGRAFT_ABSENT_SURFACE(surf1DLayered) CUGRAFT_ABSENT_SURFACE(surf2DLayered)
long long clock64();
void __nanosleep(unsigned);
#endif

