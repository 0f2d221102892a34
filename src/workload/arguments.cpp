#include "workload/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "data/buffer_data.hpp"
#include "data/elements.hpp"

namespace warpfit {
namespace {

using Given = ArgumentSpec::Kind;
using Wanted = SourceType::Kind;
using Passed = ParameterInfo::Kind;

std::size_t rounded_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

std::string argument_label(const ArgumentSpec& argument) {
  switch (argument.kind) {
    case Given::buffer:
      return argument.value.text() == "0" ? argument.name : argument.name + " + " + argument.value.text();
    case Given::structure:
      return "[...]";
    case Given::null:
      return "null";
    case Given::untyped:
      return argument.value.text();
    default:
      return fmt::format("{}({})", argument.name, argument.value.text());
  }
}

std::string describe_passed(const ParameterInfo& info) {
  if (info.kind == Passed::pointer)
    return info.pointee ? fmt::format("a pointer to {}", to_string(*info.pointee)) : "a pointer";
  constexpr std::array<const char*, 5> kinds = {"a value", "", "an integer", "a float", "a struct"};
  const char* kind = kinds.at(static_cast<std::size_t>(info.kind));
  return info.size == 0 ? kind : fmt::format("{} of {} bytes", kind, info.size);
}

bool is_single_number(const SourceType& type) {
  return type.kind == Wanted::number || type.kind == Wanted::boolean || type.kind == Wanted::enumeration;
}

bool has_members(const SourceType& type) {
  return !is_single_number(type) && type.kind != Wanted::pointer && type.kind != Wanted::opaque;
}

ParameterInfo info_of_number(ElementType type) {
  return {size_of(type), is_floating(type) ? Passed::floating : Passed::integer};
}

std::string describe_wanted(const SourceType& type) {
  if (is_single_number(type)) return describe_passed(info_of_number(type.element));
  if (type.kind != Wanted::pointer) return fmt::format("{}, of {} bytes", type.name, type.size);
  const SourceType& target = type.inner();
  return fmt::format("a pointer to {}{}", type.address_space == SourceType::AddressSpace::local ? "__local " : "",
                     target.kind == Wanted::number ? std::string(to_string(target.element)) : target.name);
}

// Signedness is free to differ.
bool same_numbers(ElementType a, ElementType b) {
  return a == b || (!is_floating(a) && !is_floating(b) && size_of(a) == size_of(b));
}

// Raw bytes may stand for anything.
bool same_elements(ElementType a, ElementType b) { return same_numbers(a, b) || size_of(a) == 1 || size_of(b) == 1; }

bool fits_built(const ParameterInfo& given, const ParameterInfo& wanted) {
  if (wanted.size != 0 && given.size != wanted.size) return false;
  if (wanted.kind == Passed::unknown || wanted.kind == Passed::aggregate) return true;
  return given.kind == wanted.kind &&
         (!given.pointee || !wanted.pointee || same_elements(*given.pointee, *wanted.pointee));
}

bool may_point_to(const ElementLayout& held, const SourceType& pointee) {
  if (pointee.size == 0 || pointee.kind == Wanted::opaque || held.size == 1) return true;
  // Too large a type has no ElementLayout, so its leaves are used.
  const std::vector<TypeLeaf> leaves = leaves_of(pointee);
  if (leaves.empty()) return true;
  const ElementType first = leaves.front().type->element;
  const bool is_uniform = std::ranges::all_of(leaves, [first](const TypeLeaf& leaf) {
    return is_single_number(*leaf.type) && same_numbers(leaf.type->element, first);
  });
  if (is_uniform && size_of(first) == 1) return true;
  if (is_uniform && held.is_uniform()) return same_numbers(held.fields.front().type, first);
  // No number describes a struct of several types, so any may stand for it. It is then checked as that struct.
  if (held.is_number()) return true;
  return held.size == pointee.size &&
         std::ranges::equal(held.fields, leaves, [](const Field& field, const TypeLeaf& leaf) {
           return field.offset == leaf.offset &&
                  (!is_single_number(*leaf.type) || same_numbers(field.type, leaf.type->element));
         });
}

// A place for one value inside an argument.
struct Slot {
  const SourceType* type = nullptr;
  std::size_t offset = 0;
  std::string path;

