#include "scaffold/launch_site.hpp"

#include <algorithm>
#include <cmath>

#include "scaffold/footprint.hpp"

namespace warpfit::scaffold {
namespace {

using HostKind = SyntaxNode::Kind;

// The axis that a path such as ".y" names, or npos.
std::size_t axis_of_path(const std::string& path) {
  return path.size() == 2 ? std::string_view("xyz").find(path[1]) : std::string::npos;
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

}  // namespace

std::string LaunchSite::axis_path(std::size_t axis) { return std::string(".") + "xyz"[axis]; }

// What the node would assign to, if it were an assignment's target.
std::optional<HostVariable> LaunchSite::assigned_name(const SyntaxNode& node) {
  if (node.kind == HostKind::variable) return HostVariable(node.id, "");
  if (node.kind == HostKind::self) return HostVariable(-1, "");
  if (node.kind == HostKind::cast || (node.kind == HostKind::unary && (node.text == "&" || node.text == "*"))) {
    return assigned_name(node.children[0]);
  }
  auto object = node.kind == HostKind::member ? assigned_name(node.children[0]) : std::nullopt;
  if (object) object->second += "." + node.text;
  return object;
}

// Where the node makes a dim3, the value that it gives the axis of `path`, or nothing if it leaves that at 1. Any other
// node is returned as it is.
std::optional<LaunchSite::Part> LaunchSite::dimension_in(const SyntaxNode& node, const std::string& path) {
  const std::size_t axis = axis_of_path(path);
  if (axis == std::string::npos) return Part{&node, path};
  if (node.type == SyntaxNode::Type::integer) return axis == 0 ? std::optional(Part{&node, ""}) : std::nullopt;
  if (node.kind != HostKind::construct || node.size != 3 * sizeof(unsigned)) return Part{&node, path};
  if (axis >= node.children.size() || is_left_out(node.children[axis])) return std::nullopt;
  return Part{&node.children[axis], ""};
}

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

const SyntaxNode* LaunchSite::argument_node(std::size_t index) const {
  // A launch's children are its grid, its block, its shared bytes, and then the kernel's arguments.
  const std::size_t child = 3 + index;
  return exists() && child < launch_->children.size() ? &launch_->children[child] : nullptr;
}

std::optional<HostValue> LaunchSite::argument(std::size_t index, const std::string& path) const {
  const SyntaxNode* node = argument_node(index);
  return node != nullptr ? evaluate(*node, path) : std::nullopt;
}

std::optional<HostValue> LaunchSite::symbol(int variable, const std::string& path) const {
  return evaluate_variable(variable, path);
}

std::optional<HostValue> LaunchSite::evaluate(const SyntaxNode& node, const std::string& path) const {
  if (depth_ == 0) steps_ = 0;
  if (!has_usable_values_ || depth_ >= deepest_evaluation || ++steps_ > most_evaluation_steps) return std::nullopt;
  ++depth_;
  std::optional<HostValue> value;
  const std::optional<Part> part = dimension_in(node, path);
  if (part != Part{&node, path}) {
    value = part ? evaluate(*part->first, part->second) : HostValue{1};
  } else if (node.kind == HostKind::construct) {
    if (path.empty() && node.children.size() == 1) value = evaluate(node.children[0], "");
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
  const SyntaxNode* result = returned_by(node);
  if (result == nullptr) return std::nullopt;
  const BoundArguments outer = bind_arguments(node);
  auto value = evaluate(*result, path);
  call_arguments_ = outer;
  return value;
}

// Null unless it calls a function of the user's that only returns an expression.
const SyntaxNode* LaunchSite::returned_by(const SyntaxNode& call) const {
  if (call.kind != HostKind::call || call.id < 0) return nullptr;
  const SurveyedFunction& callee = survey_.functions[call.id];
  const std::vector<SyntaxNode>& statements = callee.body.children;
  if (callee.parameters.size() != call.children.size() || statements.size() != 1) return nullptr;
  const bool returns_value = statements[0].kind == HostKind::exit && !statements[0].children.empty();
  return returns_value ? statements[0].children.data() : nullptr;
}

// Returns the bindings to restore after the call.
LaunchSite::BoundArguments LaunchSite::bind_arguments(const SyntaxNode& call) const {
  BoundArguments outer = call_arguments_;
  const std::vector<int>& parameters = survey_.functions[call.id].parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) call_arguments_[parameters[i]] = &call.children[i];
  return outer;
}

}  // namespace warpfit::scaffold
