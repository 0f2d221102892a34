#include "scaffold/launch_site.hpp"

#include <algorithm>
#include <cmath>

#include "scaffold/footprint.hpp"

namespace warpfit::scaffold {
namespace {

using HostKind = SyntaxNode::Kind;

// Variables may be assigned from each other in a circle.
constexpr int deepest_evaluation = 40;
constexpr int most_evaluation_steps = 5'000;

std::string axis_path(std::size_t axis) { return std::string(".") + "xyz"[axis]; }

// The axis that a path such as ".y" names, or npos.
std::size_t axis_of_path(const std::string& path) {
  return path.size() == 2 ? std::string_view("xyz").find(path[1]) : std::string::npos;
}

// The variable and the path of an assignment's target. The fields of `this` count as those of variable -1.
std::optional<std::pair<int, std::string>> assigned_name(const SyntaxNode& node) {
  if (node.kind == HostKind::variable) return std::pair(node.id, std::string());
  if (node.kind == HostKind::self) return std::pair(-1, std::string());
  if (node.kind == HostKind::cast || (node.kind == HostKind::unary && (node.text == "&" || node.text == "*"))) {
    return assigned_name(node.children[0]);
  }
  auto object = node.kind == HostKind::member ? assigned_name(node.children[0]) : std::nullopt;
  if (object) object->second += "." + node.text;
  return object;
}

std::optional<double> host_arithmetic(const std::string& operation, double a, double b, bool is_integer) {
  if (operation == "+") return a + b;
  if (operation == "-") return a - b;
  if (operation == "*") return a * b;
  if (operation == "/" && b != 0) return is_integer ? std::trunc(a / b) : a / b;
  if (operation == "%" && b != 0) return std::fmod(a, b);
  if (operation == "<<") return a * std::exp2(b);
  if (operation == ">>") return std::floor(a / std::exp2(b));
  if (operation == "<" || operation == ">=") return (a < b) == (operation == "<");
  if (operation == ">" || operation == "<=") return (a > b) == (operation == ">");
  if (operation == "==" || operation == "!=") return (a == b) == (operation == "==");
  if (operation == "min" || operation == "max") return operation == "min" ? std::min(a, b) : std::max(a, b);
  return std::nullopt;
}

bool is_left_out(const SyntaxNode& argument) {
  return argument.kind == HostKind::other && argument.children.empty() && argument.text.empty();
}

// As in `dim3 block;`, which only declares a variable for later assignments.
bool is_default_constructed(const SyntaxNode* value) {
  return value->kind == HostKind::construct && std::ranges::all_of(value->children, is_left_out);
}

const SyntaxNode* last_returned(const SyntaxNode& body) {
  if (body.children.size() != 1 || body.children[0].kind != HostKind::exit) return nullptr;
  return body.children[0].children.empty() ? nullptr : body.children[0].children.data();
}

}  // namespace

LaunchSite::LaunchSite(const Survey& survey, const std::string& kernel, const std::string& instance) : survey_(survey) {
  for (std::size_t id = 0; id < survey.variables.size(); ++id) {
    for (const SyntaxNode& value : survey.variables[id].initializer) sources_[{id, ""}].push_back(&value);
  }
  for (const SurveyedFunction& function : survey.functions) index(function.body);
  std::vector<const SyntaxNode*> launches;
  for (const SurveyedFunction& function : survey.functions) collect_launches(function.body, launches);
  int best = 0;
  for (const SyntaxNode* launch : launches) {
    const std::string launched = launch->id < 0 ? "" : survey.functions[launch->id].instance;
    const int rank = launch->text != kernel ? 0 : launched.empty() ? 1 : launched != instance ? 2 : 3;
    if (rank > best) launch_ = launch;
    best = std::max(best, rank);
  }
  // The program changes these values before it launches, as in a loop that divides them down, so none can be trusted.
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    if (block(axis).value_or(HostValue()).number > most_block_threads) has_usable_values_ = false;
  }
}

void LaunchSite::index(const SyntaxNode& node) {
  const std::vector<SyntaxNode>& children = node.children;

  if (node.kind == HostKind::declaration && !children.empty()) sources_[{node.id, ""}].push_back(children.data());
  const bool assigns = (node.kind == HostKind::binary && node.text == "=") || node.text == "operator=" ||
                       node.text.ends_with("MemcpyToSymbol");
  if (const auto target = assigns && children.size() >= 2 ? assigned_name(children[0]) : std::nullopt) {
    sources_[*target].push_back(&children[1]);
  }
  if (node.kind == HostKind::call && node.id >= 0) {
    const SurveyedFunction& callee = survey_.functions[node.id];
    const std::size_t first = callee.is_method ? 1 : 0;
    for (std::size_t i = first; i < std::min(children.size(), callee.parameters.size() + first); ++i) {
      sources_[{callee.parameters[i - first], ""}].push_back(&children[i]);
    }
  }
  for (const SyntaxNode& child : children) index(child);
}

