#include "harness/campaign/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "harness/base/file_io.h"
#include "harness/files/fuzzer_input.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// The state file holds JSON, but is not named .json, so `replay DIR` does not take it for a case file.
constexpr const char* kStateFile = "campaign.state";
constexpr const char* kScratch = ".quantfuzz-scratch";

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

void remove_temporaries(const fs::path& folder, std::string_view prefix) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(prefix) && entry.path().extension() == ".tmp")
      fs::remove(entry, ignored);
  }
}

// Keeps the points that lie furthest apart in time, and the last.
void thin(std::vector<TimelinePoint>& points) {
  constexpr std::size_t kMaxPoints = 200;
  while (points.size() > kMaxPoints) {
    std::size_t densest = 1;
    const auto gap = [&](std::size_t i) { return points[i + 1].seconds - points[i - 1].seconds; };
    for (std::size_t i = 2; i + 1 < points.size(); ++i) densest = gap(i) <= gap(densest) ? i : densest;
    points.erase(points.begin() + static_cast<std::ptrdiff_t>(densest));
  }
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      if (is_hidden(entry->path())) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot read {}: {}", folder.string(), error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

// Uses an fcntl record lock, because children do not inherit it and it is released however the holder ends.
CampaignFolder::Lock::Lock(const fs::path& folder) {
  make_folders(folder);
  descriptor_ = ::open((folder / ".quantfuzz-lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  struct flock whole{};
  whole.l_type = F_WRLCK;
  if (descriptor_ >= 0 && ::fcntl(descriptor_, F_SETLK, &whole) == 0) return;
  const int error = errno;
  const bool held = ::fcntl(descriptor_, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  ::close(descriptor_);
  throw InputError(
      held ? fmt::format("{} is in use by another campaign (process {})", folder.string(), whole.l_pid)
           : fmt::format("cannot lock {}: {}", folder.string(), std::strerror(error)));
}

CampaignFolder::Lock::~Lock() { ::close(descriptor_); }

CampaignFolder::CampaignFolder(fs::path path) : path_(std::move(path)), lock_(path_) {
  std::error_code ignored;
  fs::remove_all(path_ / kScratch, ignored);
  if (exists(path_)) {
    load_state();
  } else {
    save_state();
  }
  make_folders(findings());
  remove_temporaries(path_, fmt::format(".{}.", kStateFile));
  remove_temporaries(findings(), ".");
  for (const Operator& op : operators()) remove_temporaries(corpus(op), ".");
}

CampaignFolder::~CampaignFolder() {
  std::error_code ignored;
  fs::remove_all(path_ / kScratch, ignored);
}

bool CampaignFolder::exists(const fs::path& path) { return fs::exists(path / kStateFile); }

std::int64_t CampaignFolder::corpus_size(const Operator& op) const {
  std::error_code ignored;
  return std::distance(fs::directory_iterator(corpus(op), ignored), {});
}

void CampaignFolder::require_writable_corpus(const Operator& op) const {
  make_folders(corpus(op));
  const fs::path probe = corpus(op) / ".probe.tmp";
  with_context(fmt::format("the corpus folder {} cannot keep inputs", corpus(op).string()),
               [&] { write_new_file(probe, "?"); });
  fs::remove(probe);
}

void CampaignFolder::remove_truncated_inputs(const Operator& op) const {
  constexpr std::size_t kSha1Digits = 40;
  for (const fs::path& file : files_under(corpus(op))) {
    if (file.filename().string().size() != kSha1Digits || fs::file_size(file) > kMaxInputBytes) continue;
    if (is_cut_short(read_file(file))) fs::remove(file);
  }
}

fs::path CampaignFolder::new_scratch() const {
  std::error_code ignored;
  fs::remove_all(path_ / kScratch, ignored);
  make_folders(path_ / kScratch);
  return path_ / kScratch;
}

std::string CampaignFolder::corpus_from_scratch(const Operator& op) {
  return fmt::format("../corpus/{}", op.name);
}

void CampaignFolder::load_state() {
  const fs::path file = path_ / kStateFile;
  try {
    const auto json = nlohmann::json::parse(read_file(file));
    if (const auto format = json.at("format").get<std::int64_t>(); format > kCampaignFormat) {
      throw InputError("{} is a campaign of format {}; this release reads up to format {}", path_.string(),
                       format, kCampaignFormat);
    }
    state_.runs = json.at("runs");
    for (const auto& [op, points] : json.at("timelines").items()) {
      for (const auto& point : points)
        state_.timelines[op].push_back(
            {point.at("seconds"), op, point.at("cases"), point.at("features"), point.at("findings")});
    }
    for (const auto& [key, facts] : json.at("findings").items())
      state_.findings[key] = {facts.at("count"), facts.at("shrunk_from").get<Shape>()};
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} is damaged ({}). It holds only statistics: delete it to go on", file.string(),
                     error.what());
  }
}

void CampaignFolder::save_state() {
  using Json = nlohmann::json;
  Json json = {{"format", kCampaignFormat},
               {"runs", state_.runs},
               {"timelines", Json::object()},
               {"findings", Json::object()}};
  for (auto& [op, points] : state_.timelines) {
    thin(points);
    for (const TimelinePoint& point : points) {
      json["timelines"][op].push_back({{"seconds", point.seconds},
                                       {"cases", point.cases},
                                       {"features", point.reached},
                                       {"findings", point.findings}});
    }
  }
  for (const auto& [key, facts] : state_.findings)
    json["findings"][key] = {{"count", facts.count}, {"shrunk_from", facts.original_shape}};
  write_file_atomically(path_ / kStateFile, json.dump() + '\n');
}

}  // namespace quantfuzz::harness
