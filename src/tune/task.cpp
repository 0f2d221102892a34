#include "tune/task.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "problems/problem_kind.hpp"
#include "tune/core/make_job.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

bool has_size(const Problem& problem, const std::string& name) { return problem.size.find(name) != nullptr; }

bool has_parameter(const Problem& problem, const std::string& name) {
  return std::ranges::count(problem.space.parameters, name, &Parameter::name) > 0;
}

void check_problem_has(const Problem& problem, const Objective& objective) {
  std::vector<std::string> known = metric_names(problem);
  known.emplace_back("time");
  for (const MeterKind& meter : meter_kinds()) known.insert(known.end(), meter.metrics.begin(), meter.metrics.end());
  if (std::ranges::count(known, objective.metric) == 0)
    throw InputError("--objective for " + problem.name + ": " + unknown_name("metric", objective.metric, known));
}

// The reference is built with the default configuration, so what was wrong beside the old one may be right.
// The problem's record shows the change only to the first run after it; a profile shows it at its own size and device.
bool has_other_reference(const Problem& problem, const Job& job, const Store& store) {
  const std::optional<Profile> profile = store.incumbent(job.context, job.settings.objective.text());
  if (profile && profile->baseline && !(profile->baseline->config == job.defaults)) return true;
  const Configuration defaults = problem.space.defaults();
  return std::ranges::any_of(store.problems(), [&](const ProblemRecord& record) {
    return record.name == problem.name && !(record.defaults == defaults);
  });
}

}  // namespace

std::vector<Task> plan_tasks(const std::vector<Task>& problems, const std::vector<Size>& sizes,
                             const std::vector<std::string>& settings, const Objective& objective) {
  std::vector<Task> tasks;
  for (const Task& named : problems) {
    const Problem& problem = named.problem;
    // A name that no problem has is let through, to be refused with the nearest spelling.
    const auto applies = [&](bool (*has)(const Problem&, const std::string&), const std::string& name) {
      return has(problem, name) ||
             std::ranges::none_of(problems, [&](const Task& other) { return has(other.problem, name); });
    };
    check_problem_has(problem, objective);
    std::vector<std::string> own_settings = settings;
    std::erase_if(own_settings, [&](const std::string& setting) {
      return !applies(has_parameter, std::string(trim(split(setting, '=').front())));
    });

    for (const Size& given : sizes) {
      Task task{.word = named.word, .problem = problem, .narrowed = narrowed(problem.space, own_settings)};
      for (const auto& [name, value] : given) {
        if (applies(has_size, name)) task.overrides.set(name, value);
      }
      resolve_size(problem, false, task.overrides);
      const auto is_same = [&task](const Task& other) {
        return other.word == task.word && other.overrides == task.overrides;
      };
      if (std::ranges::none_of(tasks, is_same)) tasks.push_back(std::move(task));
    }
  }
  return tasks;
}

Space space_of(const Task& task, const Instance& instance) {
  const NamedValues constants = constants_of(instance);
  Space space(preferred_space(instance, task.narrowed), constants);
  if (!space.nearest(instance.defaults)) {
    throw JobError(fmt::format("--set leaves {} no valid configuration: {}", task.problem.name,
                               explain_empty_space(task.narrowed, constants)));
  }
  return space;
}

Job begin_job(const Task& task, const Instance& instance, const Workload* workload, const Context& context,
              const SearchSettings& settings, Store& store) {
  const Problem& problem = task.problem;
  Job job = make_job(instance, task.narrowed, context, settings);
  if (workload != nullptr) {
    for (Baseline& baseline : workload->baselines(instance.defaults))
      job.suggestions.push_back(std::move(baseline.config));
  }
  RetryRules& retry = job.settings.retry;
  retry.wrong = has_other_reference(problem, job, store);
  retry.if_none_worked = true;

  const Size cpu_size = stored_size(problem, problem.size.with(problem.cpu_size));
  store.put_problem(record_of(problem, context, stored_size(problem, problem.size)), Origin::measured, cpu_size);
  return job;
}

}  // namespace warpfit
