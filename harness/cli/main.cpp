#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <map>

#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/subprocess.h"
#include "harness/case/spelling.h"
#include "harness/cli/command.h"
#include "harness/cli/report_flags.h"
#include "harness/report/formats.h"

namespace quantfuzz::cli {
namespace {

constexpr int kUsageError = 2;

bool is_positional(const std::string& name) { return !name.starts_with('-'); }

// Reports a run that could not start: `--json` still gets one object, and stale report files are replaced.
int fail(const std::vector<std::string_view>& arguments, const std::string& message) {
  harness::Report report{.command = std::string(arguments.front()), .errors = {message}};
  try {
    discard_old_reports(arguments);
  } catch (const harness::InputError& error) {
    report.errors.emplace_back(error.what());
  }
  write_report_files(report);
  print_errors(report);
  if (harness::contains(arguments, "--json")) fmt::print("{}", harness::report_json(report));
  return kUsageError;
}

CLI::App* add_subcommand(CLI::App& app, const CommandEntry& entry) {
  const auto space = entry.name.find(' ');
  if (space == std::string::npos) return app.add_subcommand(entry.name, entry.help);
  const std::string family = entry.name.substr(0, space);
  const auto existing = app.get_subcommands([&](const CLI::App* each) { return each->get_name() == family; });
  CLI::App* parent = existing.empty()
                         ? app.add_subcommand(family, "Work on the " + family)->require_subcommand(1)
                         : existing.front();
  return parent->add_subcommand(entry.name.substr(space + 1), entry.help);
}

int run(int argc, char** argv) {
  CLI::App app("Exact fuzzing and differential testing for quantization kernels.", "quantfuzz");
  app.set_version_flag("--version", "quantfuzz " QUANTFUZZ_VERSION);
  app.require_subcommand(0, 1);
  std::ranges::sort(commands(), [](const auto& a, const auto& b) { return a.place < b.place; });
  std::map<CLI::App*, std::unique_ptr<Command>> declared;
  for (const CommandEntry& entry : commands()) {
    CLI::App* subcommand = add_subcommand(app, entry);
    Flags flags(*subcommand);
    (declared[subcommand] = entry.make())->declare(flags);
  }
  app.footer("Exit status: 0 all passed; 1 a finding; 2 bad usage, an unreadable file, or nothing checked.");

  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  try {
    app.parse(argc, argv);
    for (const auto& [subcommand, command] : declared) {
      if (!subcommand->parsed()) continue;
      discard_old_reports(arguments);
      return command->run();
    }
    fmt::print(stderr, "{}", app.help());
    return kUsageError;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(arguments, fmt::format("{} (see --help)", error.what()));
  } catch (const harness::Interrupted&) {
    fail(arguments, "interrupted");
    return 130;
  } catch (const std::bad_alloc&) {
    return fail(arguments, "ran out of memory" + harness::limits_remark());
  } catch (const std::system_error& error) {
    return fail(arguments, error.what() + harness::limits_remark());
  } catch (const std::exception& error) {
    return fail(arguments, error.what());
  }
}

}  // namespace

std::size_t parse_choice(std::string_view flag, const std::string& word,
                         const std::vector<std::string>& choices) {
  if (const auto found = std::ranges::find(choices, word); found != choices.end())
    return found - choices.begin();
  throw harness::InputError("{} is {}, and must be {}{} or {}", flag, harness::in_quotes(word),
                            choices.size() > 3 ? "one of " : "",
                            fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back());
}

std::int64_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

void Flags::add(const std::string& name, const std::string& value_name, std::string& value,
                const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name(value_name)
      ->required(is_positional(name))
      ->capture_default_str();
}

void Flags::add(const std::string& name, const std::string& value_name, std::vector<std::string>& values,
                const std::string& help) {
  // A flag takes one value each time it is given, so it does not swallow the positional arguments after it.
  app_.add_option(name, values, help)
      ->type_name(value_name)
      ->required(is_positional(name))
      ->allow_extra_args(is_positional(name));
}

void Flags::add(const std::string& name, const std::string& value_name, std::int64_t& value,
                std::int64_t lowest, std::int64_t highest, const std::string& help) {
  const auto parse = [=, &value](const std::string& text) {
    try {
      value = harness::parse_integer(text, lowest, highest);
    } catch (const harness::InputError& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  app_.add_option_function<std::string>(name, parse, help)
      ->type_name(value_name)
      ->default_str(std::to_string(value));
}

void Flags::add_action(const std::string& name, const std::string& value_name,
                       const std::function<void(const std::string&)>& take, const std::string& help) {
  app_.add_option_function<std::string>(name, take, help)->type_name(value_name);
}

void Flags::add_nonempty(const std::string& name, const std::string& value_name, std::string& value,
                         const std::string& help) {
  const auto take = [name, &value](const std::string& text) {
    if (text.empty()) throw harness::InputError("{} is empty. Is a shell variable unset?", name);
    value = text;
  };
  add_action(name, value_name, take, help);
}

void Flags::add_switch(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Flags::add_seconds(const std::string& name, std::optional<double>& value, const std::string& help) {
  const auto parse = [=, &value](double seconds) {
    if (!(seconds > 0 && seconds <= 1e9))
      throw CLI::ValidationError(name, "must be a positive number of seconds");
    value = seconds;
  };
  app_.add_option_function<double>(name, parse, help)->type_name("SECONDS");
}

void Flags::add_optional_positional(const std::string& name, std::vector<std::string>& values,
                                    const std::string& help) {
  app_.add_option(name, values, help)->type_name("");
}

}  // namespace quantfuzz::cli

int main(int argc, char** argv) {
  quantfuzz::harness::catch_interrupts();
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails with a message.
  // With standard error closed, the next file to be opened would get the log.
  if (::fcntl(STDERR_FILENO, F_GETFD) < 0) ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
  const quantfuzz::harness::OrphanReaper reaper;
  const int status = quantfuzz::cli::run(argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("quantfuzz: cannot write to standard output\n", stderr);
  return quantfuzz::cli::kUsageError;
}
