#include "program/integer_use.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

namespace warpfit::program {
namespace {

using Syntax = SyntaxNode::Kind;

bool is_number(const SyntaxNode& node) {
  return node.type == SyntaxNode::Type::integer || node.type == SyntaxNode::Type::floating;
}

bool is_float(const SyntaxNode& node) { return node.type == SyntaxNode::Type::floating; }

bool is_arithmetic(std::string_view operation) {
  constexpr auto operations = std::to_array<std::string_view>({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"});
  return std::ranges::count(operations, operation) > 0;
}

bool is_assignment(std::string_view operation) {
  return operation == "=" || (operation.ends_with('=') && is_arithmetic(operation.substr(0, operation.size() - 1)));
}

// The variable that a place in memory is reached from: `x` in `x[i].speed` or `*(x + i)`. Null if there is none.
const SyntaxNode* root_of(const SyntaxNode& place) {
  if (place.kind == Syntax::variable) return &place;
  const bool is_step = place.kind == Syntax::subscript || place.kind == Syntax::member ||
                       (place.kind == Syntax::unary && place.text == "*") ||
                       (place.kind == Syntax::binary && place.text == "+");
  return is_step ? root_of(place.children.front()) : nullptr;
}

// Follows a value through the variables that depend on it. The order of statements is ignored, which can only make more
// of them depend on it.
class ValueFollower {
 public:
  ValueFollower(const Survey& survey, const SurveyedFunction& kernel, std::size_t argument)
      : survey_(survey), kernel_(kernel), dependent_({kernel.parameters.at(argument)}) {}

  bool may_steer() && {
    for (std::size_t known = 0; known < dependent_.size() && !may_steer_;) {
      known = dependent_.size();
      for (const SurveyedFunction& function : survey_.functions) follow(function.body);
    }
    return may_steer_;
  }

 private:
  // Whether the node's value depends on the one that is followed. A use that is not known to be harmless may steer.
  bool follow(const SyntaxNode& node) {
    if (node.kind == Syntax::variable) return dependent_.contains(node.id);
    // A switch, a lambda or a statement inside an expression: its parts do not say where their values go.
    if (node.kind == Syntax::other) {
      may_steer_ |= names_dependent_variable(node);
      return false;
    }
    std::vector<std::size_t> parts;
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      if (follow(node.children[i])) parts.push_back(i);
    }
    const bool discards_values = node.kind == Syntax::block || node.kind == Syntax::exit;
    if (parts.empty() || discards_values) return false;
    if (node.kind == Syntax::branch || node.kind == Syntax::loop) {
      may_steer_ |= !are_bodies(node, parts);
      return false;
    }
    may_steer_ |= !passes_it_on(node, parts);
    return true;
  }

  bool names_dependent_variable(const SyntaxNode& node) const {
    if (node.kind == Syntax::variable) return dependent_.contains(node.id);
    return std::ranges::any_of(node.children,
                               [this](const SyntaxNode& child) { return names_dependent_variable(child); });
  }

  static bool are_bodies(const SyntaxNode& statement, const std::vector<std::size_t>& parts) {
    const std::size_t first_body = statement.kind == Syntax::loop ? 3 : 1;
    return parts.front() >= first_body;
  }

  // `parts` are the children that depend on the value.
  bool passes_it_on(const SyntaxNode& node, const std::vector<std::size_t>& parts) {
    switch (node.kind) {
      case Syntax::cast:
        return is_number(node);
      case Syntax::unary:
        return is_number(node) && node.text != "!";
      case Syntax::conditional:
        return parts.front() != 0;
      case Syntax::declaration:
        return is_number(node) && is_kept_in(node.id);
      case Syntax::binary:
        return is_number(node) &&
               (is_assignment(node.text) ? is_stored_in(node.children.front()) : is_arithmetic(node.text));
      case Syntax::call:
        return is_passed_to(node, parts);
      default:
        return false;
    }
  }

  bool is_kept_in(int variable) {
    const SurveyedVariable& declared = survey_.variables.at(static_cast<std::size_t>(variable));
    dependent_.insert(variable);
    return declared.storage == SurveyedVariable::Storage::local && !declared.is_reference;
  }

  // What a buffer holds is never guarded, wherever it came from. Any other pointer might lead to a variable.
  bool is_stored_in(const SyntaxNode& place) {
    if (place.kind == Syntax::variable) return is_kept_in(place.id);
    const SyntaxNode* root = root_of(place);
    const bool is_through_pointer = root != nullptr && root->type == SyntaxNode::Type::pointer;
    if (!is_through_pointer || std::ranges::count(kernel_.parameters, root->id) == 0) return false;
    const SurveyedVariable& argument = survey_.variables.at(static_cast<std::size_t>(root->id));
    return argument.storage != SurveyedVariable::Storage::shared_pointer;
  }

  bool is_passed_to(const SyntaxNode& call, const std::vector<std::size_t>& parts) {
    if (call.id < 0) {
      // The library's functions of floats are mathematics. One that takes an integer may take it as a lane or an index.
      // One that takes a pointer, as modf does, may store it anywhere.
      return is_float(call) && std::ranges::all_of(call.children, is_number) &&
             std::ranges::all_of(parts, [&call](std::size_t i) { return is_float(call.children[i]); });
    }
    const SurveyedFunction& callee = survey_.functions.at(static_cast<std::size_t>(call.id));
    if (callee.is_method || callee.parameters.size() != call.children.size()) return false;
    return std::ranges::all_of(parts, [&](std::size_t i) { return is_kept_in(callee.parameters[i]); });
  }

  const Survey& survey_;
  const SurveyedFunction& kernel_;
  std::set<int> dependent_;
  bool may_steer_ = false;
};

// A compiler leaves out of the tree what it could not read.
bool is_whole(const Survey& survey) {
  const bool has_kernel_errors =
      !std::ranges::all_of(survey.kernels, [](const SurveyedKernel& kernel) { return kernel.first_error.empty(); });
  return !has_kernel_errors && survey.first_device_error.empty() && survey.unknown_names.empty();
}

}  // namespace

bool is_only_computed_with(const Survey& survey, const std::string& kernel, std::size_t argument) {
  if (!is_whole(survey)) return false;
  const auto function = std::ranges::find(survey.functions, kernel, &SurveyedFunction::instance);
  if (function == survey.functions.end() || argument >= function->parameters.size()) return false;
  return !ValueFollower(survey, *function, argument).may_steer();
}

}  // namespace warpfit::program
