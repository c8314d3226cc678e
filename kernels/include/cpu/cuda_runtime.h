// Brings in NVIDIA's header of this name, if it is installed, so that host code compiles for the CPU.
#pragma once

// The prelude has given what these would.
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __VECTOR_FUNCTIONS_H__
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END
#define __NV_SILENCE_HOST_DEPRECATION_BEGIN
#define __NV_SILENCE_HOST_DEPRECATION_END

#if __has_include(<crt/host_config.h>)
// Its parts must see a host's compiler, and only `nvcc` gets its own templates, such as `cudaMemcpyToSymbol`.
#include <crt/host_config.h>
#include <channel_descriptor.h>
#include <driver_functions.h>
#include <library_types.h>
#define __CUDACC__
#include_next <cuda_runtime.h>
#undef __CUDACC__
#endif
