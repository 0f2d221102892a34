// The tokens of C++ that has been through the preprocessor.
#pragma once

#include <string_view>
#include <vector>

namespace warpfit::preprocessed {

struct Token {
  std::string_view text;  // A word, a literal, "::", or one character.
  bool in_system_header = false;

  bool is_word() const;
  bool operator==(std::string_view other) const { return text == other; }
};

// Line marks and pragmas are not tokens.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace warpfit::preprocessed
