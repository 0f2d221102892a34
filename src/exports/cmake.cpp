// For include(): a variable for each parameter, and a function that gives them to a target as macros.
#include <fmt/core.h>

#include "exports/names.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"

namespace warpfit {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '$' || c == '@') result += '\\';
    result += c == '\n' ? "\\n" : c == '\r' ? "\\r" : std::string(1, c);
  }
  return result;
}

// The line of the function that defines one macro, with the value that the tuner gave it.
std::string definition(const std::string& name, const Value& value) {
  const std::string text = value.is_bool() ? std::to_string(value.as_int()) : value.text();
  // CMake would drop, cut or evaluate these on their way to the compiler.
  if (text.find_first_of("\n\r#;[]\\$") != std::string::npos) {
    return fmt::format("  message(FATAL_ERROR \"CMake cannot pass the value of {} to a compiler; export a header\")\n",
                       name);
  }
  return fmt::format("  target_compile_definitions(${{target}} PRIVATE \"{}={}\")\n", name, escaped(text));
}

}  // namespace

std::string write_cmake(const Export& what) {
  Scope problems({});
  Scope variables({});
  std::string text = banner("#");
  for (const ExportedProblem& problem : what.problems) {
    const Selection& selection = only_selection(problem, "cmake");
    const std::string problem_name = problems.add(problem.name());
    text += "\n" + provenance("#", problem, selection);

    Scope macros({});
    std::string definitions;
    for (const auto& [parameter, value] : in_declared_order(problem, selection.answer.config)) {
      const std::string name = macros.add(exported_name(problem, parameter));
      const std::string variable = variables.add(fmt::format("warpfit_{}_{}", problem_name, name));
      text += fmt::format("set({} \"{}\")\n", variable, escaped(value.text()));
      definitions += definition(name, value);
    }
    text += fmt::format("function(warpfit_apply_{} target)\n{}endfunction()\n", problem_name, definitions);
  }
  return text;
}

}  // namespace warpfit
