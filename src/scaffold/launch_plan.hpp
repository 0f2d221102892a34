// The parameters, sizes and launch shape of a draft, chosen so that the kernel runs within its buffers.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scaffold/kernel_inputs.hpp"

namespace warpfit::scaffold {

// A buffer's integers are random and below 100, unless they are indexes.
constexpr double largest_default_integer = 99;
// No size is cut below this, and a smaller number in the source is more likely a width or an offset.
constexpr double smallest_size = 16;

std::vector<Value> whole_values(const std::set<double>& numbers);

struct PlannedSize {
  std::string name;
  double value = 0;
  double cpu_value = 0;
  int rank = 1;                        // 2 for the pitch of a plane, which spans two extents.
  std::optional<double> source_value;  // What the source's own host code or macro gives it.
};

struct PlannedAxis {
  std::string block_parameter;  // Empty where the block has a fixed number of threads along this axis.
  double threads = 1;
  // The grid is `extent` over `step`, rounded up. The step is in terms of the block's symbol.
  Polynomial extent = 1;
  Polynomial step = 1;
  bool is_guarded = false;  // The kernel itself stops at `extent`.

  Polynomial block() const {
    return block_parameter.empty() ? Polynomial(threads) : Polynomial::named(block_parameter);
  }
};

class LaunchPlan {
 public:
  // Decides the use of each of `chosen`'s settings, and adds those for the block's size.
  LaunchPlan(ChosenKernel& chosen, const KernelInputs& inputs, const LaunchSite& site, NamePool& names);

  const Footprint& footprint() const { return footprint_; }
  const std::vector<PlannedSize>& sizes() const { return sizes_; }
  const std::array<PlannedAxis, axis_count>& axes() const { return axes_; }
  // Why the block's size is not searched, if it is not.
  const std::string& fixed_block_reason() const { return fixed_block_reason_; }

  // Its size's name, or the number chosen for it.
  Polynomial integer_value(const KernelInput& input) const { return integers_.at(input.name); }
  double other_value(const KernelInput& input) const;
  // The size below which a buffer's integers lie, if the kernel uses them as indexes into other buffers.
  std::optional<Polynomial> index_limit(const std::string& buffer) const;
  // Twice what the threads would need with an element each. It is for buffers whose use could not be followed.
  Polynomial generous_count() const;

  // In sizes and parameters.
  Polynomial in_parameters(const Polynomial& value) const;
  // In sizes alone, and large enough for every configuration.
  Polynomial in_sizes(const Polynomial& value) const;
  // Those of `candidates`, which are in sizes, that can be the largest.
  std::vector<Polynomial> largest(std::vector<Polynomial> candidates) const;
  // The footprint of another kernel that takes the same arguments.
  Footprint trace(const SurveyedFunction& kernel) const;

 private:
  Setting* setting_named(const std::string& name) const;
  double value_of(const std::string& name) const;
  double evaluated(const Polynomial& value) const;
  Polynomial without_parameters(const Polynomial& value) const;
  void classify_integers();
  void rank_strides();
  void classify_settings();
  std::string tied_setting(std::size_t axis) const;
  void choose_block(std::size_t axis);
  void choose_block_values(std::size_t axis);
  void choose_grid(std::size_t axis);
  void forget_sizes_of_one_block();
  bool fits_fixed_arrays(const std::string& symbol) const;
  void choose_sizes(bool for_cpu);

  ChosenKernel& chosen_;
  const KernelInputs& inputs_;
  const LaunchSite& site_;
  NamePool& names_;
  Footprint footprint_;
  std::vector<PlannedSize> sizes_;
  std::array<PlannedAxis, axis_count> axes_;
  std::map<std::string, Polynomial> integers_;
  std::map<std::string, double> trial_values_;  // Of symbols, while choices are compared.
  bool has_grid_ = false;
  std::string fixed_block_reason_;
};

}  // namespace warpfit::scaffold
