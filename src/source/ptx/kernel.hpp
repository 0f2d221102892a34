// The parts of one kernel's PTX: its parameters, its launch bounds and its instructions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "source/ptx/items.hpp"

namespace warpfit::ptx_text {

// From a word such as "f32", "s8" or "bf16x2".
struct Type {
  enum class Kind : std::uint8_t { bits, signed_integer, unsigned_integer, floating, brain_float };

  Kind kind = Kind::bits;
  std::size_t bytes = 0;  // Of one number.
  std::size_t lanes = 1;  // Two for a packed pair.

  std::size_t width() const { return bytes * lanes; }
  bool is_float() const { return kind == Kind::floating || kind == Kind::brain_float; }
  static std::optional<Type> parse(std::string_view word);
};

// A parameter or a variable: ".param .align 8 .b8 k_param_2[16]".
struct Declaration {
  std::string_view name;
  Type type;
  std::size_t bytes = 0;
  bool is_array = false;
  bool is_pointer = false;  // Only newer compilers say so.
  std::string_view space;   // ".param", ".const" and so on.

  static Declaration parse(std::string_view text);
};

struct Operand {
  std::vector<std::string_view> parts;  // Names and numbers: several for "{%f1, %f2}", and for "%r1|%p1".
  bool is_address = false;              // "[part+offset]"
  std::int64_t offset = 0;
};

struct Instruction {
  std::string_view text;                    // To its semicolon.
  std::string_view guard;                   // "@%p1", or empty.
  std::string_view operation;               // "ld"
  std::vector<std::string_view> modifiers;  // "global", "v2", "f32"
  std::vector<Operand> operands;

  bool has(std::string_view modifier) const;
  // One for most instructions. For cvt, the result's and then the operand's.
  std::vector<Type> types() const;
};

// ".maxntid 256, 1, 1", between the parameters and the body.
struct Bound {
  std::string_view text;
  std::string_view directive;
  std::int64_t product = 1;
};

struct Kernel {
  explicit Kernel(const Item& item);

  // The largest block that its bounds allow; 0 where it has none.
  std::int64_t max_threads() const;
  // 0 for a name that is not a register.
  std::size_t register_bytes(std::string_view name) const;

  std::vector<Declaration> parameters;
  std::vector<Bound> bounds;
  std::string_view opening_brace;
  std::vector<Instruction> instructions;
  std::map<std::string_view, std::size_t> registers;  // Their sizes. A numbered range is under its prefix.
};

// A decimal or hexadecimal integer.
std::optional<std::int64_t> integer_in(std::string_view token);

}  // namespace warpfit::ptx_text
