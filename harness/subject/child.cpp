#include "harness/subject/child.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

#include "harness/base/input_error.h"
#include "harness/base/interrupt.h"

namespace quantfuzz::harness {
namespace {

// Shared memory, because the code that the child runs may close descriptors or leave them to a daemon.
struct Mailbox {
  enum class Holds : std::uint8_t { nothing, answer, error } holds;
  std::size_t size;
  std::array<char, std::size_t{4} << 20> text;

  void post(Holds kind, std::string_view message) {
    if (message.size() > text.size()) return post(Holds::error, "gave an answer of more than 4 MiB");
    size = message.copy(text.data(), text.size());
    holds = kind;
  }
};

[[noreturn]] void be_child(Mailbox& mailbox, const std::function<std::string()>& work) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    mailbox.post(Mailbox::Holds::answer, work());
  } catch (const std::exception& error) {
    mailbox.post(Mailbox::Holds::error, error.what());
  } catch (...) {
    mailbox.post(Mailbox::Holds::error, "threw an exception");
  }
  std::fflush(stdout);
  ::_exit(0);
}

// The wait status, or nothing if the child had to be killed. Time is counted in slices, so that being
// suspended does not look like a hang.
std::optional<int> reap(pid_t child, std::chrono::duration<double> timeout) {
  constexpr std::chrono::milliseconds kSlice{2};
  int status = 0;
  for (; timeout.count() > 0 && !interrupted(); timeout -= kSlice) {
    if (::waitpid(child, &status, WNOHANG) != 0) return status;
    std::this_thread::sleep_for(kSlice);
  }
  ::kill(child, SIGKILL);
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return std::nullopt;
}

}  // namespace

std::string run_in_child(std::string_view when, std::chrono::duration<double> timeout,
                         const std::function<std::string()>& work) {
  void* memory = ::mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map memory");
  const auto unmap = [](Mailbox* mapped) { ::munmap(mapped, sizeof(Mailbox)); };
  const std::unique_ptr<Mailbox, decltype(unmap)> mailbox(static_cast<Mailbox*>(memory), unmap);

  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) be_child(*mailbox, work);

  const std::optional<int> status = reap(child, timeout);
  throw_if_interrupted();
  if (!status) throw InputError(fmt::format("hung {}: gave up after {:g} s", when, timeout.count()));
  if (WIFSIGNALED(*status))
    throw InputError(fmt::format("crashed {}: {}", when, ::strsignal(WTERMSIG(*status))));
  if (mailbox->holds == Mailbox::Holds::nothing)
    throw InputError(fmt::format("exited with status {} {}", WEXITSTATUS(*status), when));
  std::string text(mailbox->text.data(), std::min(mailbox->size, mailbox->text.size()));
  if (mailbox->holds == Mailbox::Holds::error) throw InputError(text);
  return text;
}

}  // namespace quantfuzz::harness
