// The part of a KernelTrace that finds what an lvalue refers to, and reads or writes it.
#include <utility>

#include "scaffold/kernel_trace.hpp"

namespace warpfit::scaffold {

// A pointer that goes where it is not followed may be used for anything.
void KernelTrace::escape(const Symbolic& value, const Node& node) {
  if (value.region.empty() || node.type == Node::Type::record || !is_recording()) return;
  record(value, node.element_size, false);
  RegionUse& use = log_.footprint().regions[value.region];
  use.is_written = use.is_unsure = true;
}

void KernelTrace::record(const Symbolic& place, std::size_t bytes, bool writes) {
  if (place.region.empty() || !is_recording() || state_.has_left) return;
  log_.access(place.region, place.number, bytes, writes, state_.conditions);
}

Symbolic KernelTrace::place_of(const Node& node) {
  if (node.kind == Node::Kind::variable) return place_of_variable(node.id);
  if (node.kind == Node::Kind::unary && node.text == "*") return value_of(node.children[0]);
  if (node.kind == Node::Kind::cast) return place_of(node.children[0]);
  if (node.kind == Node::Kind::call) return call(node);
  if (node.kind == Node::Kind::subscript) {
    const Symbolic base = value_of(node.children[0]);
    const std::optional<Polynomial> index = value_of(node.children[1]).number;
    if (index && !base.region.empty()) note_inner_array(base.region, node.children[0], *index);
    return advanced(base, index, node.size);
  }
  if (node.kind != Node::Kind::member) {
    const Symbolic value = value_of(node);
    return node.type == Node::Type::record ? value : Symbolic();
  }
  const Node& object = node.children[0];
  const Symbolic base = object.type == Node::Type::pointer ? value_of(object) : place_of(object);
  if (base.local.empty()) return advanced(base, node.value, 1);
  const std::string key = base.local + "." + node.text;
  return arrays_.contains(key) ? arrays_.at(key) : Symbolic{.local = key};
}

// A row of an array of arrays, or an array in a struct, limits its index however large the buffer is.
void KernelTrace::note_inner_array(const std::string& region, const Node& array, const Polynomial& index) {
  if (array.type != Node::Type::array || array.kind == Node::Kind::variable || array.size <= array.element_size) return;
  const std::string name = region + " " + std::to_string(array.size);
  RegionUse& inner = log_.footprint().regions[name];
  inner.fixed_size = array.size;
  inner.is_shared = log_.footprint().regions[region].is_shared;
  inner.size_names = log_.footprint().regions[region].size_names;
  record({index * static_cast<double>(array.element_size), name}, array.element_size, false);
}

Symbolic KernelTrace::place_of_variable(int id) {
  using Storage = SurveyedVariable::Storage;
  const SurveyedVariable& variable = survey_.variables[id];
  const std::string key = std::to_string(id);
  if (variable.storage == Storage::shared || variable.storage == Storage::dynamic_shared) {
    // A shared scalar is traced as if each thread had its own.
    if (variable.storage == Storage::shared && variable.size <= sizeof(double)) return {.local = key};
    const std::string region =
        variable.storage == Storage::shared ? "__shared__ " + key : std::string(dynamic_shared_region);
    RegionUse& use = log_.footprint().regions[region];
    use.is_shared = true;
    use.fixed_size = variable.size;
    use.size_names = variable.names;
    return {Polynomial(0), region};
  }
  if (const auto array = arrays_.find(key); array != arrays_.end()) {
    log_.footprint().regions[array->second.region].fixed_size = variable.size;
    return array->second;
  }
  if (variable.is_reference) return state_.values[key];
  if (!variable.initializer.empty() && !state_.values.contains(key)) {
    state_.values[key] = {};
    store({.local = key}, value_of(variable.initializer[0]), variable.initializer[0]);
  }
  return {.local = key};
}

Symbolic KernelTrace::advanced(const Symbolic& pointer, const std::optional<Polynomial>& count,
                               std::size_t element_size) {
  if (pointer.region.empty()) {
    const auto index = count && !pointer.local.empty() ? count->constant() : std::nullopt;
    return index >= 0.0 ? Symbolic{.local = element_key(pointer.local, static_cast<std::size_t>(*index))} : Symbolic();
  }
  return {arithmetic_.apply("+", pointer.number, arithmetic_.apply("*", count, static_cast<double>(element_size))),
          pointer.region};
}

// The value of a struct or an array is its place.
Symbolic KernelTrace::load(const Symbolic& place, const Node& node) {
  if (place.local.starts_with(launch_value_prefix) && node.type == Node::Type::integer)
    return launch_value(std::string_view(place.local).substr(launch_value_prefix.size()));
  if (!place.local.empty()) {
    const auto known = state_.values.find(place.local);
    // A parameter that is written as an array holds a pointer.
    const bool is_parameter =
        known != state_.values.end() && place.local.find('.') == std::string::npos && !known->second.region.empty();
    if (node.type == Node::Type::record || (node.type == Node::Type::array && !is_parameter)) return place;
    if (known != state_.values.end()) return known->second;
    const auto copied = state_.values.find(place.local.substr(0, place.local.find('.')));
    const bool is_data =
        node.type == Node::Type::integer && copied != state_.values.end() && !copied->second.region.empty();
    return is_data ? loaded_integer(copied->second.region) : Symbolic();
  }
  if (node.type == Node::Type::array || place.region.empty()) return place.region.empty() ? Symbolic() : place;
  record(place, node.size, false);
  if (node.type == Node::Type::record) return place;
  return node.type == Node::Type::integer ? loaded_integer(place.region) : Symbolic();
}

Symbolic KernelTrace::loaded_integer(const std::string& region) {
  if (log_.footprint().regions[region].is_shared) return {bounds_.add({.lows = {0}})};
  return {
      bounds_.add({.lows = {0}, .highs = {Polynomial::named(largest_value_symbol(region))}, .loaded_from = region})};
}

void KernelTrace::store(const Symbolic& place, const Symbolic& value, const Node& node) {
  if (place.local.empty()) return record(place, node.size, true);
  if (node.type != Node::Type::record) {
    state_.values[place.local] = value;
    return;
  }
  if (!value.region.empty()) {
    // The integers in a copy of a struct in memory are still that buffer's data.
    state_.values[place.local] = {.region = value.region};
    return;
  }
  if (value.local.empty()) return;
  const std::string from = value.local + ".";
  std::vector<std::pair<std::string, Symbolic>> fields;
  for (auto field = state_.values.lower_bound(from); field != state_.values.end() && field->first.starts_with(from);
       ++field) {
    fields.emplace_back(place.local + field->first.substr(value.local.size()), field->second);
  }
  for (auto& [key, field] : fields) state_.values[key] = std::move(field);
}

void KernelTrace::declare(int id, const Node* initializer) {
  const std::string key = std::to_string(id);
  if (initializer == nullptr) {
    state_.values.erase(key);
  } else if (!survey_.variables[id].is_reference) {
    store({.local = key}, value_of(*initializer), *initializer);
  } else if (is_place(*initializer)) {
    state_.values[key] = place_of(*initializer);
  } else {
    store({.local = key + ".temporary"}, value_of(*initializer), *initializer);
    state_.values[key] = {.local = key + ".temporary"};
  }
}

bool KernelTrace::is_place(const Node& node) const {
  return node.kind == Node::Kind::variable || node.kind == Node::Kind::member || node.kind == Node::Kind::subscript ||
         (node.kind == Node::Kind::unary && node.text == "*") ||
         (node.kind == Node::Kind::cast && node.type == Node::Type::record && is_place(node.children[0])) ||
         (node.kind == Node::Kind::call && node.id >= 0 && survey_.functions[node.id].returns_reference);
}

}  // namespace warpfit::scaffold
