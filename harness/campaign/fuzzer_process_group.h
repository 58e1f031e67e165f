// One run of a fuzz program, with every process that libFuzzer starts for it.
#pragma once

#include <filesystem>
#include <optional>

#include "harness/base/subprocess.h"
#include "harness/campaign/program_settings.h"

namespace quantfuzz::harness {

// The fuzzer's processes form their own process group, and hold the read end of a pipe from this process.
// However this process ends, they see the pipe close and kill themselves.
class FuzzerProcessGroup {
 public:
  // Gives the program's arguments. libFuzzer hands them to a shell, so they must need no quoting. `here` is
  // such a path to the folder, with a closing slash, and it holds even if a kernel calls chdir().
  using Arguments = std::function<std::vector<std::string>(const std::string& here)>;

  // Runs `program` in `folder`, where it leaves its logs. `shared` is the descriptor of the workers'
  // SharedState, or -1.
  FuzzerProcessGroup(const std::filesystem::path& program, const Arguments& arguments,
                     ProgramSettings settings, std::filesystem::path folder, int shared);
  ~FuzzerProcessGroup() { stop(); }
  FuzzerProcessGroup(const FuzzerProcessGroup&) = delete;
  FuzzerProcessGroup& operator=(const FuzzerProcessGroup&) = delete;

  // The exit of the first process, once it has ended.
  [[nodiscard]] std::optional<ProcessExit> ended() const { return leader_->poll(); }
  // Kills every process of the group, and waits until they are gone.
  void stop();

  // These three read the logs of libFuzzer's parallel mode.
  [[nodiscard]] bool has_started_job(std::int64_t number) const;
  [[nodiscard]] std::int64_t features();
  [[nodiscard]] std::string log_tail() const;
  // Whether libFuzzer saved this input as one that crashed.
  [[nodiscard]] bool saved_as_crash(std::string_view input) const;

 private:
  std::filesystem::path folder_;
  std::optional<Subprocess> leader_;
  int parent_pipe_ = -1;

  std::int64_t features_ = 0;
};

}  // namespace quantfuzz::harness
