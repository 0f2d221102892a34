#include "scaffold/footprint.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "scaffold/access_log.hpp"
#include "scaffold/symbolic_values.hpp"

namespace warpfit::scaffold {
namespace {

using Node = SyntaxNode;

// Past these limits the trace stops following the code, and every buffer's count becomes a guess.
constexpr int most_traced_nodes = 400'000;
constexpr std::size_t deepest_traced_call = 12;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_comparison(std::string_view operation) { return is_among(operation, {"<", "<=", ">", ">=", "==", "!="}); }

std::string_view opposite_comparison(std::string_view comparison) {
  constexpr auto pairs = std::to_array<std::string_view>({"<", ">=", ">", "<=", "==", "!="});
  return pairs.at((std::ranges::find(pairs, comparison) - pairs.begin()) ^ 1);
}

// Runs a kernel's syntax tree once, for all threads together. An lvalue is held as the pointer to it.
class KernelTrace {
 public:
  KernelTrace(const FootprintQuery& query, const FoldedAxes& folded)
      : query_(query), survey_(*query.survey), bounds_(query.typical), log_(bounds_, folded), arithmetic_(bounds_) {}

  Footprint run() {
    for (const Binding& binding : query_.bindings) {
      const std::string key = std::to_string(binding.variable) + binding.path;
      const Symbolic value =
          binding.region.empty() ? Symbolic{binding.integer} : Symbolic{Polynomial(0), binding.region};
      (binding.is_array ? arrays_ : state_.values)[key] = value;
      if (!binding.region.empty()) log_.footprint().regions[binding.region].is_shared = binding.is_shared;
    }
    calls_.emplace_back();
    value_of(query_.kernel->body);
    for (const auto& [followed, other] : arithmetic_.alternatives()) log_.add_uses(followed, other);
    for (auto& entry : log_.footprint().regions) entry.second.is_unsure |= nodes_left_ <= 0;
    return std::move(log_.footprint());
  }

 private:
  struct Call {
    Symbolic self;
    std::optional<Symbolic> result;
    Conditions result_conditions;
    bool returns_place = false;
  };

  Symbolic value_of(const Node& node) {
    if (--nodes_left_ <= 0 || state_.has_left) return {};
    switch (node.kind) {
      case Node::Kind::constant:
        return constant(node);
      case Node::Kind::builtin:
        return {log_.launch_value(node.text.substr(0, node.text.find('.')),
                                  std::min<std::size_t>(node.text.back() - 'x', 2))};
      case Node::Kind::self:
        return calls_.back().self;
      case Node::Kind::variable:
      case Node::Kind::member:
      case Node::Kind::subscript:
        return load(place_of(node), node);
      case Node::Kind::unary:
        return unary(node);
      case Node::Kind::binary:
        return binary(node);
      case Node::Kind::conditional:
      case Node::Kind::branch:
        return branch(node);
      case Node::Kind::cast:
        return cast(node);
      case Node::Kind::call:
        return node.id >= 0 && survey_.functions[node.id].returns_reference ? load(call(node), node) : call(node);
      case Node::Kind::declaration:
        declare(node.id, node.children.empty() ? nullptr : node.children.data());
        return {};
      case Node::Kind::loop:
        loop(node);
        return {};
      case Node::Kind::exit:
        leave(node);
        return {};
      case Node::Kind::block:
        for (const Node& child : node.children) {
          // A statement does not read through the reference that its call returns.
          child.kind == Node::Kind::call && !state_.has_left ? call(child) : value_of(child);
        }
        return {};
      default:
        return other(node);
    }
  }

  Symbolic constant(const Node& node) const {
    if (node.type != Node::Type::integer) return {};
    const auto symbol = query_.symbolic_constants.find(node.text);
    const bool is_symbol = symbol != query_.symbolic_constants.end() && symbol->second.second == node.value;
    return {is_symbol ? Polynomial::named(symbol->second.first) : Polynomial(node.value)};
  }

  Symbolic other(const Node& node) {
    if (node.text == "lambda") return {};
    if (node.text == "reference") {
      const Symbolic place = place_of(node.children[0]);
      load(place, node.children[0]);
      store(place, {}, node.children[0]);
      return {};
    }
    if (node.text == "switch") {
      // Any case may be the one that runs, so each statement is traced even after a `break`.
      for (const Node& part : node.children) {
        for (const Node& child : part.kind == Node::Kind::block ? std::span(part.children) : std::span(&part, 1)) {
          value_of(child);
          state_.has_left = false;
        }
      }
      return {};
    }
    if (node.kind == Node::Kind::construct && node.type == Node::Type::integer && node.children.size() == 1) {
      return value_of(node.children[0]);
    }
    for (const Node& child : node.children) escape(value_of(child), child);
    return {};
  }

