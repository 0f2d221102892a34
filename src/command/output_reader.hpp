// Reads a run's time and metrics from what the program printed.
#pragma once

#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "system/process.hpp"

namespace warpfit {

class OutputReader {
 public:
  // Throws InputError for a pattern that is not a regular expression with a group.
  explicit OutputReader(const CommandSpec& command);
  ~OutputReader();

  // One sample and its metrics, each from the program's last report of it. A number is read whole, even if the group
  // takes only a part. It is a wrong_result if there is no report, or if the last one is not a number.
  Outcome read(const ProcessResult& run) const;

 private:
  struct Pattern;
  std::vector<Pattern> patterns_;
  bool reads_time_;
  double unit_ms_;
};

}  // namespace warpfit
