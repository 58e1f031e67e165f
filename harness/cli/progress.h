#pragma once

#include <fmt/format.h>

#include <chrono>
#include <string>

namespace quantfuzz::cli {

// Writes to standard error. A log that is full or closed must not end the run.
void write_log(const std::string& text);

// A status line on standard error: redrawn in place on a terminal, printed every few seconds in a log.
class Progress {
 public:
  Progress();
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  [[nodiscard]] bool due() const;
  // Formats and draws the status line, if enough time has passed since the last one.
  template <class... Values>
  void show(fmt::format_string<Values...> format, Values&&... values) {
    if (due()) draw(fmt::format(format, std::forward<Values>(values)...));
  }
  void draw(const std::string& line);
  // Prints a line that the status line will not overwrite.
  void announce(const std::string& line);
  void clear();

 private:
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace quantfuzz::cli
