// Notices that every variant but the default fails in the same way, so that a search ends in seconds and says why.
//
// A run of failures proves little, since a search may begin in a bad corner of the space. So after one, the default's
// nearest neighbours are tried. They are the likeliest of all to work, and only if they fail too is the cause lost.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/core/search.hpp"

namespace warpfit {

class LostCauseWatch {
 public:
  // Both outlive it.
  LostCauseWatch(const Job& job, const TrialLog& log);

  // For each new trial, once the log has it. It may ask `search` to try some configurations next.
  void note(const Trial& trial, Search& search);
  bool is_lost() const { return state_ == State::lost; }
  // The failure and its likely cause, once it is lost.
  std::string explanation() const;

 private:
  enum class State : std::uint8_t { counting, trying_neighbours, lost, has_hope };

  bool does_another_variant_work() const;
  void try_neighbours(Search& search);

  const Job& job_;
  const TrialLog& log_;
  std::optional<Point> default_point_;
  State state_ = State::counting;
  std::optional<Trial> first_failure_;
  std::int64_t failures_ = 0;
  std::set<Point> awaited_;
};

}  // namespace warpfit
