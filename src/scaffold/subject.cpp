#include "scaffold/subject.hpp"

#include <algorithm>

namespace warpfit::scaffold {
namespace {

// What an integer is taken for before its use is known. It is larger than any block, as real sizes are.
constexpr double provisional_size = 4096;
constexpr double provisional_threads = 16;
constexpr double provisional_offset = 2;

NamePool names_beside(const ChosenKernel& chosen, const DraftRequest& request) {
  NamePool names;
  for (const Setting& setting : chosen.settings) names.reserve(setting.name);
  for (const Parameter& parameter : request.parameters) names.reserve(parameter.name);
  return names;
}

}  // namespace

Subject::Subject(const DraftRequest& asked, const DeviceInfo& device)
    : request(asked),
      chosen(choose_kernel(asked, device)),
      site(chosen.source.survey, chosen.kernel.name, chosen.code().instance),
      names(names_beside(chosen, asked)),
      inputs(list_inputs(chosen, site, names)) {
  std::map<std::string, double> typical;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    typical[block_symbol(axis)] = site.block(axis).value_or(HostValue{provisional_threads}).number;
    // The launch overshoots, so a guard is always the tighter limit.
    typical[grid_symbol(axis)] = provisional_size * provisional_size;
  }
  for (const Setting& setting : chosen.settings) {
    if (setting.value.is_int()) typical[setting.name] = setting.value.as_double();
  }
  const auto value_of = [&typical](const std::string& name) {
    const auto known = typical.find(name);
    return known != typical.end() ? known->second : provisional_size;
  };
  uses = trace({}, value_of);

  // An offset that was taken for a size may have made positions negative, and so hidden their guards.
  const std::size_t known_before = typical.size();
  for (const KernelInput* input : inputs.of_kind(KernelInput::Kind::integer)) {
    const bool is_only_offset = uses.offsets.contains(input->name) && !uses.extents.contains(input->name);
    if (is_only_offset || uses.overlaps.contains(input->name)) typical[input->name] = provisional_offset;
  }
  if (typical.size() > known_before) uses = trace({}, value_of);
}

Footprint Subject::trace(const std::map<std::string, double>& numbers, Polynomial::Valuation typical,
                         const NamedValues& more_macros) const {
  FootprintQuery query{.survey = &chosen.source.survey, .kernel = &chosen.code(), .typical = std::move(typical)};
  using Kind = KernelInput::Kind;
  for (const Kind kind : {Kind::integer, Kind::other_number, Kind::buffer, Kind::local_memory}) {
    for (const KernelInput* input : inputs.of_kind(kind)) {
      Binding& binding = query.bindings.emplace_back(input->binding);
      if (!binding.region.empty()) binding.element_bytes = input->element().size;
      if (kind != Kind::integer) continue;
      const auto number = numbers.find(input->name);
      binding.integer = number != numbers.end() ? Polynomial(number->second) : Polynomial::named(input->name);
    }
  }
  for (const Setting& setting : chosen.settings) {
    if (setting.value.is_int()) query.symbolic_constants[setting.name] = setting.value.as_double();
  }
  for (const auto& [name, value] : more_macros) query.symbolic_constants[name] = value.as_double();
  return trace_footprint(query);
}

}  // namespace warpfit::scaffold
