// Joins the builds of one kernel for several dtypes into one plug-in. The source that
// quantfuzz_add_ascend_kernel generates is its only user.
#pragma once

#include <cstddef>

#include "quantfuzz/plugin2.h"

namespace quantfuzz::ascend::model {

struct Variant {
  // The variant's own entry points. One that it lacks is null.
  const qf_plugin* (*abi1)();
  const qf2_plugin* (*abi2)();
  struct Need {
    const char* tensor;  // Null at the end of the list.
    int dtype;
  } needs[9];
};

// Each declares the first variant's kernels. A call goes to the first variant that has the dtypes of its
// tensors and does not return QF_UNSUPPORTED.
const qf_plugin* join_abi1(const Variant* variants, std::size_t count);
const qf2_plugin* join_abi2(const Variant* variants, std::size_t count);

}  // namespace quantfuzz::ascend::model
