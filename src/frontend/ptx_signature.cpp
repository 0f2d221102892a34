#include "frontend/ptx_signature.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "source/ptx/memory_uses.hpp"
#include "source/ptx/value_types.hpp"

namespace warpfit {
namespace {

using ptx_text::Item;
using ptx_text::LoadedValue;
using ptx_text::NamedMemory;

constexpr std::size_t address_bytes = 8;
// No parameter is larger, nor is constant memory. A larger variable is not taken for a struct.
constexpr std::size_t largest_ptx_struct = std::size_t{64} << 10;

SourceType opaque_type(std::size_t bytes) {
  return {.name = bytes == 0 ? "void" : fmt::format("b{}", 8 * bytes), .size = bytes};
}

SourceType integer_type(std::size_t bytes) {
  const auto element = ptx_text::element_named_by({ptx_text::Type::Kind::signed_integer, bytes});
  return element ? number_type(*element) : opaque_type(bytes);
}

// Covers the bytes between the loaded values with the widest aligned integers.
void fill_gaps(std::map<std::size_t, LoadedValue>& values, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += values.at(offset).bytes) {
    const auto next = values.lower_bound(offset);
    const std::size_t room = (next == values.end() ? size : next->first) - offset;
    if (room == 0) continue;
    std::size_t bytes = address_bytes;
    while (bytes > room || offset % bytes != 0) bytes /= 2;
    values[offset] = {.bytes = bytes, .pointee = {.may_be_written = true}};
  }
}

class PtxSignatureReader {
 public:
  // Without `holds_address`, what the PTX leaves open stays opaque.
  PtxSignatureReader(std::string_view ptx, const std::string& name, HoldsAddress holds_address)
      : holds_address_(std::move(holds_address)),
        items_(ptx_text::items_of(ptx)),
        entry_(ptx_text::item_named(items_, Item::Kind::kernel, name)),
        kernel_(entry_) {
    find_variables();
    memories_ = ptx_text::memory_uses(kernel_, variables_);
  }

  KernelSignature signature() const {
    KernelSignature signature;
    for (std::size_t index = 0; index < kernel_.parameters.size(); ++index)
      signature.arguments.push_back({fmt::format("arg{}", index + 1), argument_type(index)});
    for (const ptx_text::Declaration& variable : variables_) {
      signature.variables.push_back({.name = std::string(variable.name),
                                     .type = variable_type(variable),
                                     .is_constant_memory = variable.space == ".const"});
    }
    return signature;
  }

 private:
  // Those that a program can set. The compiler's own strings and tables have names that C++ cannot or may not write.
  void find_variables() {
    const std::vector<bool> reached = ptx_text::reached_from(items_, {entry_.name});
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      if (!reached[index]) continue;
      if (item.kind == Item::Kind::function) callees_ += item.text;
      if (item.kind != Item::Kind::variable || item.is_extern) continue;
      const bool is_compilers = item.name.find('$') != std::string_view::npos || item.name.starts_with("__cuda");
      const auto variable = ptx_text::Declaration::parse(item.text);
      if (!is_compilers && variable.space != ".shared" && variable.name == item.name) variables_.push_back(variable);
    }
  }

  // Integers are compared exactly, as opaque bytes are. A float whose bits are handled as an integer looks like one, so
  // a problem file is not held to them.
  SourceType pointer_to(const ptx_text::MemoryUse& use) const {
    const bool is_known = use.element && (holds_address_ || is_floating(*use.element));
    SourceType pointee = is_known ? number_type(*use.element) : opaque_type(0);
    pointee.is_const = !use.may_be_written;
    return {.kind = SourceType::Kind::pointer,
            .name = pointee.name + " *",
            .size = address_bytes,
            .alignment = address_bytes,
            .inner_types = {pointee}};
  }

  SourceType value_type(const LoadedValue& value, bool holds_address) const {
    if (value.is_pointer || holds_address) return pointer_to(value.pointee);
    if (value.type) return number_type(*value.type);
    return holds_address_ ? integer_type(value.bytes) : opaque_type(value.bytes);
  }

  bool is_address(const LoadedValue& value, std::optional<std::size_t> argument, std::size_t offset) const {
    const bool may_be_address = value.bytes == address_bytes && !value.type;
    return may_be_address && argument && holds_address_ && holds_address_(*argument, offset);
  }

