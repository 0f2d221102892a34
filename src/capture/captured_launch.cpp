#include "capture/captured_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <tuple>

#include "capture/protocol.hpp"
#include "core/text.hpp"
#include "data/elements.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;
using TypeKind = SourceType::Kind;
using ValueKind = ArgumentSpec::Kind;

std::uint64_t address_in(std::string_view bytes) {
  std::uint64_t address = 0;
  std::memcpy(&address, bytes.data(), std::min(bytes.size(), sizeof(address)));
  return address;
}

// An expression that gives exactly these bits, but for a NaN's payload.
std::string number_text(ElementType type, std::string_view bytes) {
  return with_element_type(type, [bytes]<class T>(T) -> std::string {
    const T value = load_element<T>(reinterpret_cast<const std::byte*>(bytes.data()), 0);
    if constexpr (std::is_integral_v<T>) {
      const auto wide = static_cast<std::int64_t>(value);
      // The lowest integer has no literal, since its magnitude overflows.
      return wide == INT64_MIN ? fmt::format("({} - 1)", wide + 1) : fmt::format("{}", wide);
    } else {
      const auto wide = static_cast<double>(value);
      if (!std::isfinite(wide))
        return std::isnan(wide) ? "(1e308 * 10 * 0)" : wide < 0 ? "(-1e308 * 10)" : "(1e308 * 10)";
      return Value(sizeof(T) == 8 ? wide : std::strtod(fmt::format("{}", static_cast<float>(wide)).c_str(), nullptr))
          .text();
    }
  });
}

bool is_scalar(const SourceType& type) {
  return type.kind == TypeKind::number || type.kind == TypeKind::boolean || type.kind == TypeKind::enumeration;
}

// A pointer to an array, or an array, is a buffer of its elements.
const SourceType& element_of(const SourceType& type) {
  return type.kind == TypeKind::array ? element_of(type.inner()) : type;
}

std::string buffer_type_text(const SourceType& type) {
  if (is_scalar(type)) return std::string(to_string(type.element));
  return type.kind == TypeKind::opaque || type.size == 0 ? "u8" : type.name;
}

std::size_t buffer_element_bytes(const SourceType& type) { return buffer_type_text(type) == "u8" ? 1 : type.size; }

struct PointerField {
  std::string path;  // ".cells[2]", or empty for a plain pointer.
  std::size_t offset;
  const SourceType* element;
};

std::vector<PointerField> pointers_in(const SourceType& type) {
  std::vector<PointerField> pointers;
  for (const TypeLeaf& leaf : leaves_of(type)) {
    for (std::size_t i = 0; leaf.type->kind == TypeKind::pointer && i < leaf.count; ++i) {
      pointers.push_back({(leaf.path.empty() ? "" : "." + leaf.path) + (leaf.count > 1 ? fmt::format("[{}]", i) : ""),
                          leaf.offset + i * leaf.type->size, &element_of(leaf.type->inner())});
    }
  }
  return pointers;
}

// One way in which the kernel reaches saved memory: a pointer, or a variable's own name.
struct MemoryUse {
  std::string path;  // "grid.cells"
  std::uint64_t offset = 0;
  const SourceType* element = nullptr;
};

struct SavedMemory {
  MemoryRange range;
  std::vector<MemoryUse> uses;  // By rising offset.
  std::string buffer;
  std::size_t element_bytes = 1;
};

// Some bytes of an argument or of a variable.
struct ValuePlace {
  std::string path;  // "grid.nx"
  std::string_view bytes;
  std::optional<std::size_t> argument;
  std::size_t offset = 0;  // Within that argument.

  bool is_whole_argument() const { return argument && path.find_first_of(".[") == std::string::npos; }
  ValuePlace inner(const std::string& suffix, std::size_t at) const {
    return {path + suffix, bytes.substr(at), argument, offset + at};
  }
  // None in a variable.
  std::optional<ArgumentValue> among_arguments(std::size_t size) const {
    if (!argument) return std::nullopt;
    return ArgumentValue{path, *argument, offset, std::string(bytes.substr(0, size))};
  }
};

void add_layout(Hasher& hasher, const CapturedValue& value) {
  hasher.add(std::to_string(static_cast<int>(value.kind))).add(value.name).add(value.key).add(value.field);
  for (const CapturedValue& member : value.members) add_layout(hasher, member);
}

