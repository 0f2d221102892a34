#include "scaffold/attempt.hpp"

#include <algorithm>

#include "scaffold/sketch_problem.hpp"

namespace warpfit::scaffold {
namespace {

TrialRun run_sized(const SizedSketch& sized, const Size& size, TrialRunner& runner,
                   const std::optional<Dimensions>& grid) {
  if (sized.is_too_large_for_cpu()) return {.fault = std::string(too_much_work)};
  Problem problem = problem_of(sized);
  problem.size = size;
  problem.cpu_size = {};
  const bool adapts_to_grid = std::ranges::any_of(sized.footprint().axes, &AxisUse::uses_grid_size);
  return runner.run(problem, {.grid = grid, .totals = totals_of(sized), .adapts_to_grid = adapts_to_grid});
}

Attempt with_settled_launch(Attempt attempt, TrialRunner& runner) {
  if (!attempt.run.fault.empty()) return attempt;
  return with_settled_counts(with_settled_grid(std::move(attempt), runner), runner);
}

}  // namespace

std::string Attempt::doubt() const {
  const auto worst = std::ranges::find(flaws, true, &Flaw::rules_out_launch);
  return worst != flaws.end() ? worst->what : grid_doubt;
}

Attempt make_attempt(const Subject& subject, Sketch sketch, TrialRunner& runner) {
  SizedSketch sized(subject, std::move(sketch));
  TrialRun run = run_sized(sized, sized.cpu_size(), runner, std::nullopt);
  std::vector<Flaw> flaws = flaws_of(sized, run);
  return {std::move(sized), std::move(run), std::move(flaws)};
}

TrialRun run_again(const Attempt& attempt, const Size& size, TrialRunner& runner,
                   const std::optional<Dimensions>& grid) {
  return run_sized(attempt.sized, size, runner, grid);
}

Attempt best_attempt(const Subject& subject, TrialRunner& runner) {
  Attempt attempt = with_fewer_flaws(make_attempt(subject, first_sketch(subject), runner), runner, true);
  attempt = with_settled_launch(std::move(attempt), runner);
  if (attempt.flaws.empty() || !attempt.run.fault.empty()) return attempt;

  const std::vector<Flaw> before = attempt.flaws;
  attempt = with_fewer_flaws(std::move(attempt), runner, false);
  const bool has_changed = !std::ranges::equal(before, attempt.flaws, {}, &Flaw::weight, &Flaw::weight);
  return has_changed ? with_settled_launch(std::move(attempt), runner) : attempt;
}

}  // namespace warpfit::scaffold
