#include "tune/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>

#include "formats/t1.hpp"
#include "measure/device_supervisor.hpp"
#include "problems/problem_kind.hpp"
#include "tune/cluster_evaluator.hpp"
#include "tune/default_check.hpp"
#include "tune/device_choice.hpp"
#include "tune/other_sizes.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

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

}  // namespace

Session::Session(TuneRequest request, SessionObserver& observer, WorkerSettings worker)
    : request_(std::move(request)),
      observer_(observer),
      environment_{.worker = std::move(worker),
                   .notice = [&observer](const std::string& text) { observer.on_notice(text); }} {
  request_.search.retry.run_timeout_s = run_timeout_s(request_.measure.timeout_s, 0);
  request_.search.retry.compile_timeout_s = request_.measure.compile_settings().timeout_s;
  request_.measure.unguided = !strategy_traits(request_.search.strategy).is_guided;
}

bool Session::for_each_task(const std::function<void(const Task&)>& tune_task) {
  bool all_done = true;
  for (; next_task_ < tasks_.size() && !environment_.stop().asked_to_finish(); ++next_task_) {
    try {
      tune_task(tasks_[next_task_]);
    } catch (const JobError& error) {
      if (tasks_.size() == 1) throw;
      observer_.on_notice(fmt::format("error: {}: {}", tasks_[next_task_].problem.name, error.what()));
      all_done = false;
    }
  }
  if (next_task_ == tasks_.size()) return all_done;
  observer_.on_notice(fmt::format("told to finish, so {} of {} runs were not begun; the same command resumes",
                                  tasks_.size() - next_task_, tasks_.size()));
  return false;
}

// `runs_left` counts this run and those of its task that must wait for it.
SearchSettings Session::settings_for(const Task& task, const Context& context, std::size_t runs_left) const {
  // On a CPU the suite is a first look, which should be over in about three minutes.
  constexpr double cpu_suite_s = 130;
  SearchSettings settings = request_.search;
  if (!settings.budget && !settings.seconds) {
    const T1Budget own = t1_budget(task.problem);
    settings.budget = own.configurations;
    settings.seconds = own.seconds;
  }
  if (request_.is_suite && context.device.is_cpu && !settings.seconds) settings.seconds = cpu_suite_s;
  if (settings.seconds) {
    const auto shares = static_cast<double>((tasks_.size() - next_task_) * runs_left);
    settings.seconds = std::max(0.0, *settings.seconds - clock_.seconds()) / shares;
  }
  return settings;
}

Session::Finished Session::tune_once(const TuningRun& run, const Instance& instance, Evaluator& evaluator,
                                     const WinnerCheck& check, std::size_t runs_left) const {
  const Task& task = *run.task;
  const std::unique_ptr<Workload> workload = workload_of(instance);
  space_of(task, instance);  // An empty space is refused before a store is created.
  Store store = Store::open_for_writing(request_.db, environment_.notice);
  const Job job =
      begin_job(task, instance, workload.get(), run.context, settings_for(task, run.context, runs_left), store);
  const std::unique_ptr<Observer> progress = observer_.on_run(run);
  return {run, tune(job, evaluator, store, *progress, environment_.stop(), workload.get(), check)};
}

