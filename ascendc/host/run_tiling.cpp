// Calls an operator's host tiling code.
#include <cstdio>
#include <cstdlib>
#include <list>

#include "ascendc/host/context.h"

namespace quantfuzz::ascend {
namespace {

// A function, because registrations are made while other files' statics are constructed.
std::list<host::Registration>& registrations() {
  static std::list<host::Registration> all;
  return all;
}

thread_local std::vector<uint64_t> last_template_arguments;
thread_local std::string first_error;

struct Mirror {
  const uint8_t* fields;
  size_t bytes;
  uint8_t* buffer;
};
thread_local std::vector<Mirror> mirrors;

std::vector<gert::Tensor> host_tensors(std::initializer_list<Tensor> tensors) {
  std::vector<gert::Tensor> converted;
  for (const Tensor& tensor : tensors) {
    converted.push_back({{}, static_cast<ge::DataType>(host_dtype(tensor.dtype)), tensor.data});
    for (const int64_t size : tensor.shape) converted.back().shape.AppendDim(size);
  }
  return converted;
}

}  // namespace

int host_dtype(int dtype) {
  using namespace ge;
  constexpr std::pair<int, DataType> kDtypes[] = {{QF_FLOAT32, DT_FLOAT},
                                                  {QF_FLOAT16, DT_FLOAT16},
                                                  {QF_BFLOAT16, DT_BF16},
                                                  {QF_INT8, DT_INT8},
                                                  {QF_UINT8, DT_UINT8},
                                                  {QF_INT4, DT_INT4},
                                                  {QF_INT32, DT_INT32},
                                                  {QF_INT64, DT_INT64},
                                                  {QF_FLOAT8_E4M3FN, DT_FLOAT8_E4M3FN},
                                                  {QF_FLOAT8_E5M2, DT_FLOAT8_E5M2},
                                                  {QF_HIFLOAT8, DT_HIFLOAT8},
                                                  {QF_INT16, DT_INT16},
                                                  {QF_UINT16, DT_UINT16},
                                                  {QF_FLOAT4_E2M1FN, DT_FLOAT4_E2M1},
                                                  {QF_FLOAT6_E2M3FN, DT_FLOAT6_E2M3},
                                                  {QF_FLOAT6_E3M2FN, DT_FLOAT6_E3M2},
                                                  {QF_FLOAT8_E8M0FNU, DT_FLOAT8_E8M0}};
  for (const auto& [ours, theirs] : kDtypes) {
    if (ours == dtype) return theirs;
  }
  return DT_UNDEFINED;
}

host::Registration& host::register_tiling(const char* op) {
  return registrations().emplace_back(Registration{op});
}

void host::note_error(const char* file, int line) {
  if (first_error.empty()) first_error = std::string(" (") + file + ":" + std::to_string(line) + ")";
}

void host::mirror(const void* fields, size_t bytes, void* buffer) {
  mirrors.push_back({static_cast<const uint8_t*>(fields), bytes, static_cast<uint8_t*>(buffer)});
}

void host::note_set(const void* field, size_t bytes) {
  for (const Mirror& each : mirrors) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(field) - reinterpret_cast<uintptr_t>(each.fields);
    if (offset < each.bytes) std::memcpy(each.buffer + offset, field, bytes);
  }
}

uint64_t host::template_key(std::vector<uint64_t> arguments) {
  uint64_t key = 1;
  for (const uint64_t argument : arguments) key = key * 100 + argument;
  last_template_arguments = std::move(arguments);
  return key & INT64_MAX;
}

Tiling detail::run_tiling(int arch, const char* op, int cores, std::initializer_list<Tensor> inputs,
                          std::initializer_list<Tensor> outputs,
                          std::initializer_list<Attribute> attributes) {
  const auto found = std::ranges::find_if(registrations(), [&](const host::Registration& each) {
    return std::strcmp(each.op, op) == 0 && each.tiling != nullptr;
  });
  if (found == registrations().end()) {
    std::fprintf(stderr,
                 "run_tiling: no TILING source registers a tiling for %s, by IMPL_OP_OPTILING or OP_ADD\n",
                 op);
    std::abort();
  }
  gert::TilingParseContext context;
  context.op = op;
  // Tilings keep an array entry for each core, and have no room for more cores than a chip has.
  context.platform = {arch, static_cast<uint32_t>(std::min(cores, arch < 3000 ? 48 : 64))};
  context.inputs = host_tensors(inputs);
  context.outputs = host_tensors(outputs);
  context.attributes.values = attributes;
  if (found->parse != nullptr) context.compile_info = found->make_compile_info();
  last_template_arguments.clear();
  first_error.clear();
  mirrors.clear();

  Tiling tiling;
  tiling.accepted = (found->parse == nullptr || found->parse(&context) == ge::GRAPH_SUCCESS) &&
                    found->tiling(&context) == ge::GRAPH_SUCCESS;
  if (!tiling.accepted)
    std::snprintf(tiling.refusal, sizeof tiling.refusal, "the tiling refused the call%s",
                  first_error.c_str());
  tiling.cores = static_cast<int>(context.cores);
  tiling.tiling_key = static_cast<int64_t>(context.key);
  tiling.workspace_bytes = context.workspaces[0];
  tiling.template_arguments = last_template_arguments;
  tiling.data = std::move(context.data.bytes);
  return tiling;
}

}  // namespace quantfuzz::ascend
