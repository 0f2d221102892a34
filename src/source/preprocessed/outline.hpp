// Preprocessed C++, cut into the declarations that stand directly in its namespaces. This is no parser: a declaration
// whose form is not one of the common ones is given no name.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "source/preprocessed/tokens.hpp"

namespace warpfit::preprocessed {

struct Declaration {
  enum class Kind : std::uint8_t { unknown, assertion, type, function, operator_function, other };

  std::span<const Token> tokens;
  Kind kind = Kind::unknown;
  std::string_view name;       // "size" in `int vector<T>::size() {...}`.
  std::string_view qualifier;  // "vector" there. It may be a namespace.
  // Those round it that code outside must name to get in, and so not the inline and unnamed ones.
  std::vector<std::string_view> namespaces;
  // Each of these is with its brackets, or is empty.
  std::span<const Token> template_parameters;
  std::span<const Token> template_arguments;  // After the name of a specialization.
  std::span<const Token> parameters;          // Of a function.

  bool is_template() const { return !template_parameters.empty(); }
  bool is_full_specialization() const { return template_parameters.size() == 2; }
};

struct Outline {
  std::vector<Declaration> declarations;
  std::set<std::string_view> namespaces;
};

Outline outline_of(std::span<const Token> tokens);

}  // namespace warpfit::preprocessed