class LaunchInterpreter {
 public:
  LaunchInterpreter(const LaunchFacts& facts, const KernelSignature& signature, fs::path folder)
      : facts_(facts), signature_(signature), folder_(std::move(folder)) {}

  CapturedLaunch run() {
    add_shape();
    check_arguments_fit();
    find_uses();
    for (SavedMemory& memory : memories_) {
      if (!memory.uses.empty()) add_buffer(memory);
    }
    require_a_result();
    for (std::size_t i = 0; i < facts_.arguments.size(); ++i) launch_.arguments.push_back(argument_value(i));
    for (const auto& [variable, bytes] : variables_with_pointers_) {
      launch_.variables.emplace_back(variable->name,
                                     value_at({.path = variable->name, .bytes = bytes}, variable->type));
    }
    return std::move(launch_);
  }

 private:
  std::string name_of(std::size_t argument) const {
    const std::string& name = signature_.arguments[argument].name;
    // The arguments of a pack all have its name.
    const bool is_own = !name.empty() && std::ranges::count(signature_.arguments, name, &KernelArgument::name) == 1;
    return is_own ? name : fmt::format("{}{}", name.empty() ? "arg" : name + "_", argument + 1);
  }

  bool is_local(std::size_t argument) const {
    const SourceType& type = signature_.arguments[argument].type;
    return type.kind == TypeKind::pointer && type.address_space == SourceType::AddressSpace::local;
  }

  // OpenCL takes a null value both for local memory and for a null buffer.
  std::string bytes_of(std::size_t argument) const {
    const RecordedArgument& recorded = facts_.arguments[argument];
    const bool has_none = recorded.kind == RecordedArgument::Kind::local;
    return has_none ? std::string(sizeof(std::uint64_t), '\0') : recorded.bytes;
  }

  void add_shape() {
    for (std::size_t axis = 0; axis < facts_.threads.size(); ++axis) {
      const std::int64_t block = facts_.block[axis] != 0 ? facts_.block[axis] : facts_.required_block[axis];
      if (facts_.threads[axis] == 0) throw JobError("this launch has no threads; choose another with --skip");
      if (block != 0 && facts_.threads[axis] % block != 0) {
        throw JobError("its work-groups are not all of one size, which a problem file cannot ask for");
      }
      launch_.values[axis_key("threads", axis)] = std::to_string(facts_.threads[axis]);
      launch_.values[axis_key("block", axis)] = std::to_string(block);
    }
    launch_.values[shared_key] = std::to_string(facts_.shared_bytes);
  }

  static void check_size(const std::string& name, std::size_t bytes, const SourceType& type) {
    if (bytes == type.size) return;
    throw JobError(fmt::format("{} has {} bytes in the program and {} in the source", name, bytes, type.size));
  }

  void check_arguments_fit() const {
    if (facts_.arguments.size() != signature_.arguments.size()) {
      throw JobError(fmt::format("it has {} arguments in the program and {} in the source", facts_.arguments.size(),
                                 signature_.arguments.size()));
    }
    for (std::size_t i = 0; i < facts_.arguments.size(); ++i) {
      const SourceType& type = signature_.arguments[i].type;
      if (type.name == "sampler_t")
        throw JobError(fmt::format("{} is a sampler, which a problem file cannot hold", name_of(i)));
      if (!is_local(i)) check_size(name_of(i), bytes_of(i).size(), type);
    }
  }

  // A range that holds the address is preferred to one that ends there.
  SavedMemory* memory_at(std::uint64_t address) {
    SavedMemory* ending_there = nullptr;
    for (SavedMemory& memory : memories_) {
      if (address - memory.range.address < memory.range.bytes) return &memory;
      if (address - memory.range.address == memory.range.bytes) ending_there = &memory;
    }
    return ending_there;
  }

  void add_uses(const std::string& name, const SourceType& type, const std::string& bytes) {
    for (const PointerField& field : pointers_in(type)) {
      const std::uint64_t address = address_in(bytes.substr(field.offset));
      SavedMemory* memory = memory_at(address);
      if (memory != nullptr)
        memory->uses.push_back({name + field.path, address - memory->range.address, field.element});
    }
  }

