#include "tune/search_loop.hpp"

#include <algorithm>

#include "system/stopwatch.hpp"
#include "tune/core/search.hpp"
#include "tune/lost_cause.hpp"

namespace warpfit {
namespace {

SamplingGoal sampling_goal(const Job& job, const TrialLog& log) {
  const Objective& objective = job.settings.objective;
  SamplingGoal goal;
  if (objective.is_time()) goal.best_ms = log.time_to_beat_ms();
  if (Meters meters = job.meters_of_objective(); !meters.empty()) {
    // Under a limit on time, the best cost so far may belong to a configuration that is too slow to win.
    const bool has_best = log.best() != nullptr && !job.settings.max_slowdown;
    goal.metered = {
        .meters = std::move(meters), .objective = objective, .best_cost = has_best ? log.best()->cost : std::nullopt};
  }
  return goal;
}

Progress progress_at_start(const Job& job, const TrialLog& log, const Search& search) {
  const auto has_failed = [](const LoggedTrial& trial) { return trial.status != Status::ok; };
  return {.done = std::ssize(log.trials()),
          .reused = std::ssize(log.trials()),
          .failed = std::ranges::count_if(log.trials(), has_failed),
          .planned = search.planned_trials(),
          .best_ms = log.best() != nullptr ? std::optional(log.best()->time_ms) : std::nullopt,
          .limit_s = job.settings.seconds,
          .defaults = job.defaults};
}

}  // namespace

Hints hints_for(const Job& job, TrialLog& log) {
  Hints hints{.goal = sampling_goal(job, log),
              .measured = [&log](const std::string& variant) { return log.outcome_of_variant(variant); }};
  const std::optional<Trial> of_default = job.defaults ? log.stored(*job.defaults) : std::nullopt;
  if (of_default && of_default->outcome.ok()) hints.of_default = of_default->outcome;
  return hints;
}

SearchEnd run_search(const Job& job, Evaluator& evaluator, const Store& store, TrialLog& log, Observer& observer,
                     const StopToken& stop) {
  const Stopwatch clock;
  Search search(job, store, log);
  LostCauseWatch cause(job, log);
  Hints hints = hints_for(job, log);
  Progress progress = progress_at_start(job, log, search);
  const auto has_used = [&](double share) {
    return job.settings.seconds && clock.seconds() > share * *job.settings.seconds && progress.done > 0;
  };

  while (!search.why_it_ended() || search.pending() > 0) {
    stop.throw_if_interrupted();
    if (stop.asked_to_finish()) return {"told to finish (SIGTERM)"};
    if (has_used(1)) return {"the time limit was reached"};
    if (cause.is_lost()) return {"every variant but the default fails in the same way", cause.explanation()};
    if (has_used(0.5)) search.stop_seeking_fastest();
    while (!search.why_it_ended() && evaluator.room() > 0) {
      for (const Configuration& config : search.ask(evaluator.room())) evaluator.submit(config, hints);
    }
    std::optional<Trial> trial = search.pending() > 0 ? evaluator.next(hints) : std::nullopt;
    progress.elapsed_s = clock.seconds();
    // A batch system's signal also ends the compiler or program in flight, which is no fault of the variant.
    if (trial && (trial->outcome.ok() || !stop.asked_to_finish())) {
      const LoggedTrial& logged = search.tell(*trial);
      const bool is_best = &logged == log.best();
      cause.note(*trial, search);
      ++progress.done;
      progress.failed += trial->outcome.ok() ? 0 : 1;
      if (is_best) progress.best_ms = logged.time_ms;
      hints.goal = sampling_goal(job, log);
      if (trial->outcome.ok() && trial->config == job.defaults) hints.of_default = trial->outcome;
      observer.on_trial(*trial, is_best, progress);
    }
    observer.on_progress(progress);
  }
  return {search.why_it_ended().value()};
}

}  // namespace warpfit
