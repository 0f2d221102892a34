// Flat name=value lines, as Boost.Program_options and most simulations' own readers take them.
#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "exports/cxx.hpp"
#include "exports/names.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"

namespace warpfit {
namespace {

// The format has no standard escapes, so only a value that would otherwise be cut or changed is quoted, as in C.
std::string ini_value(const Value& value) {
  const std::string text = value.text();
  const auto special = [](unsigned char c) { return std::iscntrl(c) != 0 || c == '#' || c == ';' || c == '"'; };
  const bool plain = trim(text) == text && !text.ends_with('\\') && std::ranges::none_of(text, special);
  return plain ? text : cxx::string_literal(text);
}

}  // namespace

std::string write_ini(const Export& what) {
  Scope names({.punctuation = ".-"});
  std::string text = banner("#");
  for (const ExportedProblem& problem : what.problems) {
    const Selection& selection = only_selection(problem, "ini");
    text += provenance("#", problem, selection);
    for (const auto& [name, value] : flat_values(what, problem, selection, ".", names)) {
      text += name + "=" + ini_value(value) + "\n";
    }
  }
  return text;
}

}  // namespace warpfit