  // A variable that holds pointers is written out like an argument. Any other is a buffer.
  void add_memory(const MemoryRange& range) {
    const auto same_place = [&range](const MemoryRange& other) { return other.address == range.address; };
    if (!range.variable.empty() && std::ranges::count_if(facts_.saved, same_place) > 1) {
      throw JobError(
          fmt::format("a pointer leads into the variable {}, which the kernel also uses by name", range.variable));
    }
    SavedMemory memory{range};
    const auto variable = std::ranges::find(signature_.variables, range.variable, &DeviceVariable::name);
    if (variable != signature_.variables.end()) {
      check_size(variable->name, range.bytes, variable->type);
      if (!pointers_in(variable->type).empty() && !fs::exists(file_of(memory, after_suffix))) {
        variables_with_pointers_.emplace_back(&*variable, read_file(file_of(memory, before_suffix)));
        return;
      }
      memory.uses.push_back({variable->name, 0, &element_of(variable->type)});
    }
    memories_.push_back(std::move(memory));
  }

  void find_uses() {
    for (const MemoryRange& range : facts_.saved) add_memory(range);
    for (std::size_t i = 0; i < facts_.arguments.size(); ++i) {
      if (!is_local(i)) add_uses(name_of(i), signature_.arguments[i].type, bytes_of(i));
    }
    for (const auto& [variable, bytes] : variables_with_pointers_) add_uses(variable->name, variable->type, bytes);
    for (SavedMemory& memory : memories_) {
      std::ranges::sort(memory.uses, {}, [](const MemoryUse& use) { return std::tie(use.offset, use.path); });
    }
  }

  fs::path file_of(const SavedMemory& memory, const char* suffix) const {
    return folder_ / (std::to_string(memory.range.address) + suffix);
  }

  bool is_device_address(std::uint64_t word) const {
    if (facts_.allocations.empty() || word < facts_.allocations.begin()->first) return false;
    const auto [address, bytes] = *std::prev(facts_.allocations.upper_bound(word));
    return word - address < bytes;
  }

  // Another run would put the allocations elsewhere, and the stored addresses would point at nothing.
  void refuse_stored_pointers(const SavedMemory& memory) const {
    bool may_hide_addresses = false;
    for (const MemoryUse& use : memory.uses) {
      may_hide_addresses |= use.element->size == 0;
      for (const TypeLeaf& leaf : leaves_of(*use.element)) {
        if (leaf.type->kind == TypeKind::pointer) {
          throw JobError(fmt::format(
              "{} holds pointers (its elements are {}), and pointers stored inside a buffer cannot be replayed",
              use.path, use.element->name));
        }
        const bool is_word = leaf.type->size == 1 || leaf.type->size == sizeof(std::uint64_t);
        may_hide_addresses |= leaf.type->kind == TypeKind::opaque || (is_word && !is_floating(leaf.type->element));
      }
    }
    if (!may_hide_addresses || facts_.allocations.empty()) return;
    // Memory that the kernel overwrites may hold old addresses by chance, so only those that outlast it count.
    const fs::path after = file_of(memory, after_suffix);
    read_in_pieces(fs::exists(after) ? after : file_of(memory, before_suffix), [&](std::string_view piece) {
      for (std::size_t at = 0; at + sizeof(std::uint64_t) <= piece.size(); at += sizeof(std::uint64_t)) {
        if (!is_device_address(address_in(piece.substr(at)))) continue;
        throw JobError(fmt::format("{} holds device addresses, and pointers stored inside a buffer cannot be replayed",
                                   memory.uses.front().path));
      }
    });
  }

  // Arrays of one type that stand whole elements apart make a buffer of that type. Any others make one of bytes.
  void choose_type(SavedMemory& memory, CapturedBuffer& buffer) {
    const SourceType& first = *memory.uses.front().element;
    const auto fits_first = [&first](const MemoryUse& use) {
      return buffer_type_text(*use.element) == buffer_type_text(first) && use.offset % buffer_element_bytes(first) == 0;
    };
    if (std::ranges::all_of(memory.uses, fits_first) && memory.range.bytes % buffer_element_bytes(first) == 0) {
      buffer.type = buffer_type_text(first);
      memory.element_bytes = buffer_element_bytes(first);
      return;
    }
    buffer.type = "u8";
    if (buffer.role == Role::input) return;
    for (std::size_t i = 0; i < memory.uses.size(); ++i) {
      const MemoryUse& use = memory.uses[i];
      if (use.offset == memory.range.bytes || (i > 0 && use.offset == memory.uses[i - 1].offset)) continue;
      launch_.values["part " + use.path] = std::to_string(use.offset);
      buffer.parts.push_back({"part " + use.path, buffer_type_text(*use.element)});
    }
  }

