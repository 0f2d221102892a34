#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>

#include "cli/device_choice.hpp"
#include "cli/output.hpp"
#include "cli/tune_request.hpp"
#include "formats/t1.hpp"
#include "system/signals.hpp"
#include "system/stopwatch.hpp"
#include "tune/cluster_evaluator.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

constexpr double cpu_suite_s = 130;
constexpr std::int64_t most_jobs_ahead = 8;

Job make_job(const Task& task, const Instance& instance, const Context& context, const SearchSettings& settings) {
  const NamedValues constants = constants_of(instance);
  const Space space(task.narrowed, constants);
  if (!space.nearest(instance.defaults)) {
    throw JobError(fmt::format("--set leaves {} no valid configuration: {}", context.problem,
                               explain_empty_space(task.narrowed, constants)));
  }
  Job job{.context = context,
          .space = space,
          .whole_space = Space(task.problem.space, constants),
          .defaults = instance.defaults,
          .metrics = metrics_of(instance),
          .device_facts = instance.device.facts(),
          .settings = settings};
  job.space = job.settings.shard.part_of(space);
  if (!std::holds_alternative<CommandSpec>(task.problem.body)) {
    job.baselines = [instance](const Configuration& best) { return make_workload(instance)->baselines(best); };
  }
  return job;
}

