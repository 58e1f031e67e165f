#include "harness/campaign/fuzzer_process_group.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "harness/base/file_io.h"
#include "harness/base/input_error.h"
#include "harness/report/escape.h"
#include "oracle/basics.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLog = "libfuzzer.log";

// Turns off symbolizing, which is slow and not needed since triage reproduces a crash and `replay` prints its
// stack. Also turns off leak detection, since leaks are not reported as findings.
void make_sanitizers_quiet() {
  for (const char* variable : {"ASAN_OPTIONS", "UBSAN_OPTIONS"}) {
    const char* own = std::getenv(variable);
    ::setenv(variable, fmt::format("symbolize=0:detect_leaks=0:{}", own != nullptr ? own : "").c_str(), 1);
  }
}

// Workers run in another folder, where relative entries of LD_LIBRARY_PATH would not resolve.
void make_library_path_absolute() {
  const char* own = std::getenv("LD_LIBRARY_PATH");
  if (own == nullptr) return;
  std::istringstream list(own);
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, ':');)
    folders.push_back(folder.starts_with('$') ? folder : (fs::current_path() / folder).string());
  ::setenv("LD_LIBRARY_PATH", oracle::joined(folders, ":").c_str(), 1);
}

std::string tail_of(const fs::path& path, std::streamoff most) {
  std::ifstream file(path, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - most, 0));
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

FuzzerProcessGroup::FuzzerProcessGroup(const fs::path& program, const Arguments& arguments,
                                       ProgramSettings settings, fs::path folder, int shared)
    : folder_(std::move(folder)) {
  const int log = ::open((folder_ / kLog).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (log < 0) throw InputError("cannot write {}: {}", (folder_ / kLog).string(), std::strerror(errno));
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");

  // argv[0] is quoted because libFuzzer passes it to a shell to start its workers.
  std::vector<std::string> words = {shell_quoted(program.string())};
  const int own_folder = ::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::string here = fmt::format("/proc/self/fd/{}/", own_folder);
  // A log that reaches `ulimit -f` must not end its worker.
  words.insert(words.end(), {"-artifact_prefix=" + here, "-handle_xfsz=0"});
  std::ranges::copy(arguments(here), std::back_inserter(words));
  settings.campaign = fmt::format("{} {}", pipe[0], shared);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  const auto run_program = [&] {
    settings.put_in_environment();
    make_sanitizers_quiet();
    make_library_path_absolute();
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (const int inherited : {pipe[0], shared, own_folder}) ::fcntl(inherited, F_SETFD, 0);
    if (::chdir(folder_.c_str()) == 0) ::execv(program.c_str(), argv.data());
    std::perror(program.c_str());
    return 127;
  };
  leader_.emplace(run_program, log);
  for (const int descriptor : {log, pipe[0], own_folder}) ::close(descriptor);
  parent_pipe_ = pipe[1];
}

void FuzzerProcessGroup::stop() {
  leader_->kill();
  ::close(std::exchange(parent_pipe_, -1));
}

bool FuzzerProcessGroup::has_started_job(std::int64_t number) const {
  return fs::exists(folder_ / fmt::format("fuzz-{}.log", number));
}

std::int64_t FuzzerProcessGroup::features() {
  constexpr std::string_view kLabel = " ft: ";
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (!entry.path().filename().string().starts_with("fuzz-")) continue;
    const std::string tail = tail_of(entry.path(), 1024);
    if (const std::size_t at = tail.rfind(kLabel); at != std::string::npos)
      features_ = std::max<std::int64_t>(features_, std::strtoll(&tail[at + kLabel.size()], nullptr, 10));
  }
  return features_;
}

std::string FuzzerProcessGroup::log_tail() const {
  const std::string words = tail_of(folder_ / kLog, 600);
  return words.empty() ? "it logged nothing; is the disk full?" : words;
}

bool FuzzerProcessGroup::saved_as_crash(std::string_view input) const {
  return std::any_of(fs::directory_iterator(folder_), {}, [&](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with("crash-") && read_file(entry.path()) == input;
  });
}

}  // namespace quantfuzz::harness
