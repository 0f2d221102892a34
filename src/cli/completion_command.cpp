#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/command.hpp"
#include "cli/command_reference.hpp"
#include "core/compilers.hpp"
#include "core/text.hpp"
#include "variants/catalog.hpp"

namespace warpfit {
namespace {

// Each case is "command:previous word:current word". Where no word fits, the shell offers files.
constexpr std::string_view script = R"(_warpfit() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command="" words=""
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  case $command in
    {groups}) ((COMP_CWORD > 2)) && command+=" ${{COMP_WORDS[2]}}" ;;
  esac
  case "$command:$previous:$current" in
{cases}  esac
  # shellcheck disable=SC2207  # No word has a space in it.
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _warpfit warpfit
)";

std::string case_line(const std::string& pattern, const std::vector<std::string>& words) {
  // The space makes even a lone word quoted, so that one such as `time` does not read as a command.
  return fmt::format("    {}) words={} ;;\n", pattern, shell_quote(join(words, " ") + " "));
}

// Some options take more words than can be listed, so these are the usual ones.
std::vector<std::string> values_of(const OptionReference& option) {
  const auto is = [&](const char* name) { return std::ranges::count(option.names, name) > 0; };
  std::vector<std::string> values = option.choices;
  if (!values.empty()) return values;
  if (is("--device")) values = {"all", "cpu", "cuda", "hip", "opencl"};
  if (is("--arch")) {
    values.insert(values.end(), {"sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120", "gfx906",
                                 "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"});
  }
  if (is("--compiler")) values = compiler_options();
  if (is("--objective")) values = {"time"};
  return values;
}

std::string cases_of(const CommandReference& command) {
  std::string text;
  std::vector<std::string> options = {"--help"};
  std::vector<std::string> arguments;
  std::vector<std::string> take_any_value;
  for (const OptionReference& option : command.options) {
    if (option.is_positional()) {
      arguments = option.names.front() == "PROBLEM" ? builtin_names() : option.choices;
      continue;
    }
    for (const std::string& name : option.names) {
      options.push_back(split(name, ' ').front());  // Of "-- PROGRAM", only the dashes are typed.
      const std::string after = shell_quote(command.name + ":" + name + ":") + "*";
      if (const std::vector<std::string> values = values_of(option); !values.empty()) {
        text += case_line(after, values);
      } else if (!option.value.empty()) {
        take_any_value.push_back(after);
      }
    }
  }
  if (!take_any_value.empty()) text += case_line(join(take_any_value, " | "), {});
  const std::string prefix = shell_quote(command.name + ":");
  text += case_line(prefix + "*:-*", options);
  return arguments.empty() ? text : text + case_line(prefix + "*", arguments);
}

class CompletionCommand : public Command {
 public:
  void declare(Options& options) override { options.choice("SHELL", shell_, {"bash", "zsh"}, "Default: bash"); }

  int run() override {
    std::string cases;
    std::map<std::string, std::vector<std::string>> members = {{"", {"--help", "--version"}}};
    for (const CommandReference& command : command_reference()) {
      cases += cases_of(command);
      const std::vector<std::string> words = split(command.name, ' ');
      if (words.size() == 1 || !members.contains(words.front())) members[""].push_back(words.front());
      if (words.size() > 1) members[words.front()].push_back(words.back());
    }
    std::vector<std::string> groups;
    for (const auto& [group, names] : members) {
      groups.push_back("'" + group + "'");
      cases += case_line(groups.back() + ":*", names);
    }
    if (shell_ == "zsh") fmt::print("autoload -U +X compinit bashcompinit && compinit && bashcompinit\n");
    fmt::print(script, fmt::arg("groups", join(groups, " | ")), fmt::arg("cases", cases));
    return 0;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> make_completion_command() { return std::make_unique<CompletionCommand>(); }

}  // namespace warpfit
