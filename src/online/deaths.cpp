#include "online/deaths.hpp"

#include <algorithm>

#include "system/hash.hpp"

namespace warpfit::online {
namespace {

std::string hash_of_search(const Job& job) {
  const Context& context = job.context;
  Hasher search;
  search.add(context.problem).add(context.fingerprint).add(context.device.name).add(context.size.key());
  return search.add(hash_of_values(job.whole_space.parameters())).hex();
}

Outcome failure_shown_by(const std::vector<Incident>& incidents) {
  const bool was_rejected = std::ranges::count(incidents, Incident::Kind::rejected, &Incident::kind) > 0;
  return was_rejected ? Outcome::failure(Status::wrong_result, "the program rejected it, and then ended")
                      : Outcome::failure(Status::crash, "the program died during a step with it");
}

}  // namespace

std::string hash_of_values(const std::vector<Parameter>& parameters) {
  Hasher hasher;
  for (const Parameter& parameter : parameters) {
    hasher.add(parameter.name).add(std::to_string(parameter.values.size()));
    for (const Value& value : parameter.values) hasher.add(value.text());
  }
  return hasher.hex();
}

DeathWatch::DeathWatch(const Job& job, const std::string& store_path)
    : job_(job), marker_(store_path, hash_of_search(job)) {}

std::optional<Configuration> DeathWatch::configuration_at(const Point& point) const {
  const std::vector<Parameter>& parameters = job_.whole_space.parameters();
  if (point.size() != parameters.size()) return std::nullopt;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point[i] >= parameters[i].values.size()) return std::nullopt;
  }
  return job_.whole_space.configuration(point);
}

std::vector<Trial> DeathWatch::proven_failures() const {
  std::vector<Trial> failures;
  for (const auto& [point, incidents] : marker_.earlier()) {
    const std::optional<Configuration> config = configuration_at(point);
    if (config && is_at_fault(incidents)) failures.push_back({*config, failure_shown_by(incidents)});
  }
  return failures;
}

void DeathWatch::forget_proven_failures() {
  std::vector<Point> proven;
  for (const auto& [point, incidents] : marker_.earlier()) {
    if (is_at_fault(incidents)) proven.push_back(point);
  }
  for (const Point& point : proven) marker_.forget(point);
}

std::set<std::string> DeathWatch::unproven_suspects() const {
  std::set<std::string> keys;
  for (const auto& [point, incidents] : marker_.earlier()) {
    const std::optional<Configuration> config = configuration_at(point);
    if (config && std::ranges::none_of(incidents, &Incident::job_had_worked)) keys.insert(config->key());
  }
  return keys;
}

// A batch system's time limit also ends a job in a step of the winner, but never this soon. And each mark is a write.
bool DeathWatch::is_winner_still_watched() {
  constexpr double watched_s = 60;
  constexpr std::int64_t watched_steps = 10'000;
  if (winner_is_trusted_) return false;
  if (++winners_steps_ == 1) since_first_winners_step_ = {};
  winner_is_trusted_ = winners_steps_ > watched_steps || since_first_winners_step_.seconds() > watched_s;
  if (winner_is_trusted_) acquit_all();
  return !winner_is_trusted_;
}

void DeathWatch::mark(const Configuration& config, Incident::Kind kind, bool job_has_worked) {
  const bool is_winner = kind == Incident::Kind::died_as_winner;
  if (!is_winner) {
    winners_steps_ = 0;
    winner_is_trusted_ = false;
  }
  const bool is_unwatched = is_winner && !is_winner_still_watched();
  // The default is what the program would run untuned, so a death there is the program's own.
  if (is_unwatched || (config == job_.defaults && kind != Incident::Kind::rejected)) {
    marker_.clear();
    return;
  }
  marker_.mark({.kind = kind,
                .job_had_worked = job_has_worked,
                .winners_step = winners_steps_,
                .point = job_.whole_space.find(config).value()});
}

}  // namespace warpfit::online
