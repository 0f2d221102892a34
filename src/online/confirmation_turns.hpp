// The confirmation of `tune`, one turn at a time.
#pragma once

#include <cstddef>
#include <vector>

#include "online/turns.hpp"
#include "tune/core/confirmation.hpp"

namespace warpfit::online {

class ConfirmationTurns {
 public:
  // `job` and `log` outlive it.
  ConfirmationTurns(const Job& job, TrialLog& log, Confirmation::StoredWinner stored_winner);

  Confirmation::State state() const { return confirmation_.state(); }
  const Decision& decision() const { return confirmation_.decision(); }

  // Only while it is measuring.
  Turn next_turn() const { return {.config = wanted_.configs.at(entrant_in_turn())}; }
  void add_sample(double ms);
  void reject(const Trial& failed);

 private:
  void begin_comparison();
  std::size_t entrant_in_turn() const;

  Confirmation confirmation_;
  WantedComparison wanted_;
  std::vector<EntrantResult> results_;
  std::size_t turns_taken_ = 0;
};

}  // namespace warpfit::online