  std::vector<Slot> members() const {
    std::vector<Slot> slots;
    for (const SourceField& field : type->fields) {
      slots.push_back({&field.type, offset + field.offset, path.empty() ? field.name : path + "." + field.name});
    }
    for (std::size_t i = 0; type->kind == Wanted::array && i < type->count; ++i) {
      slots.push_back({&type->inner(), offset + i * type->inner().size, fmt::format("{}[{}]", path, i)});
    }
    return slots;
  }

  void add_leaves(std::vector<Slot>& leaves) const {
    if (!has_members(*type)) return leaves.push_back(*this);
    for (const Slot& member : members()) member.add_leaves(leaves);
  }
};

bool is_by_name(const ArgumentSpec& value) {
  return value.kind == Given::structure && (value.members.empty() || !value.members.front().field.empty());
}

bool needs_source_type(const ArgumentSpec& value) {
  return value.kind == Given::untyped || is_by_name(value) || std::ranges::any_of(value.members, needs_source_type);
}

// One value of a list that is laid out by its own types.
struct ListedLeaf {
  const ArgumentSpec* value = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct ListedLayout {
  std::vector<ListedLeaf> leaves;
  std::size_t size = 0;
  std::size_t alignment = 1;
};

class ValuePacker {
 public:
  ValuePacker(const ArgumentScope& scope, const std::string& subject) : scope_(scope), subject_(subject) {}

  PackedValue pack(const ArgumentSpec& value, const SourceType* wanted) {
    PackedValue packed{.info = info_of(value)};
    if (value.kind == Given::local) {
      if (wanted != nullptr && wanted->address_space != SourceType::AddressSpace::local) refuse(value, {wanted});
      packed.kind = Argument::Kind::local;
      return packed;
    }
    if (wanted == nullptr) {
      store_as_listed(value, 0);
    } else {
      bytes_.resize(wanted->size);
      store(value, {wanted});
    }
    if (packed.info.kind == Passed::pointer && bytes_.size() == sizeof(DevicePointer))
      packed.kind = Argument::Kind::pointer;
    packed.info.size = bytes_.size();
    packed.bytes = std::move(bytes_);
    return packed;
  }

 private:
  ElementType number_named(const ArgumentSpec& value) const {
    const SourceType type = scope_.types.named(value.name, scope_.values, value.value.place());
    if (is_single_number(type)) return type.kind == Wanted::boolean ? ElementType::boolean : type.element;
    throw InputError(value.value.place(),
                     fmt::format("{} is not a number; give its fields as a table or a list", type.name));
  }

  ParameterInfo info_of(const ArgumentSpec& value) const {
    switch (value.kind) {
      case Given::buffer: {
        const ElementLayout& element = scope_.buffer_named(value.name).layout->element;
        return {sizeof(DevicePointer), Passed::pointer,
                element.is_uniform() ? std::optional(element.fields.front().type) : std::nullopt};
      }
      case Given::null:
        return {sizeof(DevicePointer), Passed::pointer};
      case Given::scalar:
        return info_of_number(number_named(value));
      case Given::local:
        return {static_cast<std::size_t>(std::max<std::int64_t>(1, evaluate_whole(value.value, scope_.values)))};
      case Given::structure:
        return {0, Passed::aggregate};
      default:
        return {};
    }
  }

  [[noreturn]] void refuse(const ArgumentSpec& value, const Slot& slot, std::string given = "") const {
    if (given.empty() && value.kind == Given::buffer) {
      given = "a pointer to " + scope_.buffer_named(value.name).layout->element.name;
    } else if (given.empty()) {
      given = value.kind == Given::untyped ? "a number"
              : value.kind == Given::local ? "local memory"
                                           : describe_passed(info_of(value));
    }
    throw InputError(value.value.place(),
                     fmt::format("{}{} is {}, but 'args' gives \"{}\", {}",
                                 slot.path.empty() ? "" : fmt::format("the field '{}' of ", slot.path), subject_,
                                 describe_wanted(*slot.type), argument_label(value), given));
  }

