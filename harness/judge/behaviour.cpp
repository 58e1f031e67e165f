#include "harness/judge/behaviour.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "harness/judge/compare.h"

namespace quantfuzz::harness {
namespace {

using Ending = Reply::Ending;

Failure access_failure(const Access& access, std::int64_t size) {
  const std::string_view tensor = slot_name(access.slot);
  const bool input = is_input_slot(access.slot);
  if (access.byte >= 0 && access.byte < size) {
    if (input)
      return {FailureKind::input_modified, "",
              fmt::format("wrote to byte {} of the input {}", access.byte, tensor)};
    return {FailureKind::crash, "", fmt::format("faulted at byte {} of {}", access.byte, tensor)};
  }
  return {input ? FailureKind::out_of_bounds_read : FailureKind::out_of_bounds_write, "",
          fmt::format("{} byte {} of {}, which has {} bytes", input ? "read" : "wrote", access.byte, tensor,
                      size)};
}

bool is_deliberate_trap(const Reply& reply) {
  return reply.ending == Ending::signalled &&
         (reply.code == SIGILL || reply.code == SIGTRAP || reply.code == SIGABRT);
}

// A kind goes into keys and file names, so any other character than these becomes an underscore.
FailureKind own_kind(std::string word) {
  std::ranges::replace_if(
      word, [](char c) { return kKindCharacters.find(c) == std::string_view::npos; }, '_');
  return kind_named(std::string(kKernelKind) + word);
}

// A call that neither succeeded nor refused.
std::optional<Failure> breakdown(const Reply& reply) {
  switch (reply.ending) {
    case Ending::hung:
      return Failure{FailureKind::hang, "",
                     "did not return in time; if it is only slow, or slow to warm up, raise --timeout"};
    case Ending::sanitizer:
      return Failure{.kind = FailureKind::crash, .detail = reply.details.message, .from_sanitizer = true};
    case Ending::exited:
      return Failure{FailureKind::crash, "", fmt::format("ended the process with status {}", reply.code)};
    case Ending::signalled:
      return Failure{FailureKind::crash, "",
                     fmt::format("died of signal {} ({})", reply.code, ::strsignal(reply.code))};
    case Ending::out_of_memory:
    case Ending::returned: break;
  }
  const qf2_details& details = reply.details;
  if (reply.code >= 0 && details.fault_kind[0] == '\0') return std::nullopt;
  std::string message = details.message[0] != '\0' ? details.message : fmt::format("returned {}", reply.code);
  if (details.fault_file[0] != '\0')
    message += fmt::format(" ({}:{})", details.fault_file, details.fault_line);
  if (details.fault_kind[0] != '\0') return Failure{own_kind(details.fault_kind), "", message};
  if (reply.code == kStatusClobbered) return Failure{FailureKind::registers, "", message};
  if (reply.code == kStatusStrayWrite) return Failure{FailureKind::out_of_bounds_write, "", message};
  return Failure{reply.code == kStatusInputModified ? FailureKind::input_modified : FailureKind::error, "",
                 message};
}

}  // namespace

std::vector<Failure> check_behaviour(const Refusal& expected, Validation validation,
                                     const Observation& observation) {
  const Reply& reply = observation.reply;
  if (const auto access = reply.fault ? reply.fault : observation.stray_write) {
    Failure failure = access_failure(*access, observation.bytes[access->slot]);
    failure.from_sanitizer = reply.fault && reply.ending == Ending::sanitizer;
    if (failure.from_sanitizer) failure.detail += fmt::format(" ({})", kSanitizerReport);
    failure.fault_at = reply.fault_at;
    if (reply.declined()) failure.detail += ", and then declined the call";
    return {std::move(failure)};
  }
  std::vector<Failure> failures;
  // A kernel that traps by raising a signal returns no reason, so there is none to compare.
  if (!reply.declined() && (!expected || !is_deliberate_trap(reply))) {
    if (auto failure = breakdown(reply)) {
      failure->fault_at = reply.fault_at;
      return {std::move(*failure)};
    }
    const std::int64_t said = reply.details.trap_position;
    const auto position = said == Reply::kNoPosition ? std::nullopt : std::optional(said);
    if (auto failure = compare_refusal(expected, static_cast<Reason>(reply.code), position,
                                       validation == Validation::reasons)) {
      if (reply.code != QF_OK && reply.details.message[0] != '\0')
        failure->detail += fmt::format(" ({})", reply.details.message);
      failures.push_back(std::move(*failure));
    }
  }
  if (const auto& write = observation.early_write; write && expected && !reply.declined()) {
    failures.push_back({FailureKind::write_before_trap, "",
                        fmt::format("wrote byte {} of {}, then refused the call ({})", write->byte,
                                    slot_name(write->slot), name(expected.reason))});
  }
  if (reply.float_control_after != reply.float_control_before) {
    failures.push_back({FailureKind::float_state, "",
                        fmt::format("left the floating-point control state changed, from {:#x} to {:#x}",
                                    reply.float_control_before, reply.float_control_after)});
  }
  return failures;
}

}  // namespace quantfuzz::harness