// The branch that the source's default values take comes first.
void LaunchSite::collect_launches(const SyntaxNode& node, std::vector<const SyntaxNode*>& launches) const {
  if (node.kind == HostKind::launch) launches.push_back(&node);
  const std::size_t first = launches.size();
  std::size_t last_branch = first;
  for (const SyntaxNode& child : node.children) {
    last_branch = launches.size();
    collect_launches(child, launches);
  }
  if (node.kind != HostKind::branch || node.children.size() < 3 || last_branch == first) return;
  if (const auto condition = evaluate(node.children[0], ""); condition && condition->number == 0) {
    std::rotate(launches.begin() + static_cast<std::ptrdiff_t>(first),
                launches.begin() + static_cast<std::ptrdiff_t>(last_branch), launches.end());
  }
}

const SurveyedFunction* LaunchSite::launched() const {
  const bool is_known = exists() && launch_->id >= 0 && !survey_.functions[launch_->id].instance.empty();
  return is_known ? &survey_.functions[launch_->id] : nullptr;
}

std::optional<HostValue> LaunchSite::dimension(std::size_t child, std::size_t axis) const {
  const auto value = exists() ? evaluate(launch_->children[child], axis_path(axis)) : std::nullopt;
  return value && value->number >= 1 ? value : std::nullopt;
}

std::optional<HostValue> LaunchSite::shared_bytes() const {
  return exists() ? evaluate(launch_->children[2], "") : std::nullopt;
}

const SyntaxNode* LaunchSite::argument_node(std::size_t index) const {
  // A launch's children are its grid, its block, its shared bytes, and then the kernel's arguments.
  const std::size_t child = 3 + index;
  return exists() && child < launch_->children.size() ? &launch_->children[child] : nullptr;
}

std::optional<HostValue> LaunchSite::argument(std::size_t index, const std::string& path) const {
  const SyntaxNode* node = argument_node(index);
  return node != nullptr ? evaluate(*node, path) : std::nullopt;
}

bool LaunchSite::grid_follows(std::size_t axis, std::size_t argument_index) const {
  const SyntaxNode* node = argument_node(argument_index);
  if (node == nullptr) return false;
  const auto name = assigned_name(*node);
  steps_ = 0;
  return name && grows_with(launch_->children[0], axis_path(axis), *name);
}

bool LaunchSite::grows_with(const SyntaxNode& node, const std::string& path,
                            const std::pair<int, std::string>& name) const {
  if (depth_ >= deepest_evaluation || ++steps_ > most_evaluation_steps) return false;
  const auto follows = [&](const SyntaxNode& part, const std::string& part_path) {
    ++depth_;
    const bool found = grows_with(part, part_path, name);
    --depth_;
    return found;
  };
  const std::size_t axis = axis_of_path(path);
  if (axis != std::string::npos) {
    if (node.type == SyntaxNode::Type::integer) return axis == 0 && follows(node, "");
    if (node.kind == HostKind::construct) return axis < node.children.size() && follows(node.children[axis], "");
  }
  if (node.kind == HostKind::cast) return follows(node.children[0], path);
  if (const auto variable = assigned_name(node)) {
    const std::string whole = variable->second + path;
    if (std::pair(variable->first, whole) == name) return true;
    for (std::size_t length = whole.size();; length = whole.rfind('.', length - 1)) {
      const auto found = sources_.find({variable->first, whole.substr(0, length)});
      const auto leads_to_it = [&](const SyntaxNode* source) { return follows(*source, whole.substr(length)); };
      if (found != sources_.end() && std::ranges::any_of(found->second, leads_to_it)) return true;
      if (length == 0) return false;
    }
  }
  // The dividend comes first, both in a quotient and in a call that rounds one up.
  return path.empty() && !node.children.empty() && follows(node.children[0], "");
}

std::optional<HostValue> LaunchSite::symbol(int variable, const std::string& path) const {
  return evaluate_variable(variable, path);
}

