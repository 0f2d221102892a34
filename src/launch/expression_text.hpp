// Joining expressions as text, with no more parentheses and factors than a person would write.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace warpfit::settling {

// As an operand of *, // or %.
std::string as_operand(const std::string& text);
// As an operand of + or of a comparison.
std::string as_term(const std::string& text);
// Factors that are plain numbers are multiplied out.
std::string product_text(const std::vector<std::string>& factors);
std::string ceil_div_text(const std::string& dividend, const std::string& divisor);
// `text` times `factor`, where "ceil_div(n, 4)" times 4 is "n".
std::string undivided_text(const std::string& text, std::int64_t factor);
// Every whole word that `values` names becomes its value.
std::string with_values_for_names(std::string text, const NamedValues& values);
// What is `texts[i]` at `sizes[i]`: "512 if n == 500 else 704".
std::string choice_by_size(const std::vector<Size>& sizes, const std::vector<std::string>& texts);

}  // namespace warpfit::settling