ProblemRecord record_of(const Problem& problem, const Context& context) {
  ProblemRecord record{problem.name, context.fingerprint, problem.location, stored_size(problem, problem.size),
                       problem.space.defaults()};
  for (const Expression& constraint : problem.space.constraints) record.constraints.push_back(constraint.text());
  return record;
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

// The runs of one command: they share its time limit, and one that fails does not stop the rest.
class Campaign {
 public:
  Campaign(const TuneRequest& request, std::vector<TuneReport>& reports)
      : request_(request), reports_(reports), tasks_(plan_tasks(request)) {}

  const std::vector<Task>& tasks() const { return tasks_; }

  bool for_each_task(const std::function<void(const Task&)>& run) {
    bool all_done = true;
    for (; next_ < tasks_.size() && !asked_to_finish(); ++next_) {
      try {
        run(tasks_[next_]);
      } catch (const JobError& error) {
        if (tasks_.size() == 1) throw;
        notice(fmt::format("error: {}: {}", tasks_[next_].problem.name, error.what()));
        all_done = false;
      }
    }
    if (next_ == tasks_.size()) return all_done;
    notice(fmt::format("told to finish, so {} of {} runs were not begun; the same command resumes",
                       tasks_.size() - next_, tasks_.size()));
    return false;
  }

  // `runs_left` counts this one and those of its task that must wait for it.
  TuneReport run(const Task& task, const Instance& instance, const Context& context, Evaluator& evaluator,
                 std::size_t runs_left, bool alone) const {
    SearchSettings settings = request_.search;
    if (!settings.budget && !settings.seconds) {
      const T1Budget own = t1_budget(task.problem);
      settings.budget = own.configurations;
      settings.seconds = own.seconds;
    }
    if (request_.problems.empty() && context.device.is_cpu && !settings.seconds) settings.seconds = cpu_suite_s;
    if (settings.seconds) {
      settings.seconds = std::max(0.0, *settings.seconds - clock_.seconds()) /
                         static_cast<double>((tasks_.size() - next_) * runs_left);
    }
    Job job = make_job(task, instance, context, settings);
    Store store = Store::open_for_writing(request_.db, notice);
    job.settings.retry_wrong = has_other_reference(task.problem, job, store);
    const Size cpu_size = stored_size(task.problem, task.problem.size.with(task.problem.cpu_size));
    store.put_problem(record_of(task.problem, context), Origin::measured, cpu_size);

    const RepeatCommand repeat = [word = task.word, overrides = task.overrides, device = instance.device,
                                  options = request_.measure](const Configuration& config) {
      return run_command_line(word, device, overrides, options, config);
    };
    const std::string label = fmt::format("{} on {}", context.problem, instance.device.label());
    notice(fmt::format("tuning {} on {}{}{}", context.problem, context.device.name, context.size.empty() ? "" : " at ",
                       context.size.text()));
    ProgressPrinter progress(label, repeat, alone);
    return {tune(job, evaluator, store, progress), instance.device, repeat};
  }

  void add(TuneReport report) { reports_.push_back(std::move(report)); }

 private:
  const TuneRequest& request_;
  std::vector<TuneReport>& reports_;
  std::vector<Task> tasks_;
  std::size_t next_ = 0;
  Stopwatch clock_;
};

std::vector<std::vector<DeviceInfo>> identical_groups(const std::vector<DeviceInfo>& devices) {
  std::vector<std::vector<DeviceInfo>> groups;
  for (const DeviceInfo& device : devices) {
    const auto group = std::ranges::find_if(groups, [&device](const std::vector<DeviceInfo>& other) {
      return other.front().identity == device.identity && other.front().driver == device.driver;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(device);
  }
  return groups;
}

void tune_groups(Campaign& campaign, const Task& task, const std::vector<std::vector<DeviceInfo>>& groups,
                 MeasureOptions options) {
  options.jobs = std::max<std::int64_t>(1, options.compile_settings().jobs / std::ssize(groups));
  std::deque<MeasurementSetup> rigs;
  for (const std::vector<DeviceInfo>& group : groups) rigs.emplace_back(task.problem, group, task.overrides, options);

  // Where the host's clock counts, one search's compilers would disturb another's times.
  const bool together = rigs.size() > 1 && std::ranges::none_of(rigs, &MeasurementSetup::times_host);
  std::vector<std::future<TuneReport>> runs;
  runs.reserve(rigs.size());
  for (MeasurementSetup& setup : rigs) {
    const std::size_t runs_left = together ? 1 : rigs.size() - runs.size();
    runs.push_back(std::async(
        together ? std::launch::async : std::launch::deferred, [&campaign, &task, &setup, runs_left, together] {
          return campaign.run(task, setup.instance, setup.context, *setup.evaluator, runs_left, !together);
        }));
  }
  std::exception_ptr failure;
  for (std::future<TuneReport>& run : runs) {
    try {
      campaign.add(run.get());
    } catch (const JobError&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// Without a number in --device, the ranks of a node take its devices in turn.
DeviceInfo device_of_rank(const ClusterLink& link, const std::string& word, const Problem& problem) {
  const bool any = word.find_first_of(":,") == std::string::npos;
  std::vector<DeviceInfo> devices = choose_devices(word.empty() ? "all" : word, problem);
  if (any && !word.empty() && word != "all") devices = probe_backend(devices.front().identity.backend).devices;
  return devices[static_cast<std::size_t>(link.place_on_node()) % devices.size()];
}

void measure_for_cluster(const TuneRequest& request, ClusterLink& link) {
  std::optional<MeasurementSetup> setup;
  serve_rank(link, [&](std::size_t index) {
    setup.reset();
    const Task task = plan_tasks(request).at(index);
    const DeviceInfo device = device_of_rank(link, request.measure.device, task.problem);
    MeasureOptions options = request.measure;
    options.device = device.label();
    setup.emplace(task.problem, std::vector{device}, task.overrides, options);
    const std::int64_t ahead =
        setup->workload ? std::min<std::int64_t>(most_jobs_ahead, request.measure.compile_settings().jobs) : 0;
    return OpenedTask{{setup->context, setup->instance.device, static_cast<std::size_t>(1 + ahead)},
                      setup->evaluator.get()};
  });
}

}  // namespace

bool tune_on_devices(const TuneRequest& request, std::vector<TuneReport>& reports) {
  Campaign campaign(request, reports);
  std::map<std::string, std::vector<DeviceInfo>> devices;
  return campaign.for_each_task([&](const Task& task) {
    // The built-ins all run on the same devices, which need be found only once.
    std::vector<DeviceInfo>& chosen = devices[request.problems.empty() ? "" : task.word];
    if (chosen.empty()) chosen = choose_devices(request.measure.device, task.problem);
    tune_groups(campaign, task, identical_groups(chosen), request.measure);
  });
}

bool tune_on_cluster(const TuneRequest& request, ClusterLink& link, std::vector<TuneReport>& reports) {
  if (link.rank() != 0) {
    measure_for_cluster(request, link);
    return true;
  }
  const std::unique_ptr<ClusterLink, void (*)(ClusterLink*)> dismissal(
      &link, [](ClusterLink* ranks) { dismiss_ranks(*ranks); });
  Campaign campaign(request, reports);
  return campaign.for_each_task([&](const Task& task) {
    if (const auto* command = std::get_if<CommandSpec>(&task.problem.body);
        command != nullptr && (!command->build.empty() || !command->check.empty())) {
      throw InputError(command->place,
                       "ranks would build and check in one folder; give each node a copy and a --shard");
    }
    const std::vector<RankGroup> groups =
        open_ranks(link, static_cast<std::size_t>(&task - campaign.tasks().data()), notice);
    std::size_t runs_left = groups.size();
    for (const RankGroup& group : groups) {
      if (group.device.context.fingerprint != fingerprint(task.problem)) {
        throw JobError(
            fmt::format("rank {} sees other source for {} than rank 0", group.ranks.front(), task.problem.name));
      }
      notice(fmt::format("{} ranks measure on {}", group.ranks.size(), group.device.context.device.name));
      ClusterEvaluator evaluator(link, group, notice);
      const Instance instance = make_instance(task.problem, group.device.device, task.overrides);
      campaign.add(campaign.run(task, instance, group.device.context, evaluator, runs_left--, true));
    }
  });
}

}  // namespace warpfit
