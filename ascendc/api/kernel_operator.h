// The Ascend C API, on the CPU model. A call that is not declared here is not modelled.
#pragma once

#if !defined(__NPU_ARCH__)
#error "Build Ascend C sources with quantfuzz_add_ascend_kernel, which defines the chip's macros"
#endif

#include "copy.h"
#include "entry.h"
#include "library.h"
#include "numeric_limits.h"
#include "pipe.h"
#include "reduce.h"
#include "scalar.h"
#include "vector.h"

#if __NPU_ARCH__ >= 3000
#include "register_math.h"
#include "register_memory.h"
#endif
