#include "program/run_program.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "capture/capture_kernels.hpp"
#include "capture/unseen_launches.hpp"
#include "core/text.hpp"
#include "program/verdicts.hpp"

namespace warpfit::program {

Substitution plan_substitution(const ProgramFolder& folder, const std::string& db, const Environment& environment) try {
  if (capture::captured_problem_files(folder.path()).empty()) {
    environment.notice(fmt::format("{} holds no captured kernel; `warpfit tune` with the same program makes them",
                                   folder.path().string()));
    return {};
  }
  const Verdicts verdicts(folder, db);
  Winners winners = prepare_winners(folder, Store::open_for_reading(db), environment);
  Substitution substitution{.unchanged = std::move(winners.unchanged)};
  std::set<std::string> tuned_as_files;
  for (Winner& winner : winners.usable) {
    for (Replacement& replacement : winner.replacements) {
      const Verdict verdict = verdicts.on(replacement);
      capture::BundleRow& row = replacement.row;
      if (verdict.kind == Verdict::Kind::held_back) {
        substitution.unchanged.push_back({row.kernel, row.code, verdict.reason});
        continue;
      }
      if (verdict.kind == Verdict::Kind::tuned_as_file) tuned_as_files.insert(row.kernel);
      include_values(row.range_guards, verdict.integers);
      substitution.rows.push_back(std::move(row));
    }
  }
  if (!tuned_as_files.empty()) {
    environment.notice(fmt::format(
        "{}: verified on the captured launches alone; `warpfit tune` with the same program checks its whole run",
        join({tuned_as_files.begin(), tuned_as_files.end()}, ", ")));
  }
  return substitution;
} catch (const Interrupted&) {
  throw;
} catch (const std::exception& error) {
  environment.notice(error.what());
  return {};
}

SubstitutedEnd run_with_winners(const std::vector<std::string>& command, const ProgramFolder& folder,
                                const std::vector<capture::BundleRow>& rows) {
  // Every node of a job can see the program's folder. One that a colleague tuned may be read-only.
  const bool is_writable = access(folder.path().c_str(), W_OK) == 0;
  const capture::SpoolFolder spool(is_writable ? folder.path() : std::filesystem::temp_directory_path());
  SubstitutedEnd end{.exit = capture::run_substituted({.command = command}, spool, rows).exit};
  try {
    end.kernels = spool.substitutions();
    if (end.kernels.empty()) end.why_none_was_seen = capture::why_no_launch_was_seen(spool);
  } catch (const std::exception& error) {
    end.why_none_was_seen = fmt::format("the launches could not be counted: {}", error.what());
  }
  return end;
}

}  // namespace warpfit::program
