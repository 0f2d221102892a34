#include "workload/checked_layouts.hpp"

#include <algorithm>
#include <set>

#include "data/buffer_data.hpp"
#include "workload/arguments.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

// What the kernels take each buffer to be an array of, where the source says.
std::multimap<std::string, SourceType> element_types_in_source(const KernelWorkload& workload) {
  const KernelSpec& spec = workload.spec();
  const KnownTypes types = workload.types_for(workload.defaults());
  const NamedValues values = workload.scope(workload.defaults());
  std::multimap<std::string, SourceType> found;
  std::map<std::string, BufferLayout> layouts;
  for (const BufferSpec& buffer : spec.buffers) {
    layouts.emplace(buffer.name, workload.layout(buffer, values));
    const SourceType* variable = types.variable(buffer.symbol);
    while (variable != nullptr && variable->kind == SourceType::Kind::array) variable = &variable->inner();
    if (variable != nullptr) found.emplace(buffer.name, *variable);
  }
  const auto scope_of = [&](const NamedValues& inner) {
    return ArgumentScope{inner, types, [&](const std::string& name) { return BufferView{{}, &layouts.at(name)}; },
                         spec.language,
                         [&](const std::string& name, std::size_t offset, const SourceType& pointee) {
                           if (pointee.size > 0 && offset % pointee.size == 0) found.emplace(name, pointee);
                         }};
  };
  try {
    for (const VariableSpec& variable : spec.variables)
      pack_value(variable.value, types.variable(variable.name), scope_of(values), "", "");
    const std::vector<std::string> names = workload.kernel_names(spec.launches, workload.defaults());
    std::vector<bool> seen(names.size());
    for_each_launch(spec.launches, values,
                    [&](std::size_t index, const LaunchShape& /*shape*/, const NamedValues& inner) {
                      if (!seen[index])
                        PackedArguments(spec.launches[index], names[index], std::nullopt, scope_of(inner));
                      seen[index] = true;
                    });
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the runner reports it, with the built kernel at hand.
  }
  return found;
}

// Integers that are read as parts of floats would pass within the floats' tolerance, and so would a small field beside
// large ones. So a buffer that is declared as floats, where the kernel takes structs, is checked as those structs.
void check_as_structs(BufferLayout& layout, const SourceType& in_source, const BufferSpec& spec) {
  const ElementType declared = layout.element.fields.front().type;
  const auto is_as_declared = [declared](const TypeLeaf& leaf) {
    return leaf.type->kind == SourceType::Kind::number && leaf.type->element == declared;
  };
  if (!layout.element.is_uniform() || !is_floating(declared) || in_source.kind == SourceType::Kind::number) return;
  const bool is_whole_structs =
      in_source.kind == SourceType::Kind::record && in_source.size > 0 && layout.bytes() % in_source.size == 0;
  if (!is_whole_structs && std::ranges::all_of(leaves_of(in_source), is_as_declared)) return;
  try {
    layout.check_as(element_layout(in_source, in_source.name), 0);
  } catch (const InputError& error) {
    // An input is compared bit for bit, so it can do without a type that is too large to describe.
    if (spec.role != Role::input) throw InputError(spec.place, error.what());
  }
}

// The byte offsets at which kernels are given pointers into a buffer.
std::set<std::size_t> argument_offsets(const KernelWorkload& workload, const std::string& buffer,
                                       std::size_t element_bytes) {
  std::set<std::size_t> offsets;
  for (const std::vector<LaunchSpec>* launches : {&workload.spec().launches, &workload.spec().reference}) {
    for_each_launch(*launches, workload.scope(workload.defaults()),
                    [&](std::size_t index, const LaunchShape& /*shape*/, const NamedValues& scope) {
                      for (const ArgumentSpec& argument : (*launches)[index].args) {
                        if (argument.kind != ArgumentSpec::Kind::buffer || argument.name != buffer) continue;
                        offsets.insert(static_cast<std::size_t>(evaluate_whole(argument.value, scope)) * element_bytes);
                      }
                    });
  }
  return offsets;
}

// OpenCL takes a pointer into a buffer only where it is aligned. So a buffer that is always passed at one offset, as
// one with a halo is, is placed so that this offset is aligned, and not its start.
std::size_t opencl_shift(const std::set<std::size_t>& offsets) {
  // Drivers ask for 128 to 1,024 bytes.
  constexpr std::size_t widest_alignment = 4096;
  std::set<std::size_t> shifts;
  for (const std::size_t offset : offsets) shifts.insert((0 - offset) % widest_alignment);
  return shifts.size() == 1 ? *shifts.begin() : 0;
}

// A buffer that is passed at a few offsets holds an array at each, and each array has a scale of its own.
void divide_into_arrays(BufferLayout& layout, const std::set<std::size_t>& offsets) {
  // More offsets than this are the rows or batches of one array.
  constexpr std::size_t most_arrays = 32;
  if (layout.unordered || layout.segments.size() > 1 || offsets.size() < 2 || offsets.size() > most_arrays) return;
  const ElementLayout element = layout.segments.front().element;
  for (const std::size_t offset : offsets) {
    if (offset < layout.bytes() && offset % element.size == 0) layout.check_as(element, offset);
  }
}

}  // namespace

std::map<std::string, BufferLayout> checked_layouts(const KernelWorkload& workload) {
  const NamedValues scope = workload.scope(workload.defaults());
  const std::multimap<std::string, SourceType> in_source = element_types_in_source(workload);
  std::map<std::string, BufferLayout> layouts;
  for (const BufferSpec& spec : workload.spec().buffers) {
    if (spec.role == Role::scratch) continue;
    BufferLayout layout = workload.layout(spec, scope);
    if (spec.parts.empty()) {
      for (auto [use, end] = in_source.equal_range(spec.name); use != end; ++use)
        check_as_structs(layout, use->second, spec);
    }
    const std::set<std::size_t> offsets = argument_offsets(workload, spec.name, layout.element.size);
    divide_into_arrays(layout, offsets);
    if (workload.spec().language == Language::opencl) layout.shift = opencl_shift(offsets);
    layouts.emplace(spec.name, std::move(layout));
  }
  return layouts;
}

}  // namespace warpfit
