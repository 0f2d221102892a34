// The problem's default as rows of an exported header, since it may depend on the device and the size.
#pragma once

#include <vector>

#include "exports/cxx.hpp"

namespace warpfit {

// The first row whose words are the asked ones, and whose condition holds, is the default.
struct DefaultRow {
  Size words;  // It applies whatever the words that it leaves out are.
  Configuration config;
  cxx::Condition condition;
};

// These follow default_for(), and the last always applies. `numbers` gives the C++ name of each numeric size.
// A header cannot search a space, so where the declared default is not valid it knows only the nearest few others.
std::vector<DefaultRow> default_rows(const ExportedProblem& problem, const DeviceIdentity& target,
                                     const NamedValues& numbers);

// All that the default depends on: the constraints, and the expressions of the `defaults` list.
std::vector<Expression> expressions_of_default(const Definition& problem);
// Its string literals.
std::vector<std::string> quoted_words(const Expression& expression);

}  // namespace warpfit