  // Returns how many bytes into its buffer the pointer is.
  std::size_t store_pointer(const ArgumentSpec& value, std::size_t at, bool in_struct) {
    if (value.kind == Given::null) return 0;
    if (in_struct && scope_.language == Language::opencl) {
      throw InputError(value.value.place(),
                       fmt::format("OpenCL cannot pass the buffer '{}' inside a struct", value.name));
    }
    const BufferView buffer = scope_.buffer_named(value.name);
    const std::int64_t elements = evaluate_whole(value.value, scope_.values);
    if (elements < 0 || std::cmp_greater(elements, buffer.layout->count)) {
      throw InputError(value.value.place(),
                       fmt::format("\"{}\" points to element {}, outside the {} of '{}'", argument_label(value),
                                   elements, buffer.layout->count, value.name));
    }
    const std::size_t offset = static_cast<std::size_t>(elements) * buffer.layout->element.size;
    store_element(&bytes_[at], 0, buffer.pointer + offset);
    return offset;
  }

  // As C would lay out a struct of the listed types.
  ListedLayout listed_layout(const ArgumentSpec& value) const {
    if (value.kind != Given::structure) {
      const std::size_t size = info_of(value).size;
      return {{{&value, 0, size}}, size, size};
    }
    ListedLayout whole;
    for (const ArgumentSpec& member : value.members) {
      const ListedLayout part = listed_layout(member);
      whole.size = rounded_up(whole.size, part.alignment);
      for (const ListedLeaf& leaf : part.leaves)
        whole.leaves.push_back({leaf.value, whole.size + leaf.offset, leaf.size});
      whole.size += part.size;
      whole.alignment = std::max(whole.alignment, part.alignment);
    }
    whole.size = rounded_up(whole.size, whole.alignment);
    return whole;
  }

  void store_as_listed(const ArgumentSpec& value, std::size_t at) {
    const ListedLayout layout = listed_layout(value);
    bytes_.resize(std::max(bytes_.size(), at + layout.size));
    for (const auto& [leaf, offset, size] : layout.leaves) {
      if (leaf->kind == Given::scalar) {
        encode(leaf->value.evaluate(scope_.values), number_named(*leaf), &bytes_[at + offset], leaf->value.place());
      } else {
        store_pointer(*leaf, at + offset, leaf != &value);
      }
    }
  }

  bool fits(const ArgumentSpec& value, const SourceType& wanted) const {
    if (wanted.kind == Wanted::pointer) {
      if (wanted.address_space == SourceType::AddressSpace::local) return false;
      if (value.kind == Given::buffer)
        return may_point_to(scope_.buffer_named(value.name).layout->element, wanted.inner());
      // u64(0) is how a null pointer used to be written.
      return value.kind == Given::null ||
             (value.kind == Given::scalar && same_numbers(number_named(value), ElementType::u64) &&
              !value.value.evaluate(scope_.values).truthy());
    }
    if (value.kind != Given::scalar) return value.kind == Given::untyped;
    // Half-precision numbers are often passed as their bits.
    const ElementType given = number_named(value);
    return same_numbers(given, wanted.element) || (size_of(wanted.element) == 2 && given == ElementType::u16);
  }

