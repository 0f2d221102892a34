#include "tune/core/confirmation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit {
namespace {

using Stage = WantedComparison::Stage;

bool any_has_status(const std::vector<EntrantResult>& results, Status status) {
  return std::ranges::any_of(results, [status](const EntrantResult& one) { return one.outcome.status == status; });
}

bool is_among(const Configuration& config, const std::vector<Finalist>& finalists) {
  return std::ranges::any_of(finalists, [&config](const Finalist& one) { return one.trial.config == config; });
}

// With `max_slowdown` both ends of the list are needed, since the fastest sets the limit.
std::vector<Configuration> challengers_by_the_search(const Job& job, std::vector<Configuration> shortlisted) {
  if (!job.settings.max_slowdown && shortlisted.size() > 1) shortlisted.resize(1);
  return shortlisted;
}

}  // namespace

Confirmation::Confirmation(const Job& job, TrialLog& log, ConfirmationSettings settings, StoredWinner stored_winner)
    : job_(job), log_(log), settings_(std::move(settings)), stored_winner_(std::move(stored_winner)) {
  begin();
}

std::optional<WantedComparison> Confirmation::ask() const {
  return state_ == State::measuring ? std::optional(wanted_) : std::nullopt;
}

void Confirmation::tell(const std::vector<EntrantResult>& results) {
  const bool any_worked = any_has_status(results, Status::ok);
  if (wanted_.stage == Stage::default_check) {
    const Measured waiting = std::exchange(all_failed_, std::nullopt).value();
    if (any_worked) {
      judge(waiting);
    } else {
      end(State::general_failure, waiting.results.front().outcome.message);
    }
  } else if (any_worked) {
    judge({wanted_, results});
  } else {
    after_all_failed({wanted_, results});
  }
}

void Confirmation::reject(const Trial& failed) {
  log_.record_failure(failed);
  rejected_.insert(failed.config.key());
  begin();
}

std::optional<Profile> Confirmation::read_incumbent() const {
  std::optional<Profile> profile = stored_winner_();
  if (profile && rejected_.contains(profile->best.config.key())) return std::nullopt;
  return profile;
}

// It begins again only after a failure was recorded or another winner was stored, so it always ends.
void Confirmation::begin() {
  state_ = State::measuring;
  decision_.reset();
  incumbent_ = read_incumbent();
  if (log_.best() == nullptr) {
    end(State::nothing_works);
    return;
  }
  const std::vector<Configuration> leaders = shortlist(job_, log_);
  const std::vector<Configuration> entrants = settings_.trim_shortlist ? settings_.trim_shortlist(leaders) : leaders;
  if (entrants.size() > 1) {
    wanted_ = {.stage = Stage::shortlist, .configs = entrants, .rounds = settings_.shortlist_rounds};
  } else if (job_.settings.max_slowdown) {
    begin_final(leaders);
  } else {
    begin_final(entrants);
  }
}

void Confirmation::begin_final(std::vector<Configuration> entrants) {
  challengers_ = entrants;
  wanted_ = {.stage = Stage::final,
             .configs = final_entrants(job_, log_, std::move(entrants), incumbent_),
             .rounds = settings_.final_rounds.front()};
  if (wanted_.configs.empty()) end(State::nothing_works);
}

void Confirmation::end(State state, std::string failure) {
  state_ = state;
  failure_ = std::move(failure);
}

// These all worked before. If the default fails as well, something other than the configurations has broken.
void Confirmation::after_all_failed(Measured measured) {
  const bool default_was_among_them = std::ranges::count(measured.comparison.configs, job_.defaults) > 0;
  const bool can_try_default = !default_was_among_them && has_usable_default(job_, log_);
  if (can_try_default) {
    all_failed_ = std::move(measured);
    wanted_ = {.stage = Stage::default_check, .configs = {job_.defaults.value()}, .rounds = 1};
    return;
  }
  // With no default to try, only a wrong result is held against the configurations.
  const bool is_their_fault = !default_was_among_them && any_has_status(measured.results, Status::wrong_result);
  if (is_their_fault) {
    judge(measured);
  } else {
    end(State::general_failure, measured.results.front().outcome.message);
  }
}

void Confirmation::judge(const Measured& measured) {
  std::vector<Finalist> finalists;
  bool log_has_changed = false;
  for (std::size_t i = 0; i < measured.results.size(); ++i) {
    const Configuration& config = measured.comparison.configs.at(i);
    const auto& [outcome, rounds] = measured.results[i];
    if (std::optional<Finalist> finalist = finalist_of(job_, log_, {config, outcome}, rounds)) {
      finalists.push_back(std::move(*finalist));
      continue;
    }
    // It may only have lacked memory beside the others.
    if (outcome.status == Status::too_large) continue;
    const Outcome no_value = Outcome::failure(Status::wrong_result, "it gave no value for the objective");
    log_has_changed |= log_.record_failure({config, outcome.ok() ? no_value : outcome}) > 0;
  }
  if (measured.comparison.stage == Stage::shortlist) {
    after_shortlist(measured, finalists, log_has_changed);
  } else {
    after_final(measured, finalists, log_has_changed);
  }
}

void Confirmation::after_shortlist(const Measured& measured, const std::vector<Finalist>& finalists,
                                   bool log_has_changed) {
  if (!finalists.empty()) {
    begin_final(challengers(job_, finalists));
  } else if (log_has_changed) {
    begin();
  } else {
    // They do not fit on the device all at once.
    begin_final(challengers_by_the_search(job_, measured.comparison.configs));
  }
}

void Confirmation::after_final(const Measured& measured, const std::vector<Finalist>& finalists, bool log_has_changed) {
  const Outcome& first = measured.results.front().outcome;
  if (!challengers_.empty() && first.status == Status::too_large) {
    end(State::does_not_fit, first.message);
    return;
  }
  const auto has_failed = [&finalists](const Configuration& config) { return !is_among(config, finalists); };
  if (log_has_changed && std::ranges::any_of(challengers_, has_failed)) {
    begin();
    return;
  }
  if (const std::optional<int> rounds = rounds_to_settle_doubt(finalists)) {
    wanted_ = {.stage = Stage::longer_final, .configs = measured.comparison.configs, .rounds = *rounds};
    std::erase_if(wanted_.configs, has_failed);
    return;
  }

  decision_ = decide(job_, log_, finalists, incumbent_);
  if (!decision_) {
    end(State::nothing_works);
  } else if (is_overtaken(*decision_)) {
    begin();
  } else {
    end(State::decided);
  }
}

// In a short comparison, one disturbed round hides any gain.
std::optional<int> Confirmation::rounds_to_settle_doubt(const std::vector<Finalist>& finalists) const {
  if (finalists.empty()) return std::nullopt;
  const Finalist& challenger = finalists.front();
  const auto is_in_doubt = [&](const Finalist& other) {
    const bool seems_ahead = challenger.cost < other.cost - settings_.gain_worth_a_longer_final * std::abs(other.cost);
    return seems_ahead && !beats(challenger, other);
  };
  if (std::ranges::none_of(finalists, is_in_doubt)) return std::nullopt;
  const auto longer = std::ranges::upper_bound(settings_.final_rounds, std::ssize(challenger.round_costs));
  return longer == settings_.final_rounds.end() ? std::nullopt : std::optional(*longer);
}

// Whether another tuner has stored a winner that was not in this final.
bool Confirmation::is_overtaken(const Decision& decision) const {
  const std::optional<Profile> latest = read_incumbent();
  if (!latest || latest->best.config == decision.to_store().best.config) return false;
  return !incumbent_ || latest->best.config != incumbent_->best.config;
}

}  // namespace warpfit