  void add_buffer(SavedMemory& memory) {
    refuse_stored_pointers(memory);
    const bool is_shared = memory.uses.front().offset != memory.uses.back().offset;
    memory.buffer = claim_name(is_shared ? "pool" : join(split(memory.uses.front().path, '.'), "_"), buffer_names_);
    CapturedBuffer buffer{
        .name = memory.buffer, .symbol = memory.range.variable, .before = file_of(memory, before_suffix)};
    if (fs::exists(file_of(memory, after_suffix))) buffer.after = file_of(memory, after_suffix);
    // A kernel may write only part of a buffer, so a result starts from the saved content, not from poison. One that
    // this launch left as it was may still be a result that was written again, which other data would show.
    const auto is_writable = [](const MemoryUse& use) { return !use.element->is_const; };
    const bool may_be_result = memory.range.variable.empty() && std::ranges::any_of(memory.uses, is_writable);
    if (!buffer.after.empty() || may_be_result) buffer.role = Role::inout;
    choose_type(memory, buffer);
    launch_.values["count " + buffer.name] = std::to_string(memory.range.bytes / memory.element_bytes);
    launch_.buffers.push_back(std::move(buffer));
  }

  // Against such a launch, a variant that did nothing would pass.
  void require_a_result() const {
    const auto was_changed = [](const CapturedBuffer& buffer) { return !buffer.after.empty(); };
    if (std::ranges::any_of(launch_.buffers, was_changed)) return;
    throw JobError(
        "this launch changed no memory, so no variant could be verified. If it only repeats an earlier one, "
        "choose that one with --skip");
  }

  CapturedValue pointer_at(const ValuePlace& place) {
    const std::uint64_t address = address_in(place.bytes);
    if (address == 0) return {ValueKind::null};
    const SavedMemory* memory = memory_at(address);
    if (memory == nullptr) {
      const std::string fault = place.path + " points to memory that was not allocated through the runtime";
      if (place.is_whole_argument()) throw JobError(fault + ", so its extent is unknown");
      // Structs often carry the host's pointers along with the device's.
      launch_.notices.push_back(fault + ", and is written as null");
      return {ValueKind::null};
    }
    const std::uint64_t offset = address - memory->range.address;
    if (offset == 0) return {ValueKind::buffer, memory->buffer};
    const std::string key = "offset " + place.path;
    launch_.values[key] = std::to_string(offset / memory->element_bytes);
    return {ValueKind::buffer, memory->buffer, key};
  }

  CapturedValue scalar_at(const ValuePlace& place, ElementType element) {
    // Expressions have no unsigned 64-bit integers, so the largest go as the signed ones with the same bits.
    const std::uint64_t word = address_in(place.bytes);
    if (element == ElementType::u64 && word > INT64_MAX) element = ElementType::i64;
    if (size_of(element) == sizeof(std::uint64_t) && !is_floating(element) && is_device_address(word)) {
      throw JobError(place.path + " is an integer that holds a device address, which cannot be replayed");
    }
    launch_.values[place.path] = number_text(element, place.bytes);
    return {ValueKind::scalar, std::string(to_string(element)), place.path};
  }

  CapturedValue number_at(const ValuePlace& place, const SourceType& type) {
    if (type.kind == TypeKind::number && !is_floating(type.element)) launch_.integers.push_back(place.path);
    if (const std::optional<ArgumentValue> number = place.among_arguments(type.size)) {
      launch_.numbers.push_back(*number);
      if (!is_floating(type.element)) launch_.integer_arguments.push_back(*number);
    }
    return scalar_at(place, type.element);
  }

