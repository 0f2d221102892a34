// How a source's own host code launches a kernel, as far as that can be told without running it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/survey.hpp"

namespace warpfit::scaffold {

struct HostValue {
  double number = 0;
  std::string macro;  // The macro that it came from unchanged, if any.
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
  std::optional<HostValue> shared_bytes() const;
  // `path` names a field, as in ".grid.nx".
  std::optional<HostValue> argument(std::size_t index, const std::string& path) const;
  // Whether the blocks along `axis` are computed from an argument, as in `(height + 15) / 16`.
  bool grid_follows(std::size_t axis, std::size_t argument_index) const;
  // What the host copies to a device variable.
  std::optional<HostValue> symbol(int variable, const std::string& path) const;

 private:
  void index(const SyntaxNode& node);
  void collect_launches(const SyntaxNode& node, std::vector<const SyntaxNode*>& launches) const;
  std::optional<HostValue> dimension(std::size_t child, std::size_t axis) const;
  const SyntaxNode* argument_node(std::size_t index) const;
  bool grows_with(const SyntaxNode& node, const std::string& path, const std::pair<int, std::string>& name) const;
  std::optional<HostValue> evaluate(const SyntaxNode& node, const std::string& path) const;
  std::optional<HostValue> evaluate_variable(int id, const std::string& path) const;
  std::optional<HostValue> evaluate_operation(const SyntaxNode& node) const;
  std::optional<HostValue> evaluate_call(const SyntaxNode& node, const std::string& path) const;

  const Survey& survey_;

  const SyntaxNode* launch_ = nullptr;
  bool has_usable_values_ = true;
  // Everything that is assigned to a variable or to a field of it, in the source's order.
  std::map<std::pair<int, std::string>, std::vector<const SyntaxNode*>> sources_;
  mutable std::map<int, const SyntaxNode*> call_arguments_;
  mutable int depth_ = 0;
  mutable int steps_ = 0;
};

}  // namespace warpfit::scaffold
