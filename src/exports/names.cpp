#include "exports/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/delivery.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

std::string respelt(std::string spelt, const NameRules& rules) {
  const auto refused = [&](unsigned char c) {
    return std::isalnum(c) == 0 && rules.punctuation.find(static_cast<char>(c)) == std::string_view::npos;
  };
  std::ranges::replace_if(spelt, refused, '_');
  if (std::isalpha(static_cast<unsigned char>(spelt[0])) == 0 && !spelt.starts_with(rules.lead)) {
    spelt.insert(0, rules.lead);
  }
  return spelt;
}

}  // namespace

std::string Scope::add(const std::string& name) {
  std::string spelt = rules_.allows_anything ? name : respelt(name, rules_);
  const auto key = [&] { return rules_.ignores_case ? lower_case(spelt) : spelt; };
  if (mentions(rules_.reserved, key())) spelt += '_';

  const char* remedy = "--rename [PROBLEM.]PARAMETER=NAME gives a parameter another name";
  if (spelt.size() > rules_.longest) {
    throw InputError(fmt::format("'{}' is longer than this format's {} characters; {}", name, rules_.longest, remedy));
  }
  if (const auto [other, is_new] = taken_.emplace(key(), name); !is_new) {
    throw InputError(fmt::format("'{}' and '{}' are both '{}' in this format; {}", other->second, name, spelt, remedy));
  }
  return spelt;
}

void assign_renames(std::vector<ExportedProblem>& problems, const std::vector<std::string>& options) {
  std::map<std::string, std::string> given;
  for (const std::string& item : options.empty() ? options : split(join(options, ","), ',')) {
    const std::vector<std::string> sides = split(item, '=');
    if (sides.size() != 2 || trim(sides[1]).empty()) {
      throw InputError("--rename takes P=NAME or PROBLEM.P=NAME, not '" + item + "'");
    }
    given[std::string(trim(sides[0]))] = trim(sides[1]);
  }
  std::vector<std::string> known;
  for (ExportedProblem& problem : problems) {
    for (const std::string& parameter : problem.lookup->record().defaults.names()) {
      for (const std::string& spelling : {parameter, problem.name() + "." + parameter}) {
        if (std::ranges::count(known, spelling) == 0) known.push_back(spelling);
        if (given.contains(spelling)) problem.renames[parameter] = given.at(spelling);
      }
    }
  }
  for (const auto& [spelling, name] : given) {
    if (std::ranges::count(known, spelling) == 0)
      throw InputError("--rename: " + unknown_name("parameter", spelling, known));
  }
}

const std::string& exported_name(const ExportedProblem& problem, const std::string& parameter) {
  const auto renamed = problem.renames.find(parameter);
  return renamed == problem.renames.end() ? parameter : renamed->second;
}

Configuration in_declared_order(const ExportedProblem& problem, const Configuration& config) {
  const ProblemRecord& record = problem.lookup->record();
  return without_fixed_arguments(record, record.defaults.with(config));
}

Configuration flat_values(const Export& what, const ExportedProblem& problem, const Selection& selection,
                          std::string_view separator, Scope& scope) {
  Configuration values;
  for (const auto& [parameter, value] : in_declared_order(problem, selection.answer.config)) {
    const bool qualified = what.problems.size() > 1 && !problem.renames.contains(parameter);
    const std::string prefix = qualified ? problem.name() + std::string(separator) : "";
    values.set(scope.add(prefix + exported_name(problem, parameter)), value);
  }
  return values;
}

}  // namespace warpfit