  // A pointer that goes where it is not followed may be used for anything.
  void escape(const Symbolic& value, const Node& node) {
    if (value.region.empty() || node.type == Node::Type::record || !is_recording()) return;
    record(value, node.element_size, false);
    RegionUse& use = log_.footprint().regions[value.region];
    use.is_written = use.is_unsure = true;
  }

  bool is_recording() const { return rehearsals_ == 0; }

  void record(const Symbolic& place, std::size_t bytes, bool writes) {
    if (place.region.empty() || !is_recording() || state_.has_left) return;
    log_.access(place.region, place.number, bytes, writes, state_.conditions);
  }

  Symbolic place_of(const Node& node) {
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
  void note_inner_array(const std::string& region, const Node& array, const Polynomial& index) {
    if (array.type != Node::Type::array || array.kind == Node::Kind::variable || array.size <= array.element_size)
      return;
    const std::string name = region + " " + std::to_string(array.size);
    RegionUse& inner = log_.footprint().regions[name];
    inner.fixed_size = array.size;
    inner.is_shared = log_.footprint().regions[region].is_shared;
    inner.size_names = log_.footprint().regions[region].size_names;
    record({index * static_cast<double>(array.element_size), name}, array.element_size, false);
  }

  Symbolic place_of_variable(int id) {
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

  Symbolic advanced(const Symbolic& pointer, const std::optional<Polynomial>& count, std::size_t element_size) {
    if (pointer.region.empty()) {
      const auto index = count && !pointer.local.empty() ? count->constant() : std::nullopt;
      return index >= 0.0 ? Symbolic{.local = element_key(pointer.local, static_cast<std::size_t>(*index))}
                          : Symbolic();
    }
    return {arithmetic_.apply("+", pointer.number, arithmetic_.apply("*", count, static_cast<double>(element_size))),
            pointer.region};
  }

  // The value of a struct or an array is its place.
  Symbolic load(const Symbolic& place, const Node& node) {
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

  Symbolic loaded_integer(const std::string& region) {
    if (log_.footprint().regions[region].is_shared) return {bounds_.add({.lows = {0}})};
    return {
        bounds_.add({.lows = {0}, .highs = {Polynomial::named(largest_value_symbol(region))}, .loaded_from = region})};
  }

  void store(const Symbolic& place, const Symbolic& value, const Node& node) {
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

  void declare(int id, const Node* initializer) {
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

  bool is_place(const Node& node) const {
    return node.kind == Node::Kind::variable || node.kind == Node::Kind::member || node.kind == Node::Kind::subscript ||
           (node.kind == Node::Kind::unary && node.text == "*") ||
           (node.kind == Node::Kind::cast && node.type == Node::Type::record && is_place(node.children[0])) ||
           (node.kind == Node::Kind::call && node.id >= 0 && survey_.functions[node.id].returns_reference);
  }

  Symbolic cast(const Node& node) {
    const Symbolic value = value_of(node.children[0]);
    if (node.type == Node::Type::floating) return {};
    return node.type == Node::Type::integer && !value.region.empty() ? Symbolic() : value;
  }

  Symbolic unary(const Node& node) {
    const Node& operand = node.children[0];
    if (node.text == "*") return load(value_of(operand), node);
    if (node.text == "&") return place_of(operand);
    if (node.text.ends_with("++") || node.text.ends_with("--")) {
      const Symbolic place = place_of(operand);
      const Symbolic before = load(place, operand);
      const Symbolic after = combined(node.text.ends_with("+") ? "+" : "-", before, {Polynomial(1)}, operand);
      store(place, after, operand);
      return node.text.starts_with('x') ? before : after;
    }
    Symbolic value = value_of(operand);
    if (node.text == "!") return {bounds_.add({.lows = {0}, .highs = {1}})};
    if (node.text == "+") return value;
    return {arithmetic_.apply("-", node.text == "~" ? -1 : 0, value.number)};
  }

  Symbolic combined(std::string_view operation, const Symbolic& a, const Symbolic& b, const Node& result) {
    if (result.type == Node::Type::floating) return {};
    if (result.type != Node::Type::pointer && result.type != Node::Type::array) {
      return a.region.empty() && b.region.empty() ? Symbolic{arithmetic_.apply(operation, a.number, b.number)}
                                                  : Symbolic();
    }
    if (!b.region.empty()) return advanced(b, a.number, result.element_size);
    return advanced(a, operation == "-" ? arithmetic_.apply("-", 0, b.number) : b.number, result.element_size);
  }

  Symbolic binary(const Node& node) {
    const Node& left = node.children[0];
    const Node& right = node.children[1];
    if (is_comparison(node.text) || node.text == "&&" || node.text == "||") {
      const Conditions before = state_.conditions;
      assume(node, true);
      const bool can_hold = !std::exchange(state_.has_left, false);
      state_.conditions = before;
      return {can_hold ? bounds_.add({.lows = {0}, .highs = {1}}) : Polynomial(0)};
    }
    if (node.type == Node::Type::floating && node.text.starts_with('/') && right.kind != Node::Kind::constant) {
      log_.footprint().needs_positive_data = true;
    }
    if (!node.text.ends_with('=')) {
      const Symbolic a = value_of(left);
      const Symbolic b = value_of(right);
      if (node.text == "/" || node.text == "%") note_divisor(a, b);
      return node.text == "," ? b : combined(node.text, a, b, node);
    }
    Symbolic value = value_of(right);
    const Symbolic place = place_of(left);
    if (node.text != "=")
      value = combined(std::string_view(node.text).substr(0, node.text.size() - 1), load(place, left), value, left);
    store(place, value, left);
    return value;
  }

  // What a position is divided by is the length of a row.
  void note_divisor(const Symbolic& dividend, const Symbolic& divisor) {
    if (!dividend.number || !divisor.number || !Bounds::varies(*dividend.number)) return;
    log_.footprint().extents.merge(divisor.number->names());
    log_.footprint().divisors.merge(divisor.number->names());
  }

  // Evaluates a condition, and goes on along the path where it has the value `holds`.
  void assume(const Node& node, bool holds) {
    const bool is_binary = node.kind == Node::Kind::binary;
    if (node.kind == Node::Kind::block) return;
    if (node.kind == Node::Kind::cast && node.type == Node::Type::integer) return assume(node.children[0], holds);
    if (node.kind == Node::Kind::unary && node.text == "!") return assume(node.children[0], !holds);
    const bool joins_tests =
        is_binary && (node.text == "&&" || node.text == "||" ||
                      ((node.text == "&" || node.text == "|") && is_comparison(node.children[1].text)));
    if (joins_tests) {
      const bool goes_on = node.text.starts_with('&');
      if (goes_on == holds) {
        assume(node.children[0], holds);
        return assume(node.children[1], holds);
      }
      const TraceState before = state_;
      assume(node.children[0], holds);
      TraceState decided = std::exchange(state_, before);
      assume(node.children[0], goes_on);
      assume(node.children[1], holds);
      state_ = arithmetic_.merged(std::move(decided), std::move(state_), before.conditions);
      return;
    }
    const bool compares = is_binary && is_comparison(node.text);
    const Symbolic a = value_of(compares ? node.children[0] : node);
    const Symbolic b = compares ? value_of(node.children[1]) : Symbolic{Polynomial(0)};
    const std::string_view comparison = compares ? std::string_view(node.text) : "!=";
    if (a.number && b.number && a.region == b.region) {
      arithmetic_.assume(holds ? comparison : opposite_comparison(comparison), *a.number, *b.number, state_);
    }
  }

  Symbolic branch(const Node& node) {
    const TraceState before = state_;
    assume(node.children[0], true);
    const Symbolic if_true = value_of(node.children[1]);
    TraceState taken = std::exchange(state_, before);
    assume(node.children[0], false);
    const Symbolic if_false = node.children.size() > 2 ? value_of(node.children[2]) : Symbolic();
    Symbolic value = taken.has_left ? if_false : if_true;
    if (node.kind == Node::Kind::conditional && !taken.has_left && !state_.has_left) {
      value = arithmetic_.either(if_true, taken.conditions, if_false, state_.conditions);
    }
    state_ = arithmetic_.merged(std::move(taken), std::move(state_), before.conditions);
    return value;
  }

  void turn_of(const Node& loop, const Polynomial* counter = nullptr) {
    const Conditions outside = state_.conditions;
    assume(loop.children[1], true);
    if (counter != nullptr) log_.enter_loop(*counter, state_.conditions);
    value_of(loop.children[3]);
    state_.has_left = false;
    value_of(loop.children[2]);
    if (counter != nullptr) log_.leave_loop(*counter);
    state_.conditions = outside;
  }

  // Two turns are rehearsed to learn how each variable moves. Then the body is traced once, for any turn.
  void loop(const Node& node) {
    value_of(node.children[0]);
    const TraceState first = state_;
    const bool is_rehearsal = !is_recording();
    ++rehearsals_;
    turn_of(node);
    const TraceState second = state_;
    // Inside another rehearsal one turn is enough, and keeps the cost of nested loops from multiplying.
    if (!is_rehearsal) turn_of(node);
    --rehearsals_;
    const Polynomial counter = bounds_.add({.lows = {0}});
    TraceState third = std::exchange(state_, first);
    for (auto& [key, value] : state_.values) {
      const auto moved = second.values.find(key);
      if (moved == second.values.end() || moved->second == value) continue;
      value = is_rehearsal ? Symbolic{.region = value.region}
                           : arithmetic_.in_turn(counter, value, moved->second, third.values[key]);
    }
    if (!is_rehearsal) turn_of(node, &counter);
  }

  void leave(const Node& node) {
    if (!node.children.empty()) {
      const Symbolic value = calls_.back().returns_place ? place_of(node.children[0]) : value_of(node.children[0]);
      Call& current = calls_.back();
      current.result = current.result
                           ? arithmetic_.either(*current.result, current.result_conditions, value, state_.conditions)
                           : value;
      current.result_conditions = state_.conditions;
    }
    state_.has_left = true;
  }

  Symbolic call(const Node& node) {
    if (node.id < 0 || node.text == "operator=" || calls_.size() > deepest_traced_call || --nodes_left_ <= 0)
      return library_call(node);
    const SurveyedFunction& function = survey_.functions[node.id];
    std::span<const Node> arguments = node.children;
    Call frame{.returns_place = function.returns_reference};
    if (function.is_method && !arguments.empty()) {
      frame.self = arguments[0].type == Node::Type::pointer ? value_of(arguments[0]) : place_of(arguments[0]);
      arguments = arguments.subspan(1);
    }
    for (std::size_t i = 0; i < std::min(arguments.size(), function.parameters.size()); ++i) {
      declare(function.parameters[i], &arguments[i]);
    }
    const Conditions outside = state_.conditions;
    const bool had_left = state_.has_left;
    calls_.push_back(std::move(frame));
    value_of(function.body);
    Symbolic result = calls_.back().result.value_or(Symbolic());
    calls_.pop_back();
    state_.conditions = outside;
    state_.has_left = had_left;
    return result;
  }

  Polynomial global_index(std::size_t axis) {
    return log_.launch_value("blockIdx", axis) * log_.launch_value("blockDim", axis) +
           log_.launch_value("threadIdx", axis);
  }

  // OpenCL's work-item functions, and those of CUDA's co-operative groups.
  std::optional<Polynomial> position_call(const Node& node, const std::vector<Symbolic>& values) {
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

  Symbolic atomic_call(const Node& node, const Symbolic& place) {
    for (const bool writes : {false, true}) record(place, node.children[0].element_size, writes);
    const std::string name = lower_case(node.text);
    const bool counts = name.find("add") != std::string::npos || name.find("inc") != std::string::npos;
    if (node.type != Node::Type::integer || !counts || place.region.empty()) return {};
    log_.footprint().regions[place.region].is_counter = true;
    return {bounds_.add({.lows = {0}, .loaded_from = place.region})};
  }

  Symbolic library_call(const Node& node) {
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
    log_.footprint().has_grid_barrier |= name == "grid_group::sync";
    for (const std::string_view part : {"sqrt", "log", "pow"}) {
      log_.footprint().needs_positive_data |= name.find(part) != std::string::npos;
    }
    const auto number = [&](std::size_t i) {
      return i < values.size() && values[i].region.empty() ? values[i].number : std::nullopt;
    };
    if (node.type == Node::Type::integer) {
      if (is_among(name, {"min", "umin", "max", "umax"}))
        return {arithmetic_.apply(name.substr(name.size() - 3), number(0), number(1))};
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

  const FootprintQuery& query_;
  const Survey& survey_;
  Bounds bounds_;
  AccessLog log_;
  SymbolicArithmetic arithmetic_;
  TraceState state_;
  std::map<std::string, Symbolic> arrays_;
  std::vector<Call> calls_;
  int rehearsals_ = 0;
  int nodes_left_ = most_traced_nodes;
};

}  // namespace

std::string element_key(const std::string& array, std::size_t index) {
  return index == 0 ? array : array + "." + std::to_string(index);
}

Footprint trace_footprint(const FootprintQuery& query) {
  Footprint first = KernelTrace(query, {}).run();
  if (first.folded == FoldedAxes()) return first;
  return KernelTrace(query, first.folded).run();
}

}  // namespace warpfit::scaffold
