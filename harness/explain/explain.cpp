#include "harness/explain/explain.h"

#include <fmt/format.h>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {

void explain(Finding& finding, Judge* /*judge*/) {
  const auto& mismatch = finding.failure.mismatch;
  if (!mismatch) {
    finding.lines = {finding.failure.detail};
    return;
  }
  const DType dtype = output_spec(finding.input, mismatch->output)->dtype;
  finding.lines = {fmt::format("{}[{}]: expected {}, got {}", name(mismatch->output), mismatch->index,
                               value_text(dtype, mismatch->expected), value_text(dtype, mismatch->got))};
}

}  // namespace quantfuzz::harness
