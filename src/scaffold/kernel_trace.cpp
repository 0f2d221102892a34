#include "scaffold/kernel_trace.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace warpfit::scaffold {
namespace {

bool is_comparison(std::string_view operation) { return is_among(operation, {"<", "<=", ">", ">=", "==", "!="}); }

std::string_view opposite_comparison(std::string_view comparison) {
  constexpr auto pairs = std::to_array<std::string_view>({"<", ">=", ">", "<=", "==", "!="});
  return pairs.at((std::ranges::find(pairs, comparison) - pairs.begin()) ^ 1);
}

}  // namespace

Footprint KernelTrace::run() {
  for (const Binding& binding : query_.bindings) {
    const std::string key = std::to_string(binding.variable) + binding.path;
    const Symbolic value = binding.region.empty() ? Symbolic{binding.integer} : Symbolic{Polynomial(0), binding.region};
    (binding.is_array ? arrays_ : state_.values)[key] = value;
    if (!binding.region.empty())
      log_.footprint().regions[binding.region] = {.element_bytes = binding.element_bytes,
                                                  .is_shared = binding.is_shared};
  }
  calls_.emplace_back();
  value_of(query_.kernel->body);
  for (const auto& [followed, other] : arithmetic_.alternatives()) log_.add_uses(followed, other);
  for (auto& entry : log_.footprint().regions) entry.second.is_unsure |= nodes_left_ <= 0;
  return std::move(log_.footprint());
}

Symbolic KernelTrace::value_of(const Node& node) {
  if (--nodes_left_ <= 0 || state_.has_left) return {};
  switch (node.kind) {
    case Node::Kind::constant:
      return constant(node);
    case Node::Kind::builtin:
      return launch_value(node.text);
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

Symbolic KernelTrace::constant(const Node& node) const {
  if (node.type != Node::Type::integer) return {};
  const auto symbol = query_.symbolic_constants.find(node.text);
  const bool is_symbol = symbol != query_.symbolic_constants.end() && symbol->second == node.value;
  return {is_symbol ? Polynomial::named(symbol->first) : Polynomial(node.value)};
}

// `field` is "threadIdx.x" or the like.
Symbolic KernelTrace::launch_value(std::string_view field) {
  return {log_.launch_value(field.substr(0, field.find('.')), std::min<std::size_t>(field.back() - 'x', 2))};
}

Symbolic KernelTrace::other(const Node& node) {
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

Symbolic KernelTrace::cast(const Node& node) {
  const Symbolic value = value_of(node.children[0]);
  if (node.type == Node::Type::floating) return {};
  return node.type == Node::Type::integer && !value.region.empty() ? Symbolic() : value;
}

Symbolic KernelTrace::unary(const Node& node) {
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

Symbolic KernelTrace::combined(std::string_view operation, const Symbolic& a, const Symbolic& b, const Node& result) {
  if (result.type == Node::Type::floating) return {};
  if (result.type != Node::Type::pointer && result.type != Node::Type::array) {
    return a.region.empty() && b.region.empty() ? Symbolic{arithmetic_.apply(operation, a.number, b.number)}
                                                : Symbolic();
  }
  if (!b.region.empty()) return advanced(b, a.number, result.element_size);
  return advanced(a, operation == "-" ? arithmetic_.apply("-", 0, b.number) : b.number, result.element_size);
}

Symbolic KernelTrace::binary(const Node& node) {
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
void KernelTrace::note_divisor(const Symbolic& dividend, const Symbolic& divisor) {
  if (!dividend.number || !divisor.number) return;
  if (*dividend.number == Polynomial::named(block_symbol(0)))
    log_.footprint().team_sizes.merge(divisor.number->names());
  if (!Bounds::varies(*dividend.number)) return;
  log_.footprint().shorten_rows.merge(divisor.number->lessening_names());
  if (divisor.number->terms().size() > 1) log_.footprint().row_terms.merge(divisor.number->names());
  log_.footprint().extents.merge(divisor.number->names());
  log_.footprint().divisors.merge(divisor.number->names());
}

// Evaluates a condition, and goes on along the path where it has the value `holds`.
void KernelTrace::assume(const Node& node, bool holds) {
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
    if (comparison == "==" || comparison == "!=") log_.note_equality(*a.number, *b.number);
    arithmetic_.assume(holds ? comparison : opposite_comparison(comparison), *a.number, *b.number, state_);
  }
}

Symbolic KernelTrace::branch(const Node& node) {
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

void KernelTrace::turn_of(const Node& loop, const Polynomial* counter) {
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
void KernelTrace::loop(const Node& node) {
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

void KernelTrace::leave(const Node& node) {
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

Symbolic KernelTrace::call(const Node& node) {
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

}  // namespace warpfit::scaffold
