#include "harness/campaign/corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "harness/base/file_io.h"
#include "harness/base/interrupt.h"
#include "harness/campaign/fuzzer_process_group.h"
#include "harness/campaign/programs.h"
#include "harness/case/edit.h"
#include "harness/files/case_file.h"
#include "harness/files/fuzzer_input.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

std::set<std::string> contents_of(const fs::path& folder) {
  std::set<std::string> contents;
  for (const fs::path& file : files_under(folder)) contents.insert(read_file(file));
  return contents;
}

// Writes to `path`, or if other contents are there, to the first free NAME-2, NAME-3... and updates `path`.
// Returns false without writing if one of those files already holds `contents`.
bool write_unless_present(fs::path& path, std::string_view contents) {
  const fs::path request = path;
  for (int number = 2; fs::exists(path); ++number) {
    if (read_file(path) == contents) return false;
    path.replace_filename(
        fmt::format("{}-{}{}", request.stem().string(), number, request.extension().string()));
  }
  write_file_atomically(path, contents);
  return true;
}

void read_seeds_from(const fs::path& file, std::vector<Seed>& seeds) {
  if (file.extension() == ".json") {
    Case last = read_case_file(file).input;
    std::vector<Case> calls = std::move(last.earlier);
    calls.push_back(std::move(last));
    for (const Case& call : calls) {
      if (auto bytes = encode_input(call)) seeds.push_back({call.op, std::move(*bytes)});
    }
  } else if (fs::file_size(file) <= kMaxInputBytes) {
    std::string bytes = read_file(file);
    if (const auto input = decode_input(bytes)) seeds.push_back({input->op, std::move(bytes)});
  }
}

}  // namespace

std::vector<Seed> read_seeds(std::span<const fs::path> paths) {
  std::vector<Seed> seeds;
  for (const fs::path& path : paths) {
    if (!fs::exists(path)) throw InputError("cannot read {}: no such file or folder", path.string());
    for (const fs::path& file : fs::is_directory(path) ? files_under(path) : std::vector{path})
      read_seeds_from(file, seeds);
  }
  return seeds;
}

std::int64_t add_inputs(const CampaignFolder& folder, std::span<const Seed> seeds) {
  std::int64_t added = 0;
  for (const Operator& op : operators()) {
    std::set<std::string> present = contents_of(folder.corpus(op));
    for (const Seed& seed : seeds) {
      throw_if_interrupted();
      if (seed.op->number != op.number || !present.insert(seed.bytes).second) continue;
      fs::path path = folder.corpus(op) / fmt::format("{:016x}", std::hash<std::string>()(seed.bytes));
      added += write_unless_present(path, seed.bytes) ? 1 : 0;
    }
  }
  return added;
}

std::int64_t add_findings(const CampaignFolder& folder, std::span<const fs::path> files) {
  std::int64_t added = 0;
  for (const fs::path& file : files) {
    fs::path path = folder.findings() / file.filename();
    added += write_unless_present(path, case_file_text(read_case_file(file))) ? 1 : 0;
  }
  return added;
}

bool minimize_corpus(const CampaignFolder& folder, const Operator& op, std::span<const Subject> subjects,
                     ProgramSettings settings) {
  settings.op = op.name;
  folder.remove_truncated_inputs(op);
  // Only an input that some subject takes can be found to add nothing.
  std::vector<fs::path> taken = files_under(folder.corpus(op));
  std::erase_if(taken, [&](const fs::path& file) {
    std::optional<Case> input = decode_input(read_file(file));
    return !input || std::ranges::none_of(subjects, [&](const Subject& subject) {
      return subject.op->number == op.number && convert_to_version(*input, *subject.op) &&
             subject.takes(*input);
    });
  });
  if (taken.empty()) return false;
  const fs::path scratch = folder.new_scratch();
  make_folders(scratch / "kept");
  const auto arguments = [&](const std::string& here) -> std::vector<std::string> {
    return {"-merge=1",    fmt::format("-merge_control_file={}control", here),
            "-timeout=10", "-rss_limit_mb=0",
            here + "kept", here + CampaignFolder::corpus_from_scratch(op)};
  };
  FuzzerProcessGroup fuzzers(fuzz_program(), arguments, settings, scratch, -1);
  while (!fuzzers.ended()) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  // libFuzzer ignores failed writes, so check the files on disk against the count that it logged.
  const std::set<std::string> kept = contents_of(scratch / "kept");
  const std::string log_tail = fuzzers.log_tail();
  const bool whole =
      log_tail.find(fmt::format("MERGE-OUTER: {} new files", kept.size())) != std::string::npos &&
      std::ranges::all_of(kept, [](const std::string& bytes) { return decode_input(bytes).has_value(); });
  if (fuzzers.ended()->signal != 0 || fuzzers.ended()->status != 0 || kept.empty() || !whole)
    throw InputError("{}: nothing was removed, because libFuzzer's merge failed or kept no input: {}",
                     op.name, log_tail);

  std::set<std::string> unseen = kept;
  for (const fs::path& file : taken) {
    if (unseen.erase(read_file(file)) == 0) fs::remove(file);
  }
  return true;
}

fs::path promote(const fs::path& file, const fs::path& regressions) {
  const CaseFile contents = read_case_file(file);
  fs::path path = regressions / contents.input.op->name / file.filename().replace_extension(".json");
  write_unless_present(path, case_file_text(contents));
  return path;
}

}  // namespace quantfuzz::harness
