// A command declares its options and runs. The parser stays behind this header, being slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace warpfit {

// Names are as the user types them: "--budget", "-o,--output", or "PROBLEM" for a positional argument.
// `value` names the option's value in help. Every target must outlive the parse.
class Options {
 public:
  virtual ~Options() = default;

  virtual void flag(const std::string& name, bool& target, const std::string& help) = 0;
  virtual void text(const std::string& name, const std::string& value, std::string& target,
                    const std::string& help) = 0;
  // A repeatable option, or any number of positional arguments.
  virtual void list(const std::string& name, const std::string& value, std::vector<std::string>& target,
                    const std::string& help) = 0;
  virtual void integer(const std::string& name, std::optional<std::int64_t>& target, std::int64_t minimum,
                       const std::string& help) = 0;
  // In any case; the target gets the listed spelling.
  virtual void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                      const std::string& help) = 0;
  // "90s", "5m", "250ms" or "1h", as seconds.
  virtual void duration(const std::string& name, std::optional<double>& target, const std::string& help) = 0;
  // Every word after `--`, apart from the command's own arguments. The target stays empty where there is no `--`.
  virtual void program(std::vector<std::string>& target, const std::string& help) = 0;
  // Makes an option or argument that is already declared mandatory.
  virtual void require(const std::string& name) = 0;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  // The exit status. InputError and JobError are reported by the caller.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string name;  // "tune", or "db merge" within a group.
  std::string summary;
  std::vector<std::string> examples;  // Whole command lines, without the first word.
  std::unique_ptr<Command> (*make)();
};

// In the order of --help.
std::vector<CommandEntry> all_commands();

}  // namespace warpfit
