// The part of a KernelTrace that knows what the built-in functions of CUDA, HIP and OpenCL do.
#include "core/text.hpp"
#include "scaffold/kernel_trace.hpp"

namespace warpfit::scaffold {

Polynomial KernelTrace::global_index(std::size_t axis) {
  return log_.launch_value("blockIdx", axis) * log_.launch_value("blockDim", axis) +
         log_.launch_value("threadIdx", axis);
}

// OpenCL's work-item functions, and those of CUDA's co-operative groups.
std::optional<Polynomial> KernelTrace::position_call(const Node& node, const std::vector<Symbolic>& values) {
  const std::string& name = node.text;
  if (name == "grid_group::thread_rank") return global_index(0);
  if (name == "thread_block::thread_rank") return log_.launch_value("threadIdx", 0);
  if (name == "grid_group::size") return log_.launch_value("gridDim", 0) * log_.launch_value("blockDim", 0);
  if (name == "thread_block::size") return log_.launch_value("blockDim", 0);
  if (name == "coalesced_group::thread_rank" || name == "__popc")
    return bounds_.add({.lows = {0}, .highs = {warp_threads}});
  const auto number = values.empty() || !values[0].number ? std::nullopt : values[0].number->constant();
  if (!name.starts_with("get_") || !number || *number < 0 || *number >= axis_count) return std::nullopt;
  const auto axis = static_cast<std::size_t>(*number);
  if (name == "get_global_id") return global_index(axis);
  if (name == "get_global_size") return log_.launch_value("gridDim", axis) * log_.launch_value("blockDim", axis);
  if (name == "get_local_id") return log_.launch_value("threadIdx", axis);
  if (name == "get_group_id") return log_.launch_value("blockIdx", axis);
  if (name == "get_local_size") return log_.launch_value("blockDim", axis);
  if (name == "get_num_groups") return log_.launch_value("gridDim", axis);
  return name == "get_global_offset" ? std::optional(Polynomial(0)) : std::nullopt;
}

Symbolic KernelTrace::atomic_call(const Node& node, const Symbolic& place) {
  for (const bool writes : {false, true}) record(place, node.children[0].element_size, writes);
  if (!place.region.empty()) log_.footprint().regions[place.region].is_atomic = true;
  const std::string name = lower_case(node.text);
  const bool counts = name.find("add") != std::string::npos || name.find("inc") != std::string::npos;
  if (node.type != Node::Type::integer || !counts || place.region.empty()) return {};
  log_.footprint().regions[place.region].is_counter = true;
  return {bounds_.add({.lows = {0}, .loaded_from = place.region})};
}

Symbolic KernelTrace::library_call(const Node& node) {
  const std::string& name = node.text;
  if (name == "operator=" && node.children.size() == 2) {
    const Symbolic value = value_of(node.children[1]);
    Symbolic place = place_of(node.children[0]);
    store(place, value, node.children[0]);
    return place;
  }
  std::vector<Symbolic> values;
  values.reserve(node.children.size());
  for (const Node& child : node.children) values.push_back(value_of(child));
  if (const auto position = position_call(node, values)) return {position};
  if (name == "thread_index") return {.local = std::string(launch_value_prefix) + "threadIdx"};
  if (name == "group_index") return {.local = std::string(launch_value_prefix) + "blockIdx"};
  if (name == "group_dim" || name == "dim_threads") return {.local = std::string(launch_value_prefix) + "blockDim"};
  log_.footprint().has_grid_barrier |= name == "grid_group::sync";
  for (const std::string_view part : {"sqrt", "log", "pow"}) {
    log_.footprint().needs_positive_data |= name.find(part) != std::string::npos;
  }
  const auto number = [&](std::size_t i) {
    return i < values.size() && values[i].region.empty() ? values[i].number : std::nullopt;
  };
  if (node.type == Node::Type::integer) {
    if (is_among(name, {"min", "umin", "max", "umax"})) {
      const std::optional<Polynomial> a = number(0);
      const std::optional<Polynomial> b = number(1);
      if (a && b && is_recording()) log_.note_clamp(*a, *b);
      return {arithmetic_.apply(name.substr(name.size() - 3), a, b)};
    }
    if (name.ends_with("mul24")) return {arithmetic_.apply("*", number(0), number(1))};
    if (name == "mad24") return {arithmetic_.apply("+", arithmetic_.apply("*", number(0), number(1)), number(2))};
    if (name == "clamp") return {arithmetic_.apply("min", arithmetic_.apply("max", number(0), number(1)), number(2))};
    // A shuffle gives another thread's value of its second argument, which follows the mask or the group.
    if (is_among(name, {"shfl", "__shfl_sync"})) return {number(1)};
  }
  if (!values.empty() && name.starts_with("atom")) return atomic_call(node, values[0]);
  if (!values.empty() && name.starts_with("__ld")) {
    record(values[0], node.children[0].element_size, false);
    return node.type == Node::Type::integer && !values[0].region.empty() ? loaded_integer(values[0].region)
                                                                         : Symbolic();
  }
  if (values.size() >= 2 && (name.starts_with("vload") || name.starts_with("vstore"))) {
    const bool writes = name.starts_with("vstore");
    const std::size_t bytes = writes ? node.children[0].size : node.size;
    record(advanced(values.back(), number(values.size() - 2), bytes), bytes, writes);
    return {};
  }

  for (std::size_t i = 0; i < values.size(); ++i) escape(values[i], node.children[i]);
  return {};
}

}  // namespace warpfit::scaffold
