#include "program/winners.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "answers/verified_profile.hpp"
#include "capture/capture_kernels.hpp"
#include "db/reach.hpp"
#include "problem_file/problem_file.hpp"
#include "program/replacement.hpp"
#include "program/winner_code.hpp"

namespace warpfit::program {
namespace {

std::vector<AlikeLaunches> group_alike(const std::vector<SeenLaunch>& launches) {
  std::vector<AlikeLaunches> groups;
  for (const SeenLaunch& launch : launches) {
    const auto group = std::ranges::find_if(
        groups, [&launch](const AlikeLaunches& others) { return launch_key(others.front()) == launch_key(launch); });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(launch);
  }
  return groups;
}

bool beat_the_default(const Profile& profile) {
  return profile.significant && profile.baseline && !(profile.best.config == profile.baseline->config);
}

class WinnerCollector {
 public:
  WinnerCollector(const ProgramFolder& folder, const Store& store, const Environment& environment)
      : store_(store), code_(folder.built_winners(), environment) {}

  void add_problem(const std::string& file) try {
    ProgramProblem captured{.problem = read_problem_file(file)};
    const auto* kernel = std::get_if<KernelSpec>(&captured.problem.body);
    if (kernel == nullptr || !kernel->capture) return;
    captured.has_code_as_captured = capture::has_code_as_captured(captured.problem);
    for (const AlikeLaunches& launches : group_alike(kernel->capture->launches)) {
      if (const std::optional<NoReplacement> none = add_launches(captured, *kernel->capture, launches))
        winners_.unchanged.push_back({kernel->capture->kernel, launches.front().code, none->reason});
    }
  } catch (const InputError& error) {
    winners_.has_unread_problem = true;
    winners_.unchanged.push_back({.kernel = std::filesystem::path(file).stem(), .reason = error.what()});
  }

  Winners finish() && { return std::move(winners_); }

 private:
  VerifiedProfile profile_for(const Problem& problem, const CaptureRecord& record,
                              const AlikeLaunches& launches) const {
    VerifiedProfile none;
    for (const SeenLaunch& launch : launches) {
      VerifiedProfile found = verified_profile(store_, problem, problem.size.with(launch.size), record.device);
      const auto is_covered = [&](const SeenLaunch& other) {
        return std::ranges::count(verified_sizes(*found.profile), problem.size.with(other.size)) > 0;
      };
      if (found.profile && std::ranges::all_of(launches, is_covered)) return found;
      if (none.why_none.empty())
        none.why_none =
            found.profile ? "its winner was not verified on every launch that was captured" : found.why_none;
    }
    return none;
  }

  std::optional<NoReplacement> add_launches(const ProgramProblem& captured, const CaptureRecord& record,
                                            const AlikeLaunches& launches) {
    const VerifiedProfile found = profile_for(captured.problem, record, launches);
    if (!found.profile) return NoReplacement{found.why_none};
    const Profile& profile = *found.profile;
    if (!beat_the_default(profile)) return NoReplacement{"nothing that was tried beat the program's own launch"};

    const SeenLaunch& launch = launches.front();
    std::variant<capture::BundleRow, NoReplacement> replacement = replacement_for(captured, launches, profile);
    if (const auto* none = std::get_if<NoReplacement>(&replacement)) return *none;
    auto& row = std::get<capture::BundleRow>(replacement);
    const Size size = captured.problem.size.with(launch.size);
    std::string key = winner_key(row, size, profile);
    try {
      code_.add_to(row, captured, size, profile);
    } catch (const JobError& error) {
      winners_.unbuilt.push_back(launch);
      return NoReplacement{fmt::format("its winner cannot be used: {}", error.what())};
    }
    Winner& winner = winner_of(profile);
    winner.replacements.push_back({launch, std::move(row), std::move(key)});
    return std::nullopt;
  }

  Winner& winner_of(const Profile& profile) {
    const auto known = std::ranges::find_if(
        winners_.usable, [&profile](const Winner& winner) { return winner.profile.context == profile.context; });
    return known != winners_.usable.end() ? *known : winners_.usable.emplace_back(Winner{.profile = profile});
  }

  const Store& store_;
  WinnerCode code_;
  Winners winners_;
};

}  // namespace

Winners prepare_winners(const ProgramFolder& folder, const Store& store, const Environment& environment) {
  WinnerCollector collector(folder, store, environment);
  for (const std::string& file : capture::captured_problem_files(folder.path())) collector.add_problem(file);
  return std::move(collector).finish();
}

}  // namespace warpfit::program
