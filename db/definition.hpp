// The problem by which stored results are judged: its file where that is at hand, or else its last record.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "db/stored_problem.hpp"

namespace warpfit {

// Immutable, so any thread may ask.
class Definition {
 public:
  explicit Definition(const StoredProblem& problem);

  const ProblemRecord& record() const { return record_; }
  const SpaceSpec& space() const { return space_; }
  const std::vector<Expression>& constraints() const { return space_.constraints; }
  const std::vector<Expression>& launch_limits() const { return launch_limits_; }
  const std::vector<StartSpec>& default_rules() const { return default_rules_; }
  const std::vector<NamedExpression>& formulas() const { return formulas_; }
  // The data part of the fingerprint at that size. It is empty where that is not known.
  std::string_view data_at(const Size& size) const;

  // The problem's default size with these overrides. Throws InputError for a size that the problem does not have, or
  // for a word where it has a number.
  Size full_size(const Size& overrides, bool on_cpu) const;
  // The `device.*` values that were stored for this very device, or null.
  const NamedValues* stored_facts(const DeviceIdentity& device) const;
  // The best that is known of any device: from its hardware, else its architecture, else what is usual.
  NamedValues facts_of(const DeviceIdentity& device) const;
  // Whether a constraint or a rule of the default reads a `device.*` value.
  bool reads_device_facts() const { return reads_device_facts_; }
  // The configuration that `tune` and `run` start from there. Where none is valid, it is the declared one.
  Configuration default_at(const Size& size, const NamedValues& facts) const;
  // Those of its values that the problem does not list. A record that has no lists allows every value.
  Configuration unlisted_values(const Configuration& config) const;

 private:
  ProblemRecord record_;
  SpaceSpec space_;
  std::vector<Expression> launch_limits_;
  std::vector<StartSpec> default_rules_;
  std::vector<NamedExpression> formulas_;
  Size cpu_size_;
  Size size_examples_;  // A value for every size that may be asked for.
  bool keeps_words_as_text_;
  bool reads_device_facts_ = false;
  std::map<std::string, std::string> data_by_size_;
  std::vector<DeviceFacts> device_facts_;
};

// What constraints may read besides sizes and parameters: the facts that were stored, with the asked device's own.
NamedValues device_scope(const NamedValues& stored_facts, const DeviceIdentity& asked);

// A stored configuration with the parameters that the problem has now. One that it lacks gets its default. A recording
// keeps the parameters that only it has.
Configuration with_parameters_of(const Configuration& defaults, const Configuration& config, bool measured);

}  // namespace warpfit
