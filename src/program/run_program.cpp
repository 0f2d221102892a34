#include "program/run_program.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "capture/capture_kernels.hpp"
#include "capture/unseen_launches.hpp"

namespace warpfit::program {

Substitution plan_substitution(const ProgramFolder& folder, const std::string& db, const Environment& environment) try {
  if (capture::captured_problem_files(folder.path()).empty()) {
    environment.notice(fmt::format("{} holds no captured kernel; `warpfit tune` with the same program makes them",
                                   folder.path().string()));
    return {};
  }
  const HeldBack held_back(folder);
  Winners winners = prepare_winners(folder, Store::open_for_reading(db), environment);
  Substitution substitution{.unchanged = std::move(winners.unchanged)};
  for (Winner& winner : winners.usable) {
    for (auto& [launch, row] : winner.replacements) {
      if (const std::optional<std::string> reason = held_back.reason_for(launch)) {
        substitution.unchanged.push_back({row.kernel, row.code, *reason});
      } else {
        substitution.rows.push_back(std::move(row));
      }
    }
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