  void store_leaf(const ArgumentSpec& value, const Slot& slot) {
    const SourceType& wanted = *slot.type;
    if (wanted.kind == Wanted::opaque) {
      if (needs_source_type(value))
        refuse(value, slot, "but only values with types, such as \"f32(1)\", can be put there");
      if (const std::size_t size = listed_layout(value).size; size > wanted.size)
        refuse(value, slot, fmt::format("of {} bytes", size));
      return store_as_listed(value, slot.offset);
    }
    if (!fits(value, wanted)) refuse(value, slot);
    if (value.kind == Given::buffer) {
      const std::size_t offset = store_pointer(value, slot.offset, !slot.path.empty());
      if (scope_.on_pointer) scope_.on_pointer(value.name, offset, wanted.inner());
    } else if (value.kind == Given::scalar) {
      store_as_listed(value, slot.offset);
    } else if (value.kind == Given::untyped) {
      encode(number_for(value, wanted), wanted.kind == Wanted::boolean ? ElementType::boolean : wanted.element,
             &bytes_[slot.offset], value.value.place());
    }
  }

  // An enumeration also takes the name of one of its values.
  Value number_for(const ArgumentSpec& value, const SourceType& wanted) const {
    Value number = value.value.evaluate(scope_.values);
    if (!number.is_string() || wanted.enumerators.empty()) return number;
    std::vector<std::string> names;
    for (const SourceType::Enumerator& enumerator : wanted.enumerators) {
      if (enumerator.name == number.as_string()) return enumerator.value;
      names.push_back(enumerator.name);
    }
    throw InputError(value.value.place(), unknown_name("value of " + wanted.name, number.as_string(), names));
  }

  void store_by_name(const ArgumentSpec& value, const Slot& slot) {
    const std::vector<SourceField>& fields = slot.type->fields;
    const std::vector<Slot> slots = slot.members();
    for (const ArgumentSpec& member : value.members) {
      const auto field = std::ranges::find(fields, member.field, &SourceField::name);
      if (field != fields.end()) {
        store(member, slots[static_cast<std::size_t>(field - fields.begin())]);
        continue;
      }
      std::vector<std::string> names(fields.size());
      std::ranges::transform(fields, names.begin(), &SourceField::name);
      throw InputError(member.value.place(), fmt::format("{} is {}: {}", subject_, slot.type->name,
                                                         unknown_name("field", member.field, names)));
    }
  }

  // A list has one value for each member. As in C, inner lists may be left out, and an array may end early.
  void store_in_order(const ArgumentSpec& value, const Slot& slot) {
    std::vector<Slot> slots = slot.members();
    const std::size_t given = value.members.size();
    const bool is_short_array = given > 0 && slot.type->kind == Wanted::array && given < slots.size();
    const auto has_own_list = [](const ArgumentSpec& member, const Slot& place) {
      return (member.kind == Given::structure) == has_members(*place.type) || place.type->kind == Wanted::opaque;
    };
    if ((given == slots.size() || is_short_array) &&
        std::ranges::equal(value.members, std::span(slots).first(given), has_own_list)) {
      for (std::size_t i = 0; i < given; ++i) store(value.members[i], slots[i]);
      return;
    }
    std::vector<const ArgumentSpec*> values;
    add_listed_values(value, values);
    slots.clear();
    slot.add_leaves(slots);
    if (values.size() != slots.size()) {
      refuse(value, slot, fmt::format("with {} values for its {}", values.size(), slots.size()));
    }
    for (std::size_t i = 0; i < values.size(); ++i) store_leaf(*values[i], slots[i]);
  }

  static void add_listed_values(const ArgumentSpec& value, std::vector<const ArgumentSpec*>& values) {
    if (value.kind != Given::structure || is_by_name(value)) return values.push_back(&value);
    for (const ArgumentSpec& member : value.members) add_listed_values(member, values);
  }

  // Whether a list that spells out padding, or gives raw bytes, puts every value where the source has such a field.
  bool is_right_as_listed(const ArgumentSpec& value, const Slot& slot) const {
    if (needs_source_type(value)) return false;
    const ListedLayout layout = listed_layout(value);
    std::vector<Slot> slots;
    slot.add_leaves(slots);
    return layout.size == slot.type->size && std::ranges::all_of(layout.leaves, [&](const ListedLeaf& leaf) {
             const std::size_t at = slot.offset + leaf.offset;
             return leaf.size == 1 || std::ranges::all_of(slots, [&](const Slot& field) {
                      const bool overlaps = field.offset < at + leaf.size && at < field.offset + field.type->size;
                      return !overlaps || field.type->kind == Wanted::opaque ||
                             (field.offset == at && fits(*leaf.value, *field.type));
                    });
           });
  }

