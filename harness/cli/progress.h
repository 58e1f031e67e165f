#pragma once

#include <chrono>
#include <string>

namespace quantfuzz::cli {

// A status line on standard error. On a terminal it is redrawn in place; in a log it is a new line now and
// then.
class Progress {
 public:
  Progress();
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Cheap: ask before formatting a line.
  [[nodiscard]] bool due() const;
  void show(const std::string& line);
  // A line that stays.
  void announce(const std::string& line);
  void clear();

 private:
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace quantfuzz::cli