  CapturedValue bytes_at(const ValuePlace& place, std::size_t count) {
    CapturedValue list{ValueKind::structure};
    for (std::size_t i = 0; i < count; ++i) {
      if (i % sizeof(std::uint64_t) == 0 && is_device_address(address_in(place.bytes.substr(i, count - i)))) {
        throw JobError(place.path + " is a union that holds a pointer, which cannot be replayed");
      }
      const ValuePlace byte = place.inner(fmt::format("[{}]", i), i);
      if (const std::optional<ArgumentValue> number = byte.among_arguments(1))
        launch_.integer_arguments.push_back(*number);
      list.members.push_back(scalar_at(byte, ElementType::u8));
    }
    return list;
  }

  CapturedValue value_at(const ValuePlace& place, const SourceType& type) {
    if (type.name.ends_with("TextureObject_t") || type.name.ends_with("SurfaceObject_t")) {
      throw JobError(place.path + " is a texture or a surface, which a problem file cannot hold");
    }
    if (type.kind == TypeKind::pointer) return pointer_at(place);
    if (is_scalar(type)) return number_at(place, type);
    if (type.kind == TypeKind::opaque) return bytes_at(place, type.size);

    CapturedValue whole{ValueKind::structure};
    for (std::size_t i = 0; type.kind == TypeKind::array && i < type.count; ++i) {
      whole.members.push_back(value_at(place.inner(fmt::format("[{}]", i), i * type.inner().size), type.inner()));
    }
    for (const SourceField& field : type.fields) {
      whole.members.push_back(value_at(place.inner("." + field.name, field.offset), field.type));
      whole.members.back().field = field.name;
    }
    return whole;
  }

  CapturedValue argument_value(std::size_t argument) {
    const std::string name = name_of(argument);
    if (is_local(argument)) {
      launch_.values["local " + name] = std::to_string(facts_.arguments[argument].local);
      return {ValueKind::local, "local", "local " + name};
    }
    const std::string bytes = bytes_of(argument);
    return value_at({name, bytes, argument}, signature_.arguments[argument].type);
  }

  const LaunchFacts& facts_;
  const KernelSignature& signature_;
  fs::path folder_;
  std::vector<SavedMemory> memories_;
  std::vector<std::pair<const DeviceVariable*, std::string>> variables_with_pointers_;  // With their bytes.
  std::set<std::string> buffer_names_ = {"null"};
  CapturedLaunch launch_;
};

}  // namespace

std::string axis_key(const char* what, std::size_t axis) { return fmt::format("{} {}", what, axis); }

std::string layout_hash(const CapturedLaunch& launch) {
  Hasher hasher;
  for (const CapturedValue& argument : launch.arguments) add_layout(hasher, argument);
  for (const auto& [name, value] : launch.variables) add_layout(hasher.add(name), value);
  for (const CapturedBuffer& buffer : launch.buffers) {
    hasher.add(buffer.name).add(buffer.type).add(buffer.role == Role::inout ? "inout" : "input");
    for (const CapturedPart& part : buffer.parts) hasher.add(part.key).add(part.type);
  }
  return hasher.hex();
}

std::string claim_name(const std::string& path, std::set<std::string>& taken) {
  const auto as_identifier = [](std::string text) {
    std::erase(text, ']');
    std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return text;
  };
  std::string name = as_identifier(path.substr(path.find_last_of(".:") + 1));
  if (taken.contains(name)) name = as_identifier(path);
  while (!taken.insert(name).second) name += '_';
  return name;
}

Records answer_for(const KernelSignature& signature) {
  Records answer;
  const auto ask_for = [&answer](const char* key, const std::string& value, const SourceType& type) {
    answer.emplace_back(key, value);
    for (const PointerField& field : pointers_in(type)) answer.emplace_back("pointer", std::to_string(field.offset));
  };
  for (const KernelArgument& argument : signature.arguments)
    ask_for("argument", std::to_string(argument.type.size), argument.type);
  for (const DeviceVariable& variable : signature.variables) {
    const bool is_fixed = variable.has_initializer && (variable.type.is_const || element_of(variable.type).is_const);
    if (!is_fixed) ask_for("variable", variable.name, variable.type);
  }
  return answer;
}

CapturedLaunch interpret_launch(const LaunchFacts& facts, const KernelSignature& signature, const fs::path& folder) {
  return LaunchInterpreter(facts, signature, folder).run();
}

}  // namespace warpfit::capture
