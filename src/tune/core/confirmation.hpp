// Ask and tell: which configurations to measure side by side, until there is a winner. `tune` and the online tuner both
// drive it, each with its own way of measuring. The rules that it applies to the measurements are in decision.hpp.
//
//   while (const auto wanted = confirmation.ask()) confirmation.tell(measure(*wanted));
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/core/decision.hpp"

namespace warpfit {

struct ConfirmationSettings {
  // A median of three survives one disturbed round.
  int shortlist_rounds = 3;
  // Says who is worth the shortlist's rounds, the likeliest first. The whole shortlist is, if this is empty.
  std::function<std::vector<Configuration>(std::vector<Configuration>)> trim_shortlist;
  // The length of the final, and then of each longer one that is held while the result is in doubt. With twenty rounds,
  // a gain is significant even if five of them are lost.
  std::vector<int> final_rounds = {least_final_rounds, 20};
  // A challenger that seems this much ahead, but not beyond noise, puts the result in doubt.
  double gain_worth_a_longer_final = 0.1;
};

// A comparison that the confirmation needs. In each round, every configuration has one turn.
struct WantedComparison {
  enum class Stage : std::uint8_t {
    shortlist,      // Picks the challenger among the search's leaders.
    final,          // The challenger meets the default and the stored winner.
    longer_final,   // The same entrants again, with more rounds.
    default_check,  // Every entrant has failed. Does the default still work?
  };

  Stage stage = Stage::shortlist;
  std::vector<Configuration> configs;
  int rounds = 0;  // At least so many.
};

// What became of one configuration of a comparison.
struct EntrantResult {
  Outcome outcome;
  int rounds = 0;  // The outcome has one sample for each. A recording has none, and its samples are not paired.
};

class Confirmation {
 public:
  enum class State : std::uint8_t {
    measuring,
    decided,
    nothing_works,    // Each configuration that had worked has since failed by itself.
    general_failure,  // All failed together, so the machine or the program is broken. Nothing was recorded.
    does_not_fit,     // The challenger lacks memory beside the other finalists.
  };

  // Reads the winner that the store holds now. It is called again before each decision, since a winner that another
  // tuner has stored meanwhile must be beaten too.
  using StoredWinner = std::function<std::optional<Profile>()>;

  // `job` and `log` outlive it.
  Confirmation(const Job& job, TrialLog& log, ConfirmationSettings settings, StoredWinner stored_winner);

  // Nothing once it has ended.
  std::optional<WantedComparison> ask() const;
  // One result for each configuration that was asked, in that order. One that failed is recorded as failed, and the
  // next best takes its place.
  void tell(const std::vector<EntrantResult>& results);
  // For a failure that was seen outside the comparisons. It is recorded, and the confirmation starts again.
  void reject(const Trial& failed);

  State state() const { return state_; }
  // Only when decided.
  const Decision& decision() const { return decision_.value(); }
  // The message of the failure that ended it, after `general_failure` or `does_not_fit`.
  const std::string& failure() const { return failure_; }
  // The stored winner as it was last read, unless it has been rejected.
  const std::optional<Profile>& incumbent() const { return incumbent_; }

 private:
  struct Measured {
    WantedComparison comparison;
    std::vector<EntrantResult> results;
  };

  std::optional<Profile> read_incumbent() const;
  void begin();
  void begin_final(std::vector<Configuration> entrants);
  void end(State state, std::string failure = "");

  void after_all_failed(Measured measured);
  void judge(const Measured& measured);
  void after_shortlist(const Measured& measured, const std::vector<Finalist>& finalists, bool log_has_changed);
  void after_final(const Measured& measured, const std::vector<Finalist>& finalists, bool log_has_changed);
  std::optional<int> rounds_to_settle_doubt(const std::vector<Finalist>& finalists) const;
  bool is_overtaken(const Decision& decision) const;

  const Job& job_;
  TrialLog& log_;
  ConfirmationSettings settings_;
  StoredWinner stored_winner_;

  State state_ = State::measuring;
  WantedComparison wanted_;
  std::optional<Profile> incumbent_;
  std::vector<Configuration> challengers_;  // Of the final under way.
  std::optional<Measured> all_failed_;      // It waits for the default's check.
  std::set<std::string> rejected_;          // The keys of configurations given to reject().
  std::optional<Decision> decision_;
  std::string failure_;
};

}  // namespace warpfit
