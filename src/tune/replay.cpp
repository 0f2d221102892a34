#include "tune/replay.hpp"

#include <map>
#include <set>

#include "system/hash.hpp"
#include "tune/replay_evaluator.hpp"

namespace warpfit {
namespace {

// The recording's entries that use only these values.
Space recorded_space(const std::vector<Parameter>& parameters, const std::vector<Trial>& trials) {
  std::vector<std::map<Value, std::uint32_t>> positions(parameters.size());
  for (std::size_t axis = 0; axis < parameters.size(); ++axis) {
    for (const Value& value : parameters[axis].values) positions[axis].emplace(value, positions[axis].size());
  }
  std::vector<Point> points;
  for (const Trial& trial : trials) {
    Point point;
    for (std::size_t axis = 0; axis < parameters.size(); ++axis) {
      const auto position = positions[axis].find(trial.config.at(parameters[axis].name));
      if (position != positions[axis].end()) point.push_back(position->second);
    }
    if (point.size() == parameters.size()) points.push_back(std::move(point));
  }
  if (points.empty()) throw JobError("--set leaves no entry of the recording");
  return {parameters, points};
}

void check_recording_has(const Recording& recording, const Objective& objective) {
  std::set<std::string> known = {"time"};
  for (const Trial& trial : recording.trials) {
    if (known.contains(objective.metric)) return;
    for (const auto& metric : trial.outcome.metrics) known.insert(metric.first);
  }
  if (!known.contains(objective.metric)) {
    throw InputError("--objective: " + unknown_name("metric", objective.metric, {known.begin(), known.end()}));
  }
}

Job replay_job(const ReplayRequest& replay, const SearchSettings& settings, const Recording& recording) {
  check_recording_has(recording, settings.objective);
  const Space whole = recorded_space(recording.parameters, recording.trials);
  Job job{.context = recording.context, .space = whole, .whole_space = whole, .settings = settings};
  job.context.origin = Origin::replayed;
  // Another file under the same names has other times, so its trials must not be reused.
  job.context.driver = "file " + Hasher().add_file(replay.path).hex();
  // A durable commit takes longer than a hundred replayed trials.
  job.settings.trials_per_commit = 2000;
  if (replay.defaults && whole.find(*replay.defaults)) job.defaults = replay.defaults;
  if (!replay.settings.empty()) {
    job.space =
        recorded_space(narrowed({.parameters = recording.parameters}, replay.settings).parameters, recording.trials);
  }
  job.space = job.settings.shard.part_of(job.space);
  return job;
}

}  // namespace

void tune_on_recording(const ReplayRequest& replay, const SearchSettings& settings, const std::string& db,
                       SessionObserver& observer, const StopToken& stop) {
  const auto notice = [&observer](const std::string& text) { observer.on_notice(text); };
  const RecordingFile file = read_named_recordings(replay.path, replay.names);
  for (const std::string& text : file.notices) notice(text);
  for (const Recording& recording : file.recordings) {
    const Job job = replay_job(replay, settings, recording);
    Store store = Store::open_for_writing(db, notice);
    store.put_problem(problem_record(recording), Origin::replayed);
    ReplayEvaluator evaluator(recording.trials, replay.batch);
    const TuningRun run{.context = job.context};
    TuningResult result = tune(job, evaluator, store, *observer.on_run(run), stop);
    observer.on_result(run, std::move(result));
  }
}

}  // namespace warpfit
