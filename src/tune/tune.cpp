#include "tune/tune.hpp"

#include <algorithm>

#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

void warn_of_caveats(const Meters& meters, TuningResult& result) {
  for (const std::string& meter : meters) {
    std::string caveat = meter_kind(meter).caveat(result.context.device);
    if (!caveat.empty()) result.warnings.push_back(std::move(caveat));
  }
}

// The winner is stored by now, so whatever goes wrong here costs only these extra figures.
void measure_beside_winner(const Job& job, const Workload* workload, Evaluator& evaluator, const Hints& hints,
                           Store& store, const StopToken& stop, TuningResult& result) try {
  Profile& chosen = result.decision.value().chosen;
  if (workload != nullptr) result.side = measure_alternatives(job, *workload, chosen, evaluator, hints, stop);

  std::vector<Trial*> trials = {&chosen.best};
  if (chosen.baseline) trials.push_back(&*chosen.baseline);
  const Meters added = add_metered_metrics(trials, job.settings.meters, job.metrics, evaluator, hints, stop);
  warn_of_caveats(job.meters_of_objective(), result);
  warn_of_caveats(added, result);
  if (added.empty()) return;
  const std::optional<Profile> stored = incumbent_of(job, store);
  if (stored && stored->best.config == chosen.best.config) store.put_profile(chosen);
} catch (const ToldToFinish&) {
  result.warnings.emplace_back("told to finish, so vendors' libraries and energy may be missing from the results");
} catch (const JobError& error) {
  result.warnings.emplace_back(error.what());
}

// A smaller budget than the store holds shows the run as it stood at that budget.
std::vector<LoggedTrial> trials_to_report(const Job& job, const TrialLog& log) {
  std::vector<LoggedTrial> trials(log.trials().begin(), log.trials().end());
  std::ranges::sort(trials, {}, &LoggedTrial::sequence);
  if (const auto budget = job.settings.budget) {
    std::erase_if(trials, [budget](const LoggedTrial& trial) { return trial.reused && trial.sequence >= *budget; });
  }
  return trials;
}

}  // namespace

TuningResult tune(const Job& job, Evaluator& evaluator, Store& store, Observer& observer, const StopToken& stop,
                  const Workload* workload, const WinnerCheck& check) {
  const Stopwatch clock;
  TrialLog log(job, store);
  TuningResult result{.context = job.context, .space = job.space};
  try {
    const SearchEnd end = run_search(job, evaluator, store, log, observer, stop);
    result.why_it_stopped = end.why;
    if (!end.warning.empty()) result.warnings.push_back(end.warning);
  } catch (const Interrupted&) {
    log.flush();
    throw;
  }
  log.flush();
  observer.on_confirmation(result.why_it_stopped);

  const StopToken strict_stop = stop.interrupted_by_finish();
  result.decision = confirm_and_store(job, evaluator, log, store, strict_stop, check);
  if (result.decision && result.decision->all_were_too_slow) {
    result.warnings.emplace_back(
        "every configuration of this run is too slow for --max-slowdown, which counts from the fastest in the store");
  }
  const bool can_measure_more = job.context.origin == Origin::measured && !stop.asked_to_finish();
  if (result.decision && can_measure_more)
    measure_beside_winner(job, workload, evaluator, hints_for(job, log), store, strict_stop, result);
  result.trials = trials_to_report(job, log);
  result.failures = log.failures();
  result.told_to_finish = stop.asked_to_finish();
  result.seconds = clock.seconds();
  return result;
}

}  // namespace warpfit
