// Settles counts from where a run's accesses ended, and from how that moves when each size is doubled.
#include <algorithm>
#include <cmath>
#include <functional>

#include "scaffold/attempt.hpp"
#include "scaffold/growth.hpp"
#include "scaffold/sketch_problem.hpp"

namespace warpfit::scaffold {
namespace {

// An index that depends on the data reaches further with other data.
constexpr double room_for_other_data = 1.25;
constexpr double most_shared_bytes = 48 << 10;
constexpr int most_count_amendments = 3;

using Measure = std::function<double(const TrialRun&, const Size&)>;

class CountCheck {
 public:
  CountCheck(const Attempt& attempt, TrialRunner& runner)
      : attempt_(attempt), sized_(attempt.sized), runner_(runner), sketch_(attempt.sketch()) {}

  // Nothing if every count is right.
  std::optional<Sketch> amended() {
    for (const KernelInput* buffer : sized_.subject().inputs.of_kind(KernelInput::Kind::buffer)) {
      if (!buffer->binding.is_array) check_buffer(buffer->name);
    }
    check_dynamic_shared();
    return has_changed_ ? std::optional(sketch_) : std::nullopt;
  }

 private:
  double bytes_in(const RegionExtent& extent) const {
    double bytes = 0;
    for (const Polynomial& end : extent.ends) bytes = std::max(bytes, sized_.value(end, sized_.cpu_size()));
    return bytes;
  }

  void check_buffer(const std::string& name) {
    const RegionExtent extent = extent_of(sized_, name);
    const auto margin = [&](const Size& size) { return sized_.value(extent.margin, size); };
    const Measure end = [&](const TrialRun& run, const Size& size) {
      return static_cast<double>(run.buffers.at(name).end) - margin(size);
    };
    const Measure before = [&](const TrialRun& run, const Size& size) {
      return static_cast<double>(run.buffers.at(name).bytes_before) + margin(size);
    };
    const BufferTouches& touches = attempt_.run.buffers.at(name);
    const auto cell = static_cast<double>(touches.cell_bytes);
    const double reached = end(attempt_.run, sized_.cpu_size());
    const bool is_overrun = reached > std::ceil(bytes_in(extent) / cell) * cell;
    const bool was_generous = extent.is_guess && !sketch_.fitted_ends.contains(name) && attempt_.run.sees_reads;
    if (is_overrun || (was_generous && reached > 0)) set(sketch_.fitted_ends, name, fit(end, cell));
    if (!is_overrun && is_loose(name, extent, reached)) tighten(name, end, cell);
    if (touches.bytes_before > 0) set(sketch_.fitted_margins, name, fit(before, cell));
  }

  // The bounds on quotients and remainders are not tight, and so leave the end of a result unwritten.
  bool is_loose(const std::string& name, const RegionExtent& extent, double reached) const {
    const RegionUse& use = sized_.footprint().regions.at(name);
    const auto is_estimate = [&](const Polynomial& end) {
      const auto is_fraction = [&](const auto& term) {
        const bool divides = std::ranges::any_of(term.first, [](const auto& factor) { return factor.second < 0; });
        return divides || std::fmod(term.second, use.element_bytes) != 0;
      };
      return std::ranges::any_of(end.terms(), is_fraction);
    };
    if (!attempt_.run.sees_reads || sketch_.fitted_ends.contains(name) || extent.is_guess) return false;
    if (reached <= 0 || reached >= bytes_in(extent) || std::ranges::any_of(use.ends, depends_on_data)) return false;
    const bool is_mostly_unused = 2 * reached < bytes_in(extent);
    return (use.is_written && !use.is_atomic) || is_mostly_unused || std::ranges::any_of(use.ends, is_estimate);
  }

  void tighten(const std::string& name, const Measure& end, double cell) {
    const FittedBytes fitted = fit(end, cell);
    const bool follows_sizes = !fitted.bytes.constant();
    if (fitted.is_exact && follows_sizes) set(sketch_.fitted_ends, name, fitted);
  }

  void set(std::map<std::string, FittedBytes>& formulas, const std::string& region, const FittedBytes& fitted) {
    formulas[region] = fitted;
    has_changed_ = true;
  }

  void check_dynamic_shared() {
    const auto used = static_cast<double>(attempt_.run.dynamic_shared_bytes);
    if (used == 0) return;
    const std::string region(dynamic_shared_region);
    const RegionExtent extent = extent_of(sized_, region);
    const bool was_generous = extent.is_guess && !sketch_.fitted_ends.contains(region);
    const bool is_wasteful = bytes_in(extent) > std::min(2 * used, most_shared_bytes);
    if (!was_generous && !is_wasteful && used <= bytes_in(extent)) return;
    const Measure bytes = [](const TrialRun& run, const Size&) {
      return static_cast<double>(run.dynamic_shared_bytes);
    };
    set(sketch_.fitted_ends, region, fit(bytes, 1));
  }

  // With each size doubled in turn. All the buffers share these runs.
  const std::map<std::string, TrialRun>& doubled_runs() {
    if (doubled_runs_) return *doubled_runs_;
    doubled_runs_.emplace();
    for (const std::string& name : sized_.cpu_size().names()) {
      TrialRun run = run_again(attempt_, doubled(name), runner_);
      if (run.fault.empty()) doubled_runs_->emplace(name, std::move(run));
    }
    return *doubled_runs_;
  }

  Size doubled(const std::string& name) const {
    return sized_.cpu_size().with({{name, 2 * sized_.cpu_size().at(name).as_int()}});
  }

  FittedBytes fit(const Measure& bytes, double cell) {
    const auto cells = [&](const TrialRun& run, const Size& size) { return std::ceil(bytes(run, size) / cell); };
    std::map<std::string, double> measured;
    for (const auto& [name, run] : doubled_runs()) measured[name] = cells(run, doubled(name));
    const Growth growth = fit_growth(sized_.cpu_size(), cells(attempt_.run, sized_.cpu_size()), measured);
    const bool appends =
        std::ranges::any_of(sized_.footprint().regions, [](const auto& entry) { return entry.second.is_counter; });
    const bool is_exact =
        growth.is_exact && !appends && attempt_.run.sees_reads && measured.size() == sized_.cpu_size().size();
    const double rounded = std::exp2(std::ceil(std::log2(growth.factor * room_for_other_data)));
    return {growth.product * (cell * (is_exact ? growth.factor : rounded)), is_exact};
  }

  const Attempt& attempt_;
  const SizedSketch& sized_;
  TrialRunner& runner_;
  Sketch sketch_;
  bool has_changed_ = false;
  std::optional<std::map<std::string, TrialRun>> doubled_runs_;
};

}  // namespace

Attempt with_settled_counts(Attempt attempt, TrialRunner& runner) {
  for (int amendments = 0; amendments < most_count_amendments && attempt.run.fault.empty(); ++amendments) {
    std::optional<Sketch> amended = CountCheck(attempt, runner).amended();
    if (!amended) break;
    std::string grid_doubt = std::move(attempt.grid_doubt);
    attempt = make_attempt(attempt.sized.subject(), std::move(*amended), runner);
    attempt.grid_doubt = std::move(grid_doubt);
  }
  return attempt;
}

}  // namespace warpfit::scaffold
