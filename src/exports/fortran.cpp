// Fortran 2003, in free form: a module of named constants for each problem.
#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "core/text.hpp"
#include "exports/names.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"

namespace warpfit {
namespace {

// Fortran reserves no words, but a constant must not hide the functions that the module calls.
constexpr NameRules rules{.reserved = "char selected_int_kind", .lead = "p_", .ignores_case = true, .longest = 63};

// In short pieces, since a line has 132 columns. Compilers disagree on backslashes, so those go by number too.
std::string string_constant(std::string_view text) {
  constexpr std::size_t piece_length = 40;
  std::vector<std::string> pieces;
  std::string open;
  const auto close = [&] {
    if (!open.empty() || pieces.empty()) pieces.push_back("'" + std::exchange(open, "") + "'");
  };
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isprint(byte) == 0 || c == '\\') {
      close();
      pieces.push_back(fmt::format("char({})", byte));
    } else {
      open += c == '\'' ? "''" : std::string(1, c);
      if (open.size() >= piece_length) close();
    }
  }
  close();
  return join(pieces, " // &\n    ");
}

std::string declaration(const std::string& name, const Value& value) {
  const auto line = [&](std::string_view type, const std::string& constant) {
    // A long name leaves no room for its value.
    return fmt::format("  {}, parameter :: {} ={}{}\n", type, name, name.size() > 32 ? " &\n    " : " ", constant);
  };
  if (value.is_string()) return line("character(len=*)", string_constant(value.as_string()));
  if (value.is_bool()) return line("logical", "." + value.text() + ".");
  if (value.is_int() && std::in_range<std::int32_t>(value.as_int())) return line("integer", value.text());
  if (value.is_int()) return line("integer(warpfit_int64)", value.text() + "_warpfit_int64");
  std::string real = value.text();
  const std::size_t exponent = real.find('e');
  return line("double precision", exponent == std::string::npos ? real + "d0" : real.replace(exponent, 1, "d"));
}

}  // namespace

std::string write_fortran(const Export& what) {
  Scope modules(rules);
  std::string text = banner("!");
  for (const ExportedProblem& problem : what.problems) {
    const Selection& selection = only_selection(problem, "fortran");
    const std::string module = modules.add("warpfit_tuned_" + problem.name());
    Scope names(rules);
    names.add(module);
    text += fmt::format("\n{}module {}\n  implicit none\n", provenance("!", problem, selection), module);
    text += fmt::format("  integer, parameter, private :: {} = selected_int_kind(18)\n", names.add("warpfit_int64"));
    for (const auto& [parameter, value] : in_declared_order(problem, selection.answer.config)) {
      text += declaration(names.add(exported_name(problem, parameter)), value);
    }
    text += fmt::format("end module {}\n", module);
  }
  return text;
}

}  // namespace warpfit
