#include "harness/dump/gen.h"

#include <fmt/format.h>

#include "harness/base/interrupt.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/dump/staged_folder.h"
#include "harness/files/dump_file.h"
#include "harness/files/tensor_file.h"
#include "harness/generate/case_stream.h"

namespace quantfuzz::harness {
namespace {

// The header of OP.tsv, which lists the cases for a program that would rather not parse JSON.
std::string list_header(const Operator& op) {
  std::string line = "case";
  for (const TensorSpec& spec : op.inputs) {
    if (!spec.lies_in_x) line += fmt::format("\t{0}_dtype\t{0}_shape", spec.name);
  }
  for (const Attribute* attribute : op.all_attributes) line += fmt::format("\t{}", attribute->name);
  return line + '\n';
}

std::string list_row(const std::string& stem, const Case& input) {
  std::string line = stem;
  const Inputs inputs = joined_inputs(input);
  for (const TensorSpec& spec : input.op->inputs) {
    if (spec.lies_in_x) continue;
    const auto& tensor = inputs[spec];
    line +=
        tensor ? fmt::format("\t{}\t{}", name(tensor->dtype()), shape_text(tensor->shape())) : "\tnone\tnone";
  }
  for (const Attribute* attribute : input.op->all_attributes) line += '\t' + attribute->text(input.attrs);
  return line + '\n';
}

void write_case(const Call& call, const std::string& stem, const Subject& subject, const GenOptions& options,
                StagedFolder& folder, Generated& total) {
  // Only the call is saved: memory placement, cores and work tiles are up to the device.
  CaseFile file{Case{call}};
  if (options.names_recipe || subject.recipe != Recipe{}) file.recipe = subject.recipe;
  if (validate(call)) file.expect = with_expectation(file.input, subject.recipe, "").expect;

  const Storage& storage = subject.supports.storage();
  DumpNames names{.status = stem + ".status", .storage = storage};
  for (const Slot& slot : all_slots())
    names.tensors[slot.index] = fmt::format("{}.{}.{}", stem, slot.name, options.npy ? "npy" : "bin");
  const Inputs inputs = joined_inputs(call);
  for (const TensorSpec& spec : call.op->inputs) {
    if (!inputs[spec]) continue;
    const Layout layout = storage.packing(call, spec)->layout();
    if (lies_among_codes(layout, spec)) continue;
    // Padding of 0xFF bytes reads as NaN in every dtype of a scale.
    const Tensor tensor =
        layout == Layout{} ? *inputs[spec] : storage.stored_input(call, spec, std::byte{0xFF});
    const std::string bytes =
        options.npy ? npy_file_bytes(tensor, subject.recipe.nibbles == Recipe::Nibbles::high_first)
                    : raw_file_bytes(tensor);
    folder.add(names.tensors[spec.slot()], bytes);
    total.bytes += static_cast<std::int64_t>(bytes.size());
  }
  // Refuse output files left over from a deleted case: `verify` would take them for this case's outputs.
  if (!folder.had(stem + ".json")) {
    for (const TensorSpec& output : call.op->outputs) folder.require_absent(names.tensors[output.slot()]);
    folder.require_absent(names.status);
  }
  folder.add(stem + ".json", dump_file_text(file, names));
  ++total.cases;
  total.invalid += file.expect ? 1 : 0;
}

std::vector<Generated> write_cases(std::span<const Subject> subjects, const GenOptions& options,
                                   bool as_release1) {
  StagedFolder folder(options.folder);
  std::vector<Generated> totals;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const Subject& subject = subjects[i];
    StreamOptions order{options.seed, options.sizes.value_or(Sizes::small)};
    order.as_release1 = as_release1;
    if (!as_release1) order.opening = {.sizes = order.sizes, .tall = options.sizes != Sizes::small};
    CaseStream stream(subject, order);
    Generated total{std::string(subject.op->name)};
    std::string list = list_header(*subject.op);
    while (total.cases < options.count) {
      throw_if_interrupted();
      std::optional<Case> input = stream.next_directed();
      if (!input) input = stream.next_generated();
      if (!input) break;
      const std::string stem = fmt::format("{}-{:04}", total.op, total.cases);
      write_case(*input, stem, subject, options, folder, total);
      list += list_row(stem, *input);
      const double share = ratio(total.cases, options.count);
      if (options.on_progress)
        options.on_progress((static_cast<double>(i) + share) / static_cast<double>(subjects.size()));
    }
    if (total.cases == 0) continue;
    total.directed_share = stream.directed_share_done();
    folder.add_or_extend(total.op + ".tsv", list);
    totals.push_back(std::move(total));
  }
  if (totals.empty())
    throw InputError("no case fits what was asked for{}",
                     subjects.empty() ? "" : conflicting_terms(subjects.back()));
  folder.commit();
  return totals;
}

}  // namespace

std::vector<Generated> gen(std::span<const Subject> subjects, const GenOptions& options) {
  try {
    return write_cases(subjects, options, /*as_release1=*/false);
  } catch (const StagedFolder::Clash&) {
    // A folder that release 1 began continues with that release's cases.
    return write_cases(subjects, options, /*as_release1=*/true);
  }
}

}  // namespace quantfuzz::harness