void Session::tune_on_groups(const Task& task, const std::vector<std::vector<DeviceInfo>>& groups) {
  MeasureOptions options = request_.measure;
  options.jobs = std::max<std::int64_t>(1, options.compile_settings().jobs / std::ssize(groups));
  std::deque<MeasurementSetup> setups;
  for (const std::vector<DeviceInfo>& group : groups)
    setups.emplace_back(task.problem, group, task.overrides, options, environment_);

  // Where the host's clock counts, one search's compilers would disturb another's times.
  const bool together = setups.size() > 1 && std::ranges::none_of(setups, &MeasurementSetup::times_host);
  std::vector<std::future<Finished>> runs;
  for (MeasurementSetup& setup : setups) {
    const TuningRun run{.context = setup.context, .task = &task, .device = setup.instance.device, .alone = !together};
    const std::size_t runs_left = together ? 1 : setups.size() - runs.size();
    runs.push_back(std::async(together ? std::launch::async : std::launch::deferred, [this, run, &setup, runs_left] {
      const WinnerCheck check = check_at_other_sizes(setup.instance, run.context, request_.measure, environment_);
      Finished finished = tune_once(run, setup.instance, *setup.evaluator, check, runs_left);
      setup.evaluator.reset();  // The check below needs the device's memory.
      const std::string doubt = doubt_about_default(setup.instance, finished.result, request_.measure, environment_);
      if (!doubt.empty()) finished.result.warnings.push_back(doubt);
      return finished;
    }));
  }
  std::exception_ptr failure;
  for (std::future<Finished>& run : runs) {
    try {
      Finished finished = run.get();
      observer_.on_result(finished.run, std::move(finished.result));
    } catch (const JobError&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

bool Session::tune_on_devices(std::vector<Task> tasks) {
  tasks_ = std::move(tasks);
  std::map<std::string, std::vector<DeviceInfo>> devices;
  return for_each_task([&](const Task& task) {
    // The built-ins all run on the same devices, which need be found only once.
    std::vector<DeviceInfo>& chosen = devices[request_.is_suite ? "" : task.word];
    if (chosen.empty()) chosen = choose_devices(request_.measure.device, task.problem, environment_);
    tune_on_groups(task, identical_groups(chosen));
  });
}

void Session::measure_as_rank(ClusterLink& link, const TaskPlanner& plan) const {
  // Each proposal that waits at a rank knows less, and eight compiles at once keep any device busy.
  constexpr int most_compiles_ahead = 8;
  std::optional<MeasurementSetup> setup;
  const auto open = [&](std::size_t index) {
    setup.reset();
    const Task task = plan().at(index);
    const DeviceInfo device = device_of_rank(link.place_on_node(), request_.measure.device, task.problem, environment_);
    MeasureOptions options = request_.measure;
    options.device = device.label();
    setup.emplace(task.problem, std::vector{device}, task.overrides, options, environment_);
    const int ahead = setup->workload ? std::min(most_compiles_ahead, options.compile_settings().jobs) : 0;
    return OpenedTask{.device = {.context = setup->context,
                                 .device = setup->instance.device,
                                 .depth = static_cast<std::size_t>(1 + ahead),
                                 .place = device_place(device)},
                      .evaluator = setup->evaluator.get()};
  };
  serve_rank(link, open, environment_.stop());
}

void Session::lead_ranks(const Task& task, ClusterLink& link) {
  if (const CommandSpec* command = kind_of(task.problem)->command();
      command != nullptr && (!command->build.empty() || !command->check.empty())) {
    throw InputError(command->place,
                     "`build` and `check` cannot be used under MPI, because the ranks share a folder; give each node a "
                     "copy and a --shard");
  }
  const std::vector<RankGroup> groups = open_ranks(link, next_task_, environment_);
  std::size_t runs_left = groups.size();
  for (const RankGroup& group : groups) {
    const Context& context = group.device.context;
    const Instance instance = make_instance(task.problem, group.device.device, task.overrides);
    if (context.fingerprint != fingerprint(task.problem, instance.size)) {
      throw JobError(
          fmt::format("rank {} sees other source for {} than rank 0", group.ranks.front(), task.problem.name));
    }
    observer_.on_notice(fmt::format("{} ranks measure on {}", group.ranks.size(), context.device.name));
    ClusterEvaluator evaluator(link, group, environment_);
    const TuningRun run{.context = context, .task = &task, .device = instance.device};
    const WinnerCheck check = check_on_first_rank(instance, context, request_.measure, environment_);
    observer_.on_result(run, tune_once(run, instance, evaluator, check, runs_left--).result);
  }
}

bool Session::tune_on_cluster(ClusterLink& link, const TaskPlanner& plan) {
  if (link.rank() != 0) {
    measure_as_rank(link, plan);
    return true;
  }
  const std::unique_ptr<ClusterLink, void (*)(ClusterLink*)> dismissal(
      &link, [](ClusterLink* ranks) { dismiss_ranks(*ranks); });
  tasks_ = plan();
  return for_each_task([&](const Task& task) { lead_ranks(task, link); });
}

}  // namespace warpfit