std::optional<HostValue> LaunchSite::evaluate(const SyntaxNode& node, const std::string& path) const {
  if (depth_ == 0) steps_ = 0;
  if (!has_usable_values_ || depth_ >= deepest_evaluation || ++steps_ > most_evaluation_steps) return std::nullopt;
  ++depth_;
  std::optional<HostValue> value;
  const std::size_t axis = axis_of_path(path);
  if (node.kind == HostKind::construct) {
    // Only a dim3's fields are known by position. Those that it leaves out are 1.
    const bool is_dim3 = axis != std::string::npos && node.size == 3 * sizeof(unsigned);
    if (is_dim3) {
      const bool is_given = axis < node.children.size() && !is_left_out(node.children[axis]);
      value = is_given ? evaluate(node.children[axis], "") : HostValue{1};
    }
    if (path.empty() && node.children.size() == 1) value = evaluate(node.children[0], "");
  } else if (node.type == SyntaxNode::Type::integer && axis != std::string::npos) {
    value = axis == 0 ? evaluate(node, "") : HostValue{1};
  } else if (node.kind == HostKind::constant) {
    value = {node.value, node.text};
  } else if (node.kind == HostKind::cast) {
    value = evaluate(node.children[0], path);
    if (value && node.type == SyntaxNode::Type::integer) value->number = std::trunc(value->number);
  } else if (const auto name = assigned_name(node)) {
    value = evaluate_variable(name->first, name->second + path);
  } else if (node.kind == HostKind::call) {
    value = evaluate_call(node, path);
  } else if (path.empty()) {
    value = evaluate_operation(node);
  }
  --depth_;
  return value && std::isfinite(value->number) ? value : std::nullopt;
}

// The order of statements is ignored. A field's own assignment wins, and then the first value that is not zero, since
// zero is what a variable holds until the command line or a file sets it.
std::optional<HostValue> LaunchSite::evaluate_variable(int id, const std::string& path) const {
  if (const auto bound = call_arguments_.find(id); bound != call_arguments_.end())
    return evaluate(*bound->second, path);
  bool is_assigned = false;
  for (std::size_t length = path.size();; length = path.rfind('.', length - 1)) {
    if (const auto found = sources_.find({id, path.substr(0, length)}); found != sources_.end()) {
      const bool has_value = !std::ranges::all_of(found->second, is_default_constructed);
      is_assigned |= has_value;
      bool all_zero = has_value;
      for (const SyntaxNode* source : found->second) {
        if (is_assigned && is_default_constructed(source)) continue;
        auto value = evaluate(*source, path.substr(length));
        if (value && value->number != 0) return value;
        all_zero &= value.has_value();
      }
      if (all_zero) return HostValue{0};
      // A field that only an option overwrites still has the default that the whole variable was given.
    }
    if (length == 0) return std::nullopt;
  }
}

std::optional<HostValue> LaunchSite::evaluate_operation(const SyntaxNode& node) const {
  const auto first = node.children.empty() ? std::nullopt : evaluate(node.children[0], "");
  if (node.kind == HostKind::conditional) {
    if (first) return evaluate(node.children[first->number != 0 ? 1 : 2], "");
    // As in `argc > 1 ? atoi(argv[1]) : 1024`, where only the default is known.
    const auto if_true = evaluate(node.children[1], "");
    return if_true ? if_true : evaluate(node.children[2], "");
  }
  if (!first) return std::nullopt;
  if (node.kind == HostKind::unary && node.text == "-") return HostValue{-first->number};
  const auto second = node.children.size() == 2 ? evaluate(node.children[1], "") : std::nullopt;
  const auto result =
      second ? host_arithmetic(node.text, first->number, second->number, node.type == SyntaxNode::Type::integer)
             : std::nullopt;
  return result ? std::optional(HostValue{*result}) : std::nullopt;
}

std::optional<HostValue> LaunchSite::evaluate_call(const SyntaxNode& node, const std::string& path) const {
  if (node.id < 0) {
    const auto argument = node.children.size() == 1 ? evaluate(node.children[0], "") : std::nullopt;
    if (argument && node.text.starts_with("ceil")) return HostValue{std::ceil(argument->number)};
    if (argument && node.text.starts_with("sqrt")) return HostValue{std::sqrt(argument->number)};
    return evaluate_operation(node);
  }
  const SurveyedFunction& callee = survey_.functions[node.id];
  const SyntaxNode* result = last_returned(callee.body);
  if (result == nullptr || callee.parameters.size() != node.children.size()) return std::nullopt;
  const auto outer = call_arguments_;
  for (std::size_t i = 0; i < node.children.size(); ++i) call_arguments_[callee.parameters[i]] = &node.children[i];
  auto value = evaluate(*result, path);
  call_arguments_ = outer;
  return value;
}

}  // namespace warpfit::scaffold
