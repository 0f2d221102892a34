// One tuning run from end to end: search, confirm, store.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tune/search_loop.hpp"
#include "tune/side_measurements.hpp"
#include "tune/winner.hpp"

namespace warpfit {

struct TuningResult {
  Context context;
  Space space;
  std::vector<LoggedTrial> trials;  // In the order proposed.
  std::vector<FailureGroup> failures;
  std::string why_it_stopped;
  bool told_to_finish = false;
  std::optional<Decision> decision;  // Nothing if no configuration works.
  SideMeasurements side;
  std::vector<std::string> warnings;
  double seconds = 0;
};

// `workload` is null for a recording or a whole program, which have no other implementations to be set against.
TuningResult tune(const Job& job, Evaluator& evaluator, Store& store, Observer& observer, const StopToken& stop = {},
                  const Workload* workload = nullptr, const WinnerCheck& check = {});

}  // namespace warpfit
