// What device code can use of the driver's header.
#pragma once

#define CUDA_VERSION CUDART_VERSION
