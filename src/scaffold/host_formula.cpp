// The part of a LaunchSite that reads how one value of the launch is computed from others.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scaffold/launch_site.hpp"

namespace warpfit::scaffold {
namespace {

// As in a problem file's expressions.
int binding_of(const std::string& operation) {
  if (operation == "*" || operation == "/" || operation == "%") return 3;
  if (operation == "+" || operation == "-") return 2;
  return operation == "<<" || operation == ">>" ? 1 : 0;
}

HostFormula number_formula(double number) {
  const bool is_whole = number == std::floor(number);
  return {{{.text = is_whole ? fmt::format("{:.0f}", number) : fmt::format("{}", number)}}};
}

void append_text(HostFormula& formula, std::string text) { formula.pieces.push_back({.text = std::move(text)}); }

void append_formula(HostFormula& formula, const HostFormula& part, bool in_parentheses) {
  if (in_parentheses) append_text(formula, "(");
  formula.pieces.insert(formula.pieces.end(), part.pieces.begin(), part.pieces.end());
  if (in_parentheses) append_text(formula, ")");
}

HostFormula called(const std::string& function, const std::vector<HostFormula>& arguments) {
  HostFormula call;
  for (const HostFormula& argument : arguments) {
    append_text(call, call.pieces.empty() ? function + "(" : ", ");
    append_formula(call, argument, false);
  }
  append_text(call, ")");
  return call;
}

}  // namespace

bool HostFormula::uses_any(const HostVariables& variables) const {
  return std::ranges::any_of(pieces,
                             [&](const Piece& piece) { return piece.variable && variables.contains(*piece.variable); });
}

std::optional<HostFormula> LaunchSite::argument_formula(std::size_t index, const std::string& path,
                                                        const HostVariables& given) const {
  const SyntaxNode* node = argument_node(index);
  steps_ = 0;
  return node != nullptr ? formula_of(*node, path, given) : std::nullopt;
}

std::optional<HostFormula> LaunchSite::grid_formula(std::size_t axis, const HostVariables& given) const {
  steps_ = 0;
  return exists() ? formula_of(launch_->children[0], axis_path(axis), given) : std::nullopt;
}

std::optional<HostVariable> LaunchSite::argument_variable(std::size_t index, const std::string& path) const {
  const SyntaxNode* node = argument_node(index);
  return node != nullptr ? origin_of(*node, path) : std::nullopt;
}

std::optional<HostVariable> LaunchSite::block_variable(std::size_t axis) const {
  return exists() ? origin_of(launch_->children[1], axis_path(axis)) : std::nullopt;
}

// What the variable, or the struct that holds it, is assigned, if that is one thing. With it comes the rest of the
// path.
std::optional<LaunchSite::Part> LaunchSite::only_source(const HostVariable& variable) const {
  const auto& [id, path] = variable;
  if (const auto bound = call_arguments_.find(id); bound != call_arguments_.end()) return {{bound->second, path}};
  for (std::size_t length = path.size();; length = path.rfind('.', length - 1)) {
    if (const auto found = sources_.find({id, path.substr(0, length)}); found != sources_.end()) {
      if (found->second.size() > 1) return std::nullopt;
      return {{found->second.front(), path.substr(length)}};
    }
    if (length == 0) return std::nullopt;
  }
}

// The first of the variables that a value was copied through, so that all its copies have one name.
std::optional<HostVariable> LaunchSite::origin_of(const SyntaxNode& node, const std::string& path) const {
  std::optional<HostVariable> origin;
  std::optional<Part> source = {{&node, path}};
  for (int copies = 0; source && copies < deepest_evaluation; ++copies) {
    source = dimension_in(*source->first, source->second);
    if (!source) break;
    const auto variable = assigned_name(*source->first);
    if (!variable) break;
    origin = {variable->first, variable->second + source->second};
    source = only_source(*origin);
  }
  return origin;
}

std::optional<HostFormula> LaunchSite::formula_of(const SyntaxNode& whole, const std::string& whole_path,
                                                  const HostVariables& given) const {
  if (!has_usable_values_ || depth_ >= deepest_evaluation || ++steps_ > most_evaluation_steps) return std::nullopt;
  const auto part = dimension_in(whole, whole_path);
  if (!part) return number_formula(1);
  const auto& [node, path] = *part;
  ++depth_;
  std::optional<HostFormula> formula;
  if (node->kind == SyntaxNode::Kind::constant) {
    formula = number_formula(node->value);
    formula->pieces.front().macro = node->text;
  } else if (node->kind == SyntaxNode::Kind::cast) {
    formula = formula_of(node->children[0], path, given);
    const bool truncates =
        node->type == SyntaxNode::Type::integer && node->children[0].type == SyntaxNode::Type::floating;
    if (formula && truncates) formula = called("int", {*formula});
  } else if (const auto variable = origin_of(*node, path)) {
    formula = variable_formula(*variable, given);
  } else if (path.empty()) {
    formula = operation_formula(*node, given);
  }
  --depth_;
  return formula;
}

// A variable is opened only as far as it takes to reach those that are given.
HostFormula LaunchSite::variable_formula(const HostVariable& variable, const HostVariables& given) const {
  if (const auto source = given.contains(variable) ? std::nullopt : only_source(variable)) {
    auto opened = formula_of(*source->first, source->second, given);
    if (opened && opened->uses_any(given)) return *opened;
  }
  const auto& [id, path] = variable;
  const std::string name = path.empty() && id >= 0 ? survey_.variables[id].name : path.substr(path.rfind('.') + 1);
  const std::optional<HostValue> value = evaluate_variable(id, path);
  return {{{.text = name,
            .variable = variable,
            .value = value ? std::optional(value->number) : std::nullopt,
            .macro = value ? value->macro : ""}}};
}

std::optional<HostFormula> LaunchSite::operation_formula(const SyntaxNode& node, const HostVariables& given) const {
  if (const SyntaxNode* result = returned_by(node)) {
    const auto outer = bind_arguments(node);
    auto formula = formula_of(*result, "", given);
    call_arguments_ = outer;
    return formula;
  }
  std::vector<HostFormula> operands;
  for (const SyntaxNode& child : node.children) {
    const auto operand = formula_of(child, "", given);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
  }
  if (node.kind == SyntaxNode::Kind::call) {
    if (operands.size() == 1 && node.text.starts_with("ceil")) return called("ceil", operands);
    if (operands.size() == 2 && (node.text == "min" || node.text == "max")) return called(node.text, operands);
  }
  const int binding = binding_of(node.text);
  if (node.kind != SyntaxNode::Kind::binary || binding == 0) return std::nullopt;
  HostFormula formula{.binding = binding};
  append_formula(formula, operands[0], operands[0].binding < binding);
  const bool rounds_down = node.text == "/" && node.type == SyntaxNode::Type::integer;
  append_text(formula, rounds_down ? " // " : " " + node.text + " ");
  append_formula(formula, operands[1], operands[1].binding <= binding);
  return formula;
}

}  // namespace warpfit::scaffold
