// How a source's own host code launches a kernel, as far as that can be told without running it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/survey.hpp"

namespace warpfit::scaffold {

struct HostValue {
  double number = 0;
  std::string macro;  // The macro that it came from unchanged, if any.
};

// An index of Survey::variables, and the path of a field in it. The fields of `this` count as those of variable -1.
using HostVariable = std::pair<int, std::string>;
using HostVariables = std::set<HostVariable>;

// An expression of a problem file, once each of its variables has a name.
struct HostFormula {
  struct Piece {
    std::string text;  // For a variable, what the source calls it.
    std::optional<HostVariable> variable;
    std::optional<double> value;
    std::string macro;  // For a number: the macro or template parameter that gave it, if one did.
  };

  std::vector<Piece> pieces;
  int binding = 4;  // How tightly its outermost operator binds. An operand binds tighter than any.

  bool uses_any(const HostVariables& variables) const;
};

class LaunchSite {
 public:
  // The first launch of `kernel`, preferring one that names `instance`.
  LaunchSite(const Survey& survey, const std::string& kernel, const std::string& instance = "");

  bool exists() const { return launch_ != nullptr; }
  // Null where the launch is in a template that nothing instantiates.
  const SurveyedFunction* launched() const;

  std::optional<HostValue> grid(std::size_t axis) const { return dimension(0, axis); }
  std::optional<HostValue> block(std::size_t axis) const { return dimension(1, axis); }
  // `path` names a field, as in ".grid.nx".
  std::optional<HostValue> argument(std::size_t index, const std::string& path) const;
  // What the host copies to a device variable.
  std::optional<HostValue> symbol(int variable, const std::string& path) const;

  // The variable that a value of the launch is a copy of.
  std::optional<HostVariable> argument_variable(std::size_t index, const std::string& path) const;
  std::optional<HostVariable> block_variable(std::size_t axis) const;
  // How a value is computed from the `given` variables, and from whichever others that takes.
  std::optional<HostFormula> argument_formula(std::size_t index, const std::string& path,
                                              const HostVariables& given) const;
  std::optional<HostFormula> grid_formula(std::size_t axis, const HostVariables& given) const;

 private:
  // A value, and the path of the field in it that is meant.
  using Part = std::pair<const SyntaxNode*, std::string>;
  using BoundArguments = std::map<int, const SyntaxNode*>;

  // Variables may be assigned from each other in a circle.
  static constexpr int deepest_evaluation = 40;
  static constexpr int most_evaluation_steps = 5'000;

  static std::string axis_path(std::size_t axis);
  static std::optional<HostVariable> assigned_name(const SyntaxNode& node);
  static std::optional<Part> dimension_in(const SyntaxNode& node, const std::string& path);

  void index(const SyntaxNode& node);
  void collect_launches(const SyntaxNode& node, std::vector<const SyntaxNode*>& launches) const;
  std::optional<HostValue> dimension(std::size_t child, std::size_t axis) const;
  const SyntaxNode* argument_node(std::size_t index) const;
  std::optional<HostValue> evaluate(const SyntaxNode& node, const std::string& path) const;
  std::optional<HostValue> evaluate_variable(int id, const std::string& path) const;
  std::optional<HostValue> evaluate_operation(const SyntaxNode& node) const;
  std::optional<HostValue> evaluate_call(const SyntaxNode& node, const std::string& path) const;

  const SyntaxNode* returned_by(const SyntaxNode& call) const;
  BoundArguments bind_arguments(const SyntaxNode& call) const;

  // In host_formula.cpp.
  std::optional<Part> only_source(const HostVariable& variable) const;
  std::optional<HostVariable> origin_of(const SyntaxNode& node, const std::string& path) const;
  std::optional<HostFormula> formula_of(const SyntaxNode& whole, const std::string& whole_path,
                                        const HostVariables& given) const;
  HostFormula variable_formula(const HostVariable& variable, const HostVariables& given) const;
  std::optional<HostFormula> operation_formula(const SyntaxNode& node, const HostVariables& given) const;

  const Survey& survey_;
  const SyntaxNode* launch_ = nullptr;
  bool has_usable_values_ = true;
  // Everything that is assigned to a variable or to a field of it, in the source's order.
  std::map<HostVariable, std::vector<const SyntaxNode*>> sources_;
  mutable BoundArguments call_arguments_;
  mutable int depth_ = 0;
  mutable int steps_ = 0;
};

}  // namespace warpfit::scaffold
