#include "source/ptx/value_types.hpp"

#include <algorithm>

namespace warpfit::ptx_text {
namespace {

// How many operands after the first an instruction may copy into it unchanged.
std::size_t copied_operands(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (operands.size() < 2 || operands[0].parts.empty()) return 0;
  if (instruction.operation == "shfl") return 1;
  if (instruction.operation == "selp") return std::min<std::size_t>(2, operands.size() - 1);
  const bool packs_or_unpacks = operands[0].parts.size() != 1 || operands[1].parts.size() != 1;
  return instruction.operation == "mov" && !packs_or_unpacks ? 1 : 0;
}

bool only_moves_bits(const Instruction& instruction) {
  const std::string_view operation = instruction.operation;
  return operation == "ld" || operation == "ldu" || operation == "st" || operation == "mov" || operation == "selp" ||
         instruction.has("cas") || instruction.has("exch");
}

}  // namespace

std::optional<ElementType> element_named_by(const Type& type) {
  using enum ElementType;
  if (type.kind == Type::Kind::bits) return std::nullopt;
  if (type.kind == Type::Kind::brain_float) return bf16;
  for (const ElementType element : {f16, f32, f64, u8, i16, i32, i64}) {
    if (is_floating(element) == type.is_float() && size_of(element) == type.bytes) return element;
  }
  return std::nullopt;
}

ValueTypes::ValueTypes(const Kernel& kernel) {
  for (const Instruction& instruction : kernel.instructions) join_copies(instruction);
  for (const Instruction& instruction : kernel.instructions) note_uses(instruction);
}

std::string_view ValueTypes::leader_of(std::string_view name) const {
  for (auto link = copied_from_.find(name); link != copied_from_.end(); link = copied_from_.find(name))
    name = link->second;
  return name;
}

void ValueTypes::join_copies(const Instruction& instruction) {
  for (std::size_t i = 1; i <= copied_operands(instruction); ++i) {
    for (const std::string_view source : instruction.operands[i].parts) {
      const std::string_view from = leader_of(source);
      const std::string_view to = leader_of(instruction.operands[0].parts[0]);
      if (is_name(source) && from != to) copied_from_[to] = from;
    }
  }
}

void ValueTypes::note(const Operand& operand, const Type& type) {
  const std::optional<ElementType> element = element_named_by(type);
  if (!element || operand.is_address) return;
  for (const std::string_view name : operand.parts) {
    if (!is_name(name)) continue;
    Group& group = groups_[leader_of(name)];
    if (is_floating(*element)) {
      group.floats.insert(*element);
    } else {
      group.is_integer = true;
    }
  }
}

void ValueTypes::note_uses(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (operands.empty()) return;
  if (copied_operands(instruction) == 0 && !operands[0].is_address) {
    for (const std::string_view result : operands[0].parts) groups_[leader_of(result)].is_computed = true;
  }
  const std::vector<Type> types = instruction.types();
  if (types.size() == 2 && instruction.operation == "cvt") {
    for (std::size_t i = 0; i < operands.size(); ++i) note(operands[i], types[i == 0 ? 0 : 1]);
  } else if (types.size() == 1 && (types[0].is_float() || !only_moves_bits(instruction))) {
    for (const Operand& operand : operands) note(operand, types[0]);
  }
}

std::optional<ElementType> ValueTypes::element_of(std::string_view value, const Type& moved) const {
  if (moved.is_float()) return element_named_by(moved);
  const auto found = groups_.find(leader_of(value));
  if (found == groups_.end()) return std::nullopt;
  const Group& group = found->second;
  if (group.floats.empty() && group.is_integer) return element_named_by({Type::Kind::signed_integer, moved.bytes});
  if (group.floats.size() != 1 || group.is_integer) return std::nullopt;
  const ElementType element = *group.floats.begin();
  const bool is_pair_of_halves = size_of(element) == 2 && moved.bytes == 4;
  return size_of(element) == moved.bytes || is_pair_of_halves ? std::optional(element) : std::nullopt;
}

bool ValueTypes::is_constant(std::string_view value) const {
  const auto found = groups_.find(leader_of(value));
  return found == groups_.end() || !found->second.is_computed;
}

}  // namespace warpfit::ptx_text
