// What `tune` prints when it is done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/progress.hpp"
#include "device/device_info.hpp"
#include "tune/compile_only.hpp"
#include "tune/tune.hpp"

namespace warpfit {

struct TuneReport {
  TuningResult result;
  std::optional<DeviceInfo> device;  // None for a replay.
  RepeatCommand repeat;
  // What a draft leaves open, as in Problem.
  std::vector<std::string> guesses;
  std::string unconfirmed_launch;
};

struct CompileReport {
  std::string problem;
  std::string arch;
  Size size;
  CompileCount count;
};

void print_compile_reports(const std::vector<CompileReport>& reports, const std::string& format);
void print_tune_json(const std::vector<TuneReport>& reports);
// The winner, its evidence and the failures by cause.
void print_tune_summary(const TuneReport& report);
// One row for each. `format` is "table" or "csv".
void print_tune_table(const std::vector<TuneReport>& reports, const std::string& format);

// "1.25 ms (95% interval 1.24 to 1.27), 812 GB/s".
std::string measurement_text(const Outcome& outcome);

}  // namespace warpfit
