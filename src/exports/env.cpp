// Environment variables, for a job script to read with `. FILE`.
#include "core/text.hpp"
#include "exports/names.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"

namespace warpfit {

std::string write_env(const Export& what) {
  // These steer the shell that reads the file.
  Scope names({.reserved = "BASH_ENV CDPATH ENV EUID HOME IFS OPTIND PATH PPID PROMPT_COMMAND PS1 PS2 PS4 PWD RANDOM "
                           "SECONDS SHELL SHELLOPTS UID"});
  std::string text = banner("#");
  for (const ExportedProblem& problem : what.problems) {
    const Selection& selection = only_selection(problem, "env");
    text += provenance("#", problem, selection);
    for (const auto& [name, value] : flat_values(what, problem, selection, "_", names)) {
      text += "export " + name + "=" + shell_quote(value.text()) + "\n";
    }
  }
  return text;
}

}  // namespace warpfit
