// The tokens of PTX, and the two pieces of grammar that modules and function bodies share: numbers and declarations.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "backends/cpu/ptx/numbers.hpp"

namespace warpfit::ptx {

// PTX that is malformed, is past a limit, or uses something that the emulator lacks.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A kernel that needs more than a GPU has.
class TooLarge : public Error {
 public:
  using Error::Error;
};

struct Literal {
  Bits bits = 0;
  Type type = u64;  // Or f32 or f64.

  // Its bits as an operand or an initial value of type `wanted`.
  Bits as(Type wanted) const;
};

// ".align 8 .b8 name[16]", after its state space.
struct Declaration {
  std::string_view name;
  Type type;
  std::size_t alignment = 1;
  std::size_t bytes = 0;  // 0 for "name[]".
};

// A token is a name, a number, a string, one punctuation mark, or a dot with the word after it. So "ld.global.f32" is
// three tokens. At the end of the text the token is empty.
class Lexer {
 public:
  explicit Lexer(std::string_view text, std::size_t start = 0);

  std::string_view peek() const { return token_; }
  std::size_t position() const { return start_; }
  bool at_name() const;
  bool at_directive() const { return token_.size() > 1 && token_[0] == '.'; }

  // Each of these throws Error if the text has something else.
  std::string_view next();
  void expect(std::string_view token);
  std::string_view name();
  Literal literal();
  std::size_t count(std::size_t most);
  Declaration declaration();

  bool accept(std::string_view token);
  void skip_line();
  void skip_past(std::string_view token);
  [[noreturn]] void fail(const std::string& what) const;

 private:
  void scan(std::size_t from);

  std::string_view text_;
  std::string_view token_;
  std::size_t start_ = 0;
};

constexpr std::size_t align_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace warpfit::ptx
