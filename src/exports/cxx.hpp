// Names, values and constraints, spelt as C++17.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/expression.hpp"
#include "exports/names.hpp"

namespace warpfit::cxx {

// Also keeps clear of the names that an exported header or source declares itself.
NameRules name_rules();

std::string in_tuned_namespace(const std::string& problem, const std::string& declarations);
std::string string_literal(std::string_view text);
std::string literal(const Value& value);

// C++ tests that must all hold. Their numbers are kept apart, and the tests read them from an array, so that conditions
// which differ only in numbers have the same text.
struct Condition {
  static constexpr const char* array = "warpfit_constants";

  std::vector<std::string> tests;
  std::vector<std::string> constants;

  // Adds a constant expression that is true where `constraint` is. `variables` gives the C++ name of each number that
  // is known only then, and `values` the other names' values. Returns false where C++ has no such expression.
  bool add(const Expression& constraint, const NamedValues& values, const NamedValues& variables);
  // Adds a number, and returns the text that reads it.
  std::string constant(double number);
};

}  // namespace warpfit::cxx
