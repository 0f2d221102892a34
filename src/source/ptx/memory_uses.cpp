#include "source/ptx/memory_uses.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "source/ptx/value_types.hpp"

namespace warpfit::ptx_text {
namespace {

// A parameter, a variable, or whatever one loaded value points to.
struct Region {
  std::set<std::optional<ElementType>> elements;  // One for each kind of access.
  bool is_written = false;
  bool is_pointed_to = false;  // Some address can come from nothing else.

  MemoryUse use() const { return {elements.size() == 1 ? *elements.begin() : std::nullopt, is_written}; }
};

struct FixedLoad {
  std::string_view memory;
  std::size_t offset = 0;
  Type type;
  std::string_view target;
};

bool is_load(const Instruction& instruction) { return instruction.operation == "ld" || instruction.operation == "ldu"; }

// The operands from which an instruction's result may take an address: all but the indices that are scaled.
std::vector<std::size_t> address_sources(std::string_view operation) {
  if (operation == "mov" || operation == "cvta" || operation == "sub") return {1};
  if (operation == "mad") return {3};
  for (const std::string_view either : {"add", "selp", "and", "or", "min", "max"}) {
    if (operation == either) return {1, 2};
  }
  return {};
}

// Follows addresses through registers, without regard to the order of the instructions.
class UseFinder {
 public:
  UseFinder(const Kernel& kernel, const std::vector<Declaration>& variables) : kernel_(kernel), types_(kernel) {
    for (const auto* declarations : {&kernel.parameters, &variables}) {
      for (const Declaration& declared : *declarations) {
        sizes_[declared.name] = declared.bytes;
        origins_[declared.name] = {&named_[declared.name]};
        places_[declared.name] = {declared.name, 0};
      }
    }
  }

  std::map<std::string_view, NamedMemory> find() {
    for (const Instruction& instruction : kernel_.instructions) find_origins(instruction);
    while (spread_origins()) {
    }
    for (const Instruction& instruction : kernel_.instructions) note_uses(instruction);
    return summary();
  }

 private:
  using Origins = std::set<Region*>;
  using Place = std::pair<std::string_view, std::size_t>;

  static std::string_view single(const Instruction& instruction, std::size_t operand) {
    const bool has_one = operand < instruction.operands.size() && instruction.operands[operand].parts.size() == 1;
    return has_one ? instruction.operands[operand].parts[0] : std::string_view();
  }

  const Origins& origins_of(std::string_view name) { return origins_[name]; }

  void find_origins(const Instruction& instruction) {
    if (instruction.operands.empty() || instruction.operands[0].is_address) return;
    const std::string_view source = single(instruction, 1);
    const auto place = places_.find(source);
    const bool copies = instruction.operation == "mov" || instruction.operation == "cvta";
    const bool reads_memory = std::ranges::any_of(instruction.operands, &Operand::is_address);
    if (place != places_.end() && is_load(instruction)) return add_fixed_loads(instruction, place->second);
    if (place != places_.end() && copies) {
      places_.emplace(single(instruction, 0), Place(place->second));
    } else if (reads_memory || (copies && is_name(source) && kernel_.register_bytes(source) == 0)) {
      for (const std::string_view target : instruction.operands[0].parts) origins_[target].insert(&elsewhere_);
    }
  }

  void add_fixed_loads(const Instruction& load, const Place& base) {
    const std::vector<Type> types = load.types();
    if (types.empty()) return;
    const std::size_t width = types[0].width();
    const std::size_t size = sizes_[base.first];
    std::size_t offset = base.second + static_cast<std::size_t>(load.operands[1].offset);
    for (const std::string_view target : load.operands[0].parts) {
      if (offset < size && width <= size - offset) loads_.push_back({base.first, offset, types[0], target});
      if (width == sizeof(std::uint64_t)) origins_[target].insert(&pointees_[{base.first, offset}]);
      offset += width;
    }
  }

  // Returns whether anything changed.
  bool spread_origins() {
    bool changed = false;
    for (const Instruction& instruction : kernel_.instructions) {
      const std::string_view target = single(instruction, 0);
      if (target.empty()) continue;
      for (const std::size_t operand : address_sources(instruction.operation)) {
        const std::string_view source = single(instruction, operand);
        if (source == target) continue;
        for (Region* region : origins_of(source)) changed |= origins_[target].insert(region).second;
      }
    }
    return changed;
  }

  void note_pointer(std::string_view address) {
    if (const Origins& origins = origins_of(address); origins.size() == 1) (*origins.begin())->is_pointed_to = true;
  }