  void store(const ArgumentSpec& value, const Slot& slot) {
    if (!has_members(*slot.type)) return store_leaf(value, slot);
    if (is_by_name(value)) return store_by_name(value, slot);
    try {
      store_in_order(value, slot);
    } catch (const InputError&) {
      if (!is_right_as_listed(value, slot)) throw;
      store_as_listed(value, slot.offset);
    }
  }

  const ArgumentScope& scope_;
  const std::string& subject_;
  Bytes bytes_;
};

// The front end is not the compiler that built the kernel. Where they disagree, it has misread the source.
bool agrees_with_build(const KernelSignature& signature, const std::vector<ParameterInfo>& built) {
  return std::ranges::equal(signature.arguments, built, [](const KernelArgument& argument, const ParameterInfo& info) {
    return info.size == 0 || info.size == argument.type.size;
  });
}

}  // namespace

PackedValue pack_value(const ArgumentSpec& value, const SourceType* wanted, const ArgumentScope& scope,
                       const std::string& subject, const std::string& why_unknown) {
  if (wanted == nullptr && needs_source_type(value)) {
    throw InputError(value.value.place(), fmt::format("the type of {} cannot be read from the source ({}); give it as "
                                                      "a list of values with types, such as [\"i32(n)\", \"x\"]",
                                                      subject, why_unknown));
  }
  return ValuePacker(scope, subject).pack(value, wanted);
}

PackedArguments::PackedArguments(const LaunchSpec& launch, const std::string& kernel,
                                 const std::optional<std::vector<ParameterInfo>>& built, const ArgumentScope& scope) {
  const KernelSignature* signature = scope.types.signature(kernel);
  std::string why_unknown = scope.types.why_unknown(kernel);
  if (signature != nullptr && built && !agrees_with_build(*signature, *built)) {
    signature = nullptr;
    why_unknown = "libclang and the kernel's compiler disagree about the sizes of its arguments";
  }
  const std::size_t given = launch.args.size();
  if (const std::size_t taken = built                  ? built->size()
                                : signature != nullptr ? signature->arguments.size()
                                                       : given;
      taken != given) {
    throw InputError(launch.place,
                     fmt::format("the kernel {} takes {} arguments, but 'args' has {}", kernel, taken, given));
  }
  for (std::size_t i = 0; i < given; ++i) {
    const std::string subject = fmt::format("argument {} of {}", i + 1, kernel);
    const SourceType* wanted = signature != nullptr ? &signature->arguments[i].type : nullptr;
    const PackedValue& value = values_.emplace_back(pack_value(launch.args[i], wanted, scope, subject, why_unknown));
    if (wanted == nullptr && built && value.kind != Argument::Kind::local && !fits_built(value.info, (*built)[i])) {
      throw InputError(launch.place,
                       fmt::format("{} is {}, but 'args' gives \"{}\", {}", subject, describe_passed((*built)[i]),
                                   argument_label(launch.args[i]), describe_passed(value.info)));
    }
  }
  for (const PackedValue& value : values_) views_.push_back({value.kind, value.bytes.data(), value.info.size});
}

std::string argument_key(const ArgumentSpec& argument, const NamedValues& scope) {
  std::string key = "(";
  for (const ArgumentSpec& member : argument.members) key += argument_key(member, scope);
  const Value value = argument.value.evaluate(scope);
  if (const auto type = parse_element_type(type_spelling(argument.name, scope));
      type && argument.kind == Given::scalar) {
    std::array<std::byte, sizeof(std::uint64_t)> unused{};
    encode(value, *type, unused.data(), argument.value.place());
  }
  return key + value.text() + ")";
}

}  // namespace warpfit