  SourceType struct_type(const ptx_text::Declaration& declared, std::optional<std::size_t> argument) const {
    const NamedMemory& memory = memories_.at(declared.name);
    std::map<std::size_t, LoadedValue> values = memory.values;
    if (memory.has_other_readers || mentions(callees_, declared.name)) fill_gaps(values, declared.bytes);
    SourceType type{.kind = SourceType::Kind::record, .name = "a struct", .size = declared.bytes};
    for (const auto& [offset, value] : values)
      type.fields.push_back(
          {fmt::format("at{}", offset), offset, value_type(value, is_address(value, argument, offset))});
    return type;
  }

  SourceType argument_type(std::size_t index) const {
    const ptx_text::Declaration& parameter = kernel_.parameters[index];
    if (parameter.bytes > largest_ptx_struct) return opaque_type(parameter.bytes);
    if (parameter.is_array) return struct_type(parameter, index);
    const std::map<std::size_t, LoadedValue>& loaded = memories_.at(parameter.name).values;
    const bool is_loaded_whole = loaded.contains(0) && loaded.at(0).bytes == parameter.bytes;
    LoadedValue value = is_loaded_whole ? loaded.at(0) : LoadedValue{.bytes = parameter.bytes};
    value.is_pointer = value.is_pointer || parameter.is_pointer;
    // Older compilers declare a pointer as .u64, and newer ones declare every scalar as bits.
    const auto declared = ptx_text::element_named_by(parameter.type);
    if (declared && (is_floating(*declared) || parameter.bytes < address_bytes)) value.type = declared;
    return value_type(value, is_address(value, index, 0));
  }

  SourceType variable_type(const ptx_text::Declaration& variable) const {
    const NamedMemory& memory = memories_.at(variable.name);
    const bool holds_pointers =
        std::ranges::any_of(memory.values, [](const auto& entry) { return entry.second.is_pointer; });
    if (holds_pointers && variable.bytes <= largest_ptx_struct) return struct_type(variable, std::nullopt);
    ElementType element = memory.use.element.value_or(ElementType::u8);
    if (mentions(callees_, variable.name) || variable.bytes % size_of(element) != 0) element = ElementType::u8;
    const std::size_t count = variable.bytes / size_of(element);
    return {.kind = SourceType::Kind::array,
            .name = fmt::format("{}[{}]", to_string(element), count),
            .size = variable.bytes,
            .alignment = size_of(element),
            .count = count,
            .inner_types = {number_type(element)}};
  }

  HoldsAddress holds_address_;
  std::vector<Item> items_;
  Item entry_;
  ptx_text::Kernel kernel_;
  std::vector<ptx_text::Declaration> variables_;
  std::string callees_;  // The text of the functions that were not inlined.
  std::map<std::string_view, NamedMemory> memories_;
};

// A variable with no pointers is filled from a buffer, whose type is the problem's to choose.
void add_variables_with_pointers(const Program& program, const KernelSignature& signature, Declarations& declarations) {
  const std::vector<Item> items = ptx_text::items_of(program.source.text);
  for (const std::string& name : program.symbols) {
    const std::string_view symbol = ptx_text::item_named(items, Item::Kind::variable, name).name;
    const auto variable = std::ranges::find(signature.variables, symbol, &DeviceVariable::name);
    if (variable != signature.variables.end() && variable->type.kind == SourceType::Kind::record)
      declarations.variables.emplace(name, *variable);
  }
}

}  // namespace

KernelSignature ptx_signature(std::string_view ptx, const std::string& kernel, const HoldsAddress& holds_address) {
  return PtxSignatureReader(ptx, kernel, holds_address).signature();
}

Declarations ptx_declarations(const Program& program, const DeclarationRequest& request) {
  Declarations declarations;
  for (const std::string& type : request.types) declarations.errors[type] = "PTX has no named types";
  for (const std::string& kernel : program.kernels) {
    try {
      const KernelSignature signature = ptx_signature(program.source.text, kernel, nullptr);
      declarations.kernels[kernel] = signature;
      add_variables_with_pointers(program, signature, declarations);
    } catch (const InputError& error) {
      declarations.errors[kernel] = error.what();
    }
  }
  return declarations;
}

}  // namespace warpfit