  void note_unknown_use(std::string_view address) {
    for (Region* region : origins_of(address)) {
      region->elements.emplace(std::nullopt);
      region->is_written = true;
    }
  }

  void note_access(const Instruction& instruction, std::string_view address, const Operand& data) {
    const std::vector<Type> types = instruction.types();
    // A load, a store or an exchange may move a float as an integer, but an atomic sum means its type.
    const bool computes = instruction.has("add") || instruction.has("inc") || instruction.has("dec");
    for (Region* region : origins_of(address)) {
      region->is_written |= !is_load(instruction);
      for (const std::string_view value : data.parts) {
        std::optional<ElementType> element;
        if (!types.empty()) element = computes ? element_named_by(types[0]) : types_.element_of(value, types[0]);
        const bool fits_any_type = !element && instruction.operation == "st" && types_.is_constant(value);
        if (!fits_any_type) region->elements.insert(element);
      }
    }
  }

  void note_uses(const Instruction& instruction) {
    const std::string_view operation = instruction.operation;
    const std::vector<Operand>& operands = instruction.operands;
    if (operation == "cvta" && instruction.has("to") && instruction.has("global")) note_pointer(single(instruction, 1));
    for (const Operand& operand : operands) {
      for (const std::string_view name : operand.parts) {
        if (!operand.is_address && named_.contains(name)) addresses_taken_.insert(name);
      }
    }
    const auto address = std::ranges::find_if(operands, &Operand::is_address);
    if (address == operands.end() || address->parts.empty() || operation.starts_with("prefetch")) return;
    const bool writes = operation == "st" || operation == "atom" || operation == "red";
    if (!writes && !is_load(instruction)) {
      // Asynchronous copies, loads of matrices, and the like.
      for (const Operand& operand : operands) {
        if (operand.is_address && !operand.parts.empty()) note_unknown_use(operand.parts[0]);
      }
      return;
    }
    const bool is_global = !instruction.has("shared") && !instruction.has("local") && !instruction.has("param");
    if (is_global) note_pointer(address->parts[0]);
    const auto data = writes ? address + 1 : operands.begin();
    if (data == operands.end()) return;
    note_access(instruction, address->parts[0], *data);
    // An address that is stored, as a call's argument is too, may be used anywhere.
    if (writes) std::ranges::for_each(data->parts, [this](std::string_view value) { note_unknown_use(value); });
  }

  LoadedValue value_of(const FixedLoad& load) {
    LoadedValue value{.bytes = load.type.width(), .type = types_.element_of(load.target, load.type)};
    if (value.type && size_of(*value.type) != value.bytes) value.type.reset();
    if (value.bytes != sizeof(std::uint64_t) || value.type == ElementType::f64) return value;
    // Addresses are added and compared as integers are.
    const Region& pointee = pointees_[{load.memory, load.offset}];
    return {.bytes = value.bytes, .is_pointer = pointee.is_pointed_to, .pointee = pointee.use()};
  }

  std::map<std::string_view, NamedMemory> summary() {
    std::map<std::string_view, NamedMemory> memories;
    for (const auto& [name, region] : named_)
      memories[name] = {.use = region.use(), .has_other_readers = addresses_taken_.contains(name)};
    // PTX aligns every load to its width, so a narrower load that overlaps a wider one lies inside it.
    std::ranges::stable_sort(loads_, std::greater(), [](const FixedLoad& load) { return load.type.width(); });
    for (const FixedLoad& load : loads_) {
      std::map<std::size_t, LoadedValue>& values = memories[load.memory].values;
      const auto after = values.lower_bound(load.offset + load.type.width());
      const bool overlaps =
          after != values.begin() && std::prev(after)->first + std::prev(after)->second.bytes > load.offset;
      if (!overlaps) values.emplace(load.offset, value_of(load));
    }
    return memories;
  }

  const Kernel& kernel_;
  ValueTypes types_;
  std::map<std::string_view, std::size_t> sizes_;
  std::map<std::string_view, Region> named_;
  std::map<Place, Region> pointees_;
  Region elsewhere_;  // Shared and local memory, and what pointers in other memory lead to.
  std::unordered_map<std::string_view, Origins> origins_;  // Where the address in a register may come from.
  std::unordered_map<std::string_view, Place> places_;     // The names that stand for the start of a named memory.
  std::vector<FixedLoad> loads_;
  std::set<std::string_view> addresses_taken_;
};

}  // namespace

std::map<std::string_view, NamedMemory> memory_uses(const Kernel& kernel, const std::vector<Declaration>& variables) {
  return UseFinder(kernel, variables).find();
}

}  // namespace warpfit::ptx_text
