// The interface of a subcommand. CLI11 is slow to compile, so only main.cpp includes it and Flags wraps it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace quantfuzz::cli {

class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  // A `name` without dashes is a positional argument, and required. `value_name` is shown in the help.
  void add(const std::string& name, const std::string& value_name, std::string& value,
           const std::string& help);
  void add(const std::string& name, const std::string& value_name, std::vector<std::string>& values,
           const std::string& help);
  void add(const std::string& name, const std::string& value_name, std::int64_t& value, std::int64_t lowest,
           std::int64_t highest, const std::string& help);
  // `take` runs while the command line is parsed, and may throw InputError.
  void add_action(const std::string& name, const std::string& value_name,
                  const std::function<void(const std::string&)>& take, const std::string& help);
  // Refuses an empty value, which an unset shell variable gives and which would read as no flag at all.
  void add_nonempty(const std::string& name, const std::string& value_name, std::string& value,
                    const std::string& help);
  void add_switch(const std::string& name, bool& value, const std::string& help);
  void add_seconds(const std::string& name, std::optional<double>& value, const std::string& help);
  void add_optional_positional(const std::string& name, std::vector<std::string>& values,
                               const std::string& help);

 private:
  CLI::App& app_;
};

// The index of `word` among the choices. Throws InputError, which names the flag, if it is not one of them.
std::size_t parse_choice(std::string_view flag, const std::string& word,
                         const std::vector<std::string>& choices);

// The default of --jobs.
std::int64_t usable_cores();

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  // Returns the exit status. An exception is printed, and gives 2.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string name;  // "corpus merge" is a subcommand of `corpus`.
  std::string help;
  int place;  // The command's position in the help.
  std::function<std::unique_ptr<Command>()> make;
};

std::vector<CommandEntry>& commands();

// At file scope: const Registration<ListCommand> kList("list", 10, "Show ...");
template <class Concrete>
struct Registration {
  Registration(std::string name, int place, std::string help) {
    commands().push_back(
        {std::move(name), std::move(help), place, [] { return std::make_unique<Concrete>(); }});
  }
};

}  // namespace quantfuzz::cli
