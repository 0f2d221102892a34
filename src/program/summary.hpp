// What tuning a program came to. `tune` prints it, and keeps it in the program's folder for `report`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/records.hpp"
#include "formats/json.hpp"
#include "program/speedup.hpp"

namespace warpfit::program {

struct KernelSummary {
  std::string kernel;
  double share = 0;  // Of the time in all kernels.
  bool was_chosen = false;
  std::string problem;  // Its name in the store, and
  std::string file;     // its file. Both are empty if it was not captured.
  std::int64_t trials = 0;
  std::int64_t failed_trials = 0;
  std::optional<Configuration> config;  // The winner, which may be the program's own launch.
  Configuration defaults;
  std::optional<double> speedup;  // Of the kernel alone.
  std::uint64_t launches = 0;
  std::uint64_t replaced_launches = 0;
  std::string reason;  // Why it was not captured, tuned or substituted.

  bool is_substituted() const { return replaced_launches > 0; }
};

struct ProgramSummary {
  std::vector<std::string> command;
  Speedup speedup;
  double kernel_share = 0;             // Of the program's time, before tuning.
  std::vector<KernelSummary> kernels;  // By falling share.
};

Json summary_json(const ProgramSummary& summary);

void save_summary(const std::filesystem::path& folder, const ProgramSummary& summary);
// Those of the programs that these problems were captured from, each once and as summary_json() gave it.
std::vector<Json> saved_summaries(const std::vector<ProblemRecord>& problems);

}  // namespace warpfit::program
