#include "harness/subject/child.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>

#include "harness/base/input_error.h"
#include "harness/base/interrupt.h"
#include "harness/base/mapped_bytes.h"
#include "harness/base/subprocess.h"

namespace quantfuzz::harness {
namespace {

// The child answers through shared memory: the code that it runs could close a pipe or leak it to a daemon.
struct ChildResult {
  enum class Holds : std::uint8_t { nothing, answer, error } holds;
  std::size_t size;
  std::array<char, std::size_t{4} << 20> text;

  void post(Holds kind, std::string_view message) {
    if (message.size() > text.size()) return post(Holds::error, "gave an answer of more than 4 MiB");
    size = message.copy(text.data(), text.size());
    holds = kind;
  }
};

void answer_into(ChildResult& mailbox, const std::function<std::string()>& work) {
  try {
    mailbox.post(ChildResult::Holds::answer, work());
  } catch (const std::exception& error) {
    mailbox.post(ChildResult::Holds::error, error.what());
  } catch (...) {
    mailbox.post(ChildResult::Holds::error, "threw an exception");
  }
}

}  // namespace

std::string run_in_child(std::string_view when, std::chrono::duration<double> timeout,
                         const std::function<std::string()>& work) {
  const std::shared_ptr<char> memory = shared_memory(sizeof(ChildResult));
  auto* mailbox = reinterpret_cast<ChildResult*>(memory.get());
  const Subprocess child([&] {
    answer_into(*mailbox, work);
    return 0;
  });
  // Time is counted in slices, so that being suspended does not look like a hang.
  constexpr std::chrono::milliseconds kSlice{2};
  for (auto left = timeout; left.count() > 0 && !child.poll() && !interrupted(); left -= kSlice)
    std::this_thread::sleep_for(kSlice);

  throw_if_interrupted();
  const std::optional<ProcessExit> exit = child.poll();
  if (!exit) throw InputError("hung {}: gave up after {:g} s", when, timeout.count());
  if (exit->signal != 0) throw InputError("crashed {}: {}", when, ::strsignal(exit->signal));
  if (mailbox->holds == ChildResult::Holds::nothing)
    throw InputError("exited with status {} {}", exit->status, when);
  std::string text(mailbox->text.data(), std::min(mailbox->size, mailbox->text.size()));
  if (mailbox->holds == ChildResult::Holds::error) throw InputError(text);
  return text;
}

}  // namespace quantfuzz::harness
