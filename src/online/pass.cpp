#include "online/pass.hpp"

namespace warpfit::online {
namespace {

constexpr const char* pass_metric = "tuning_pass";
constexpr const char* steps_metric = "steps_per_sample";

std::int64_t count_in(const Outcome& outcome, const char* metric) {
  const Value* value = outcome.metrics.find(metric);
  return value != nullptr ? value->as_int() : 1;
}

}  // namespace

Pass Pass::of(const Outcome& outcome) {
  return {count_in(outcome, pass_metric), static_cast<int>(count_in(outcome, steps_metric))};
}

Pass Pass::latest_in(const Store& store, const Context& context) {
  Pass latest{.number = 0};
  store.for_each_trial(context, Detail::brief, [&latest](const Trial& trial) {
    const Pass pass = of(trial.outcome);
    if (trial.outcome.ok() && pass.number > latest.number) latest = pass;
  });
  return latest.number > 0 ? latest : Pass();
}

void Pass::label(Outcome& outcome) const {
  if (number > 1) outcome.metrics.set(pass_metric, number);
  if (steps_per_sample > 1) outcome.metrics.set(steps_metric, steps_per_sample);
}

}  // namespace warpfit::online
