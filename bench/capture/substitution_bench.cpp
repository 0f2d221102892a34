// What `warpfit run -- PROGRAM` adds to a launch. The target is under a microsecond, and the exit status tells whether
// it was met. The drivers do nothing, so the figures are warpfit's own time, without the few queries of a real driver.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/program_run.hpp"
#include "core/error.hpp"
#include "system/files.hpp"

namespace {

namespace capture = warpfit::capture;
using capture::BundleRow;
using capture::LaunchOutcome;

constexpr double target_us = 1;
constexpr int rounds = 7;

class LaunchCost {
 public:
  explicit LaunchCost(const std::string& program)
      : run_{.command = {std::filesystem::read_symlink("/proc/self/exe").parent_path() / "bench/capture" / program},
             .output = capture::ProgramRun::Output::to_file,
             .output_file = folder_ / "output"} {}

  // It keeps the program's own code, and has a guard on the size. A range guards the size again, as it would a step.
  BundleRow fitting_row() const {
    const capture::SpoolFolder spool(folder_.path());
    run_listing(run_, spool);
    const capture::KernelUse kernel = spool.kernels().at(0);
    return {kernel.name,
            kernel.code,
            kernel.shapes.at(0).shape,
            {{5, 0, kernel.arguments.at(5).bytes}},
            {{5, 0, 4, {0, INT32_MAX, 1}}}};
  }

  // The median of several runs of each.
  double added_us(const std::vector<BundleRow>& rows, LaunchOutcome expected) const {
    std::vector<double> added;
    for (int round = 0; round < rounds; ++round) {
      run_plain(run_);
      const double plain_us = printed_us();
      const capture::SpoolFolder spool(folder_.path());
      run_substituted(run_, spool, rows);
      const auto outcomes = spool.substitutions().at(0).launches;
      if (outcomes.size() != 1 || !outcomes.contains(expected)) throw warpfit::JobError("a launch had another outcome");
      added.push_back(printed_us() - plain_us);
    }
    std::ranges::sort(added);
    return added[rounds / 2];
  }

 private:
  double printed_us() const { return std::stod(warpfit::read_file(run_.output_file)); }

  warpfit::TemporaryFolder folder_;
  capture::ProgramRun run_;
};

bool meets_target(const char* api, const std::string& program) {
  const LaunchCost cost(program);
  const BundleRow own_code = cost.fitting_row();
  BundleRow other_code = own_code;
  other_code.image = other_code.entry = "touch";
  BundleRow other_size = own_code;
  other_size.guards.front().bytes = "none";
  // As many as a kernel gets, and the one that fits is the last.
  const auto among_others = [&other_size](const BundleRow& row) {
    std::vector<BundleRow> rows(6, other_size);
    rows.push_back(row);
    return rows;
  };

  bool is_met = true;
  const auto report = [&](const char* what, const std::vector<BundleRow>& rows, LaunchOutcome expected) {
    const double added_us = cost.added_us(rows, expected);
    fmt::print("{:<7}{:<34}{:+.2f} us a launch\n", api, what, added_us);
    is_met &= added_us < target_us;
  };
  report("no winner", {}, LaunchOutcome::no_winner);
  report("winners for other arguments", among_others(other_size), LaunchOutcome::other_arguments);
  report("replaced with another shape", among_others(own_code), LaunchOutcome::replaced);
  report("replaced with other code", among_others(other_code), LaunchOutcome::replaced);
  return is_met;
}

}  // namespace

int main() {
  bool is_met = meets_target("CUDA", "preload_bench");
#ifdef WITH_OPENCL
  is_met &= meets_target("OpenCL", "layer_bench");
#endif
  return is_met ? 0 : 1;
}
