// A user's names, as another language allows them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "exports/export.hpp"

namespace warpfit {

struct NameRules {
  std::string_view punctuation;  // Allowed beside letters, digits and the underscore.
  std::string_view reserved;     // Words with a space between, which get an underscore after them.
  std::string_view lead = "_";   // Goes before a name that starts with neither a letter nor this.
  bool ignores_case = false;
  std::size_t longest = std::string::npos;
  bool allows_anything = false;
};

// The names of one scope of the output.
class Scope {
 public:
  explicit Scope(const NameRules& rules) : rules_(rules) {}

  // What is not allowed becomes an underscore. Throws InputError if the name is too long, or now equals another.
  std::string add(const std::string& name);

 private:
  NameRules rules_;
  std::map<std::string, std::string> taken_;
};

// Gives each problem its part of the options `--rename [PROBLEM.]PARAMETER=NAME`. One that names the problem outweighs
// one that does not. Throws InputError.
void assign_renames(std::vector<ExportedProblem>& problems, const std::vector<std::string>& options);
// A parameter's name after --rename.
const std::string& exported_name(const ExportedProblem& problem, const std::string& parameter);

// The problem's parameters in its own order, then any that only `config` has. Those that fix an
// argument are left out.
Configuration in_declared_order(const ExportedProblem& problem, const Configuration& config);

// For a file with one scope: the selected values under their exported names. Where there are several problems, the
// problem's name and `separator` go before each name that --rename did not give.
Configuration flat_values(const Export& what, const ExportedProblem& problem, const Selection& selection,
                          std::string_view separator, Scope& scope);

}  // namespace warpfit
