#include "harness/cli/progress.h"

#include <unistd.h>

#include <csignal>

#include "harness/report/escape.h"

namespace quantfuzz::cli {

void write_log(const std::string& text) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  std::fputs(text.c_str(), stderr);
  std::signal(SIGPIPE, handler);
}

Progress::Progress() : terminal_(::isatty(STDERR_FILENO) != 0) {}

bool Progress::due() const {
  return std::chrono::steady_clock::now() - last_ >= std::chrono::milliseconds(terminal_ ? 100 : 5000);
}

void Progress::draw(const std::string& line) {
  clear();
  write_log(fmt::format("{}{}", harness::visible(line), terminal_ ? "" : "\n"));
  drawn_ = terminal_;
  last_ = std::chrono::steady_clock::now();
}

void Progress::announce(const std::string& line) {
  clear();
  write_log(fmt::format("{}\n", harness::visible(line)));
}

void Progress::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace quantfuzz::cli
