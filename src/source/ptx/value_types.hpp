// Which registers of a kernel hold floats and which integers, by the arithmetic that is done with them. Their
// declarations do not tell: newer compilers declare every register as bits.
#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>

#include "core/element_type.hpp"
#include "source/ptx/kernel.hpp"

namespace warpfit::ptx_text {

class ValueTypes {
 public:
  explicit ValueTypes(const Kernel& kernel);

  // The element that an instruction of type `moved` loads into, or stores from, this register. Absent where its uses
  // disagree, or where it is only copied.
  std::optional<ElementType> element_of(std::string_view value, const Type& moved) const;
  // A literal, or a register that only literals are moved into. The bits of 0 fit every type.
  bool is_constant(std::string_view value) const;

 private:
  // Registers that are copied into each other.
  struct Group {
    std::set<ElementType> floats;
    bool is_integer = false;
    bool is_computed = false;
  };

  std::string_view leader_of(std::string_view name) const;
  void join_copies(const Instruction& instruction);
  void note_uses(const Instruction& instruction);
  void note(const Operand& operand, const Type& type);

  std::unordered_map<std::string_view, std::string_view> copied_from_;
  std::unordered_map<std::string_view, Group> groups_;  // By their leaders.
};

// Absent for plain bits.
std::optional<ElementType> element_named_by(const Type& type);

}  // namespace warpfit::ptx_text
