#include "tune/core/make_job.hpp"

#include "workload/instance.hpp"

namespace warpfit {

Job make_job(const Instance& instance, const SpaceSpec& searched, const Context& context,
             const SearchSettings& settings) {
  const NamedValues constants = constants_of(instance);
  Job job{.context = context,
          .space = Space(preferred_space(instance, searched), constants),
          .whole_space = Space(instance.problem.space, constants),
          .defaults = instance.defaults,
          .starts = {instance.defaults},
          .metrics = {.formulas = instance.problem.metrics, .constants = constants},
          .device_facts = instance.device.facts(),
          .settings = settings};
  job.space = job.settings.shard.part_of(job.space);
  for (Configuration& start : starts_of(instance)) job.starts.push_back(std::move(start));
  job.settings.retry.without_objective = !job.meters_of_objective().empty();
  return job;
}

}  // namespace warpfit
