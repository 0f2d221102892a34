#include "db/definition.hpp"

#include <algorithm>
#include <cmath>

#include "core/defaults.hpp"
#include "core/problem_record.hpp"
#include "db/devices.hpp"

namespace warpfit {
namespace {

ProblemRecord judging_record(const StoredProblem& problem) {
  ProblemRecord stored = problem.measured.value_or(problem.recorded.value_or(ProblemRecord{.name = problem.name}));
  if (!problem.current) return stored;
  if (problem.measured) return updated(stored, problem.current->record);
  // A recording may have sizes that the file does not name. The file's values and order stand.
  ProblemRecord record = problem.current->record;
  record.default_size = record.default_size.with(stored.default_size).with(record.default_size);
  return record;
}

bool reads_device(const Expression& expression) {
  return std::ranges::any_of(expression.names(), [](const std::string& name) { return name.starts_with("device."); });
}

bool reads_device(const StartSpec& rule) {
  if (rule.when && reads_device(*rule.when)) return true;
  return std::ranges::any_of(rule.values, [](const NamedExpression& value) { return reads_device(value.expression); });
}

}  // namespace

Definition::Definition(const StoredProblem& problem)
    : record_(judging_record(problem)),
      space_(space_of(record_)),
      default_rules_(default_rules_of(record_)),
      formulas_(formulas_of(record_)),
      cpu_size_(problem.current ? problem.current->cpu_size : problem.cpu_size),
      size_examples_(record_.default_size),
      keeps_words_as_text_(problem.measured.has_value()),
      device_facts_(problem.device_facts) {
  for (const std::string& text : record_.launch_limits) launch_limits_.emplace_back(text, Place{record_.location});
  const auto reads = [](const auto& part) { return reads_device(part); };
  reads_device_facts_ = std::ranges::any_of(space_.constraints, reads) || std::ranges::any_of(default_rules_, reads);

  for (const auto& [size, data] : problem.latest_data) data_by_size_[size] = data.text();
  for (const auto& [size, data] : record_.data_by_size) data_by_size_[size] = data.text();
  // A built-in or a recording may store sizes that the default size lacks.
  for (const Profile& profile : problem.profiles) {
    for (const auto& [name, value] : profile.context.size) {
      if (size_examples_.find(name) == nullptr) size_examples_.set(name, value);
    }
  }
}

std::string_view Definition::data_at(const Size& size) const {
  const auto found = data_by_size_.find(size.key());
  return found == data_by_size_.end() ? std::string_view() : found->second;
}

Size Definition::full_size(const Size& overrides, bool on_cpu) const {
  Size size = on_cpu ? record_.default_size.with(cpu_size_) : record_.default_size;
  for (const auto& [name, value] : overrides) {
    const Value* example = size_examples_.find(name);
    if (example == nullptr) {
      throw InputError("problem " + record_.name + ": " + unknown_name("size", name, record_.default_size.names()));
    }
    const bool takes_number = example->is_int() || example->is_float();
    if (takes_number && (value.is_string() || !std::isfinite(value.as_double()))) {
      throw InputError("problem " + record_.name + ": size " + name + " is a number, not '" + value.text() + "'");
    }
    // The tuner stores a word that reads as a number as a word. Recordings may have either.
    size.set(name, keeps_words_as_text_ && example->is_string() ? Value(value.text()) : value);
  }
  return size;
}

const NamedValues* Definition::stored_facts(const DeviceIdentity& device) const {
  const auto found = std::ranges::find(device_facts_, device, &DeviceFacts::device);
  return found == device_facts_.end() ? nullptr : &found->facts;
}

NamedValues Definition::facts_of(const DeviceIdentity& device) const {
  const DeviceFacts* nearest = nullptr;
  DeviceRank best{.kinship = Kinship::unrelated};
  NamedValues usual;
  for (const DeviceFacts& known : device_facts_) {
    if (known.device == DeviceIdentity{.is_cpu = device.is_cpu}) usual = known.facts;
    const DeviceRank rank = device_rank(device, known.device);
    if (rank.kinship == Kinship::unrelated || !(rank < best)) continue;
    nearest = &known;
    best = rank;
  }
  return device_scope(nearest == nullptr ? usual : usual.with(nearest->facts), device);
}

Configuration Definition::default_at(const Size& size, const NamedValues& facts) const {
  if (space_.constraints.empty() && default_rules_.empty()) return record_.defaults;
  try {
    return default_for(space_, default_rules_, record_.default_size.with(size).with(facts)).value_or(record_.defaults);
  } catch (const InputError&) {
    return record_.defaults;  // A rule needs a fact that nobody knows, or cannot be evaluated at this size.
  }
}

Configuration Definition::unlisted_values(const Configuration& config) const {
  Configuration unlisted;
  for (const auto& [name, value] : config) {
    const auto listed = record_.values.find(name);
    if (listed != record_.values.end() && std::ranges::count(listed->second, value) == 0) unlisted.set(name, value);
  }
  return unlisted;
}

NamedValues device_scope(const NamedValues& stored_facts, const DeviceIdentity& asked) {
  NamedValues scope = stored_facts;
  if (asked.units > 0) scope.set("device.units", asked.units);
  if (!asked.arch.empty()) scope.set("device.arch", asked.arch);
  return scope;
}

Configuration with_parameters_of(const Configuration& defaults, const Configuration& config, bool measured) {
  if (!measured || defaults.empty()) return defaults.with(config);
  Configuration current = defaults;
  for (const auto& [name, value] : config) {
    if (defaults.find(name) != nullptr) current.set(name, value);
  }
  return current;
}

}  // namespace warpfit
