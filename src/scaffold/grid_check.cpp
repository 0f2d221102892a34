// Settles the grid by launching a larger one. Where the kernel has a guard, the blocks beyond it add nothing.
#include <algorithm>
#include <cmath>

#include "scaffold/attempt.hpp"
#include "scaffold/growth.hpp"
#include "scaffold/sketch_problem.hpp"

namespace warpfit::scaffold {
namespace {

// A guard may lie thousands of times beyond the grid. It comes within reach of this many blocks at sizes this small.
constexpr std::int64_t tiny_size = 8;
constexpr std::int64_t blocks_at_tiny_size = 512;
// Doubling one size at most quadruples the blocks.
constexpr std::int64_t most_growth = 4;
// With fewer, rounding up to whole blocks hides how their number grows.
constexpr std::int64_t fewest_blocks_to_fit = 4;
constexpr int most_enlargements = 10;
// A halo that the guard's formula lacks takes no more than this.
constexpr std::int64_t most_missing_blocks = 2;
constexpr std::int64_t blocks_of_longest_row = 512;
constexpr int most_amendments = 3;

bool has_overlapping_blocks(const SizedSketch& sized, const TrialRun& run) {
  const std::set<std::string> totals = totals_of(sized);
  return std::ranges::any_of(run.buffers, [&totals](const auto& entry) {
    return !totals.contains(entry.first) && entry.second.contested_by_blocks > 0;
  });
}

class GridCheck {
 public:
  GridCheck(Attempt attempt, TrialRunner& runner)
      : attempt_(std::move(attempt)), subject_(attempt_.sized.subject()), runner_(runner) {}

  Attempt settle() {
    if (subject_.uses.has_grid_barrier) return std::move(attempt_);
    std::string doubt;
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      if (planned(axis).basis == Basis::unused) look_for_use(axis);
      if (planned(axis).basis == Basis::unused || planned(axis).basis == Basis::host) continue;
      if (!settle_axis(axis)) doubt = "a larger grid finds more work, and init cannot tell how much from the sizes";
    }
    for (std::size_t axis = 0; axis < axis_count; ++axis) stop_before_blocks_overlap(axis);
    attempt_.grid_doubt = doubt;
    return std::move(attempt_);
  }

 private:
  using Basis = SketchAxis::Basis;
  enum class Finding : std::uint8_t { covers, amended, falls_short };

  const SketchAxis& planned(std::size_t axis) const { return attempt_.sketch().axes[axis]; }

  TrialRun run_with(std::size_t axis, std::int64_t blocks, const Size& size) {
    Dimensions grid = attempt_.run.grid;
    grid[axis] = blocks;
    return run_again(attempt_, size, runner_, grid);
  }

  TrialRun overshoot(std::size_t axis) {
    return run_with(axis, 2 * attempt_.run.grid[axis], attempt_.sized.cpu_size());
  }

  static bool runs_out_of_work(const TrialRun& run, std::size_t axis) {
    return run.fault.empty() && run.useful_blocks[axis] < run.grid[axis];
  }

  // Returns false if the amended sketch does not run.
  bool amend(Sketch sketch) {
    sketch.drop_unused_sizes();
    Attempt amended = make_attempt(subject_, std::move(sketch), runner_);
    if (!amended.run.fault.empty()) return false;
    attempt_ = std::move(amended);
    return true;
  }

  // The kernel may find its block's place in a way that could not be followed.
  void look_for_use(std::size_t axis) {
    const bool follows_used_axis = axis == 0 || planned(axis - 1).basis != Basis::unused;
    const auto host = subject_.site.grid(axis);
    if (!follows_used_axis || subject_.uses.folded[axis] || (host && host->number == 1)) return;
    if (axis > 0 && !subject_.uses.is_partial()) return;
    if (overshoot(axis).reach <= attempt_.run.reach) return;
    Sketch sketch = attempt_.sketch();
    sketch.invent_extent(axis, subject_.names);
    amend(std::move(sketch));
  }

  // Where the mesh's sides are compiled in, too many blocks along one axis run into the next row of blocks.
  void stop_before_blocks_overlap(std::size_t axis) {
    const auto is_arguments_size = [](const Quantity& quantity) { return quantity.is_size() && !quantity.is_invented; };
    const bool has_free_sides = std::ranges::any_of(attempt_.sketch().quantities, is_arguments_size);
    if (planned(axis).basis != Basis::assumed || has_free_sides || !attempt_.run.sees_reads) return;

    const auto overlaps = [&](std::int64_t blocks) {
      Dimensions grid = attempt_.run.grid;
      for (std::int64_t& along : grid) along = std::min<std::int64_t>(along, 2);
      grid[axis] = blocks;
      return has_overlapping_blocks(attempt_.sized, run_again(attempt_, attempt_.sized.cpu_size(), runner_, grid));
    };
    const SizedSketch& sized = attempt_.sized;
    const double on_a_gpu = sized.value(Polynomial::named(grid_symbol(axis)), sized.size());
    std::int64_t too_many = std::max(static_cast<std::int64_t>(on_a_gpu), blocks_of_longest_row);
    const bool is_only_axis =
        attempt_.run.grid[axis] == attempt_.run.grid[0] * attempt_.run.grid[1] * attempt_.run.grid[2];
    if (is_only_axis || !overlaps(too_many) || overlaps(1)) return;
    std::int64_t most = 1;
    while (most + 1 < too_many) {
      const std::int64_t middle = (most + too_many) / 2;
      (overlaps(middle) ? too_many : most) = middle;
    }
    Sketch sketch = attempt_.sketch();
    sketch.axes[axis].extent = sketch.axes[axis].step * static_cast<double>(most);
    sketch.axes[axis].basis = Basis::run;
    amend(std::move(sketch));
  }

  bool may_hide_guard() const {
    const auto is_unexplained = [this](const Quantity& quantity) {
      const auto covers = [&](const SketchAxis& axis) { return axis.extent.has(quantity.name); };
      return quantity.is_size() && subject_.uses.limits.contains(quantity.name) &&
             !subject_.uses.bounds_a_loop(quantity.name) && std::ranges::none_of(attempt_.sketch().axes, covers);
    };
    return subject_.uses.is_partial() || std::ranges::any_of(attempt_.sketch().quantities, is_unexplained);
  }

  // Returns false if blocks beyond the grid would still have work.
  bool settle_axis(std::size_t axis) {
    for (int amendments = 0; amendments < most_amendments; ++amendments) {
      const Finding finding = check_and_amend(axis, amendments == 0);
      if (finding != Finding::amended) return finding == Finding::covers;
    }
    return overshoot(axis).reach <= attempt_.run.reach;
  }

  Finding check_and_amend(std::size_t axis, bool may_shrink) {
    const std::int64_t blocks = attempt_.run.grid[axis];
    const TrialRun larger = overshoot(axis);
    const std::int64_t useful = larger.useful_blocks[axis];
    if (larger.reach > attempt_.run.reach && useful > blocks) {
      if (Sketch sketch = attempt_.sketch(); follow_host_grid(subject_, axis, sketch))
        return amend(std::move(sketch)) ? Finding::covers : Finding::falls_short;
      if (!runs_out_of_work(larger, axis)) return look_for_far_guard(axis);
      const bool is_amended = add_halo(axis, useful - blocks) || fit_extent(axis, attempt_.sized.cpu_size(), useful);
      return is_amended ? Finding::amended : Finding::falls_short;
    }

    // The grid is large enough. It is amended only so that it has no idle blocks, and follows the right sizes.
    const bool shows_guard = runs_out_of_work(larger, axis) && larger.reach > 0;
    if (!may_shrink || !shows_guard || subject_.uses.axes[axis].uses_grid_size) return Finding::covers;
    // A block whose results another has written already would only seem to be idle.
    if (has_overlapping_blocks(attempt_.sized, attempt_.run)) return Finding::covers;
    const bool is_doubtful = 2 * useful <= blocks || planned(axis).basis == Basis::assumed;
    return is_doubtful && fit_extent(axis, attempt_.sized.cpu_size(), useful) ? Finding::amended : Finding::covers;
  }

  Finding look_for_far_guard(std::size_t axis) {
    const bool is_assumed = planned(axis).basis == Basis::assumed;
    if (is_assumed && !may_hide_guard()) return Finding::covers;

    Size tiny;
    for (const auto& [name, value] : attempt_.sized.cpu_size()) tiny.set(name, std::min(value.as_int(), tiny_size));
    const Dimensions& grid = attempt_.run.grid;
    const std::int64_t along_other_axes = grid[0] * grid[1] * grid[2] / grid[axis];
    const TrialRun far = run_with(axis, std::max(2 * grid[axis], blocks_at_tiny_size / along_other_axes), tiny);
    if (runs_out_of_work(far, axis) && far.reach > 0)
      return fit_extent(axis, tiny, far.useful_blocks[axis]) ? Finding::amended : Finding::falls_short;
    return is_assumed || drop_false_guard(axis) ? Finding::covers : Finding::falls_short;
  }

  // A test that stops only some of the accesses, such as those to a halo, is no guard. The blocks cover all of its
  // size.
  bool drop_false_guard(std::size_t axis) {
    Sketch sketch = attempt_.sketch();
    SketchAxis& unguarded = sketch.axes[axis];
    unguarded.extent =
        unguarded.extent - std::min(0.0, unguarded.extent.evaluate([](const std::string&) { return 0.0; }));
    unguarded.basis = Basis::assumed;
    return amend(std::move(sketch));
  }

  bool add_halo(std::size_t axis, std::int64_t missing_blocks) {
    const bool is_halo = missing_blocks <= most_missing_blocks && missing_blocks < attempt_.run.grid[axis];
    if (!is_halo || planned(axis).basis == Basis::assumed) return false;
    Sketch sketch = attempt_.sketch();
    SketchAxis& amended = sketch.axes[axis];
    amended.extent = amended.extent + amended.step * static_cast<double>(missing_blocks);
    return amend(std::move(sketch));
  }

  // `useful` blocks had work at `size`.
  bool fit_extent(std::size_t axis, const Size& size, std::int64_t useful) {
    Sketch sketch = attempt_.sketch();
    SketchAxis& amended = sketch.axes[axis];
    const std::optional<Growth> growth = growth_of_blocks(axis, size, useful);
    if (!growth) return false;
    const double step = growth->is_exact ? 1 / growth->factor : std::exp2(std::floor(-std::log2(growth->factor)));
    amended.extent = growth->product;
    amended.step = Polynomial::named(block_symbol(axis)) * (step / amended.threads);
    amended.basis = Basis::run;
    return amend(std::move(sketch));
  }

  std::optional<Growth> growth_of_blocks(std::size_t axis, Size size, std::int64_t useful) {
    const auto useful_at = [&](const Size& at, std::int64_t room) -> std::optional<std::int64_t> {
      const TrialRun run = run_with(axis, (useful + 1) * room, at);
      if (!run.fault.empty() || run.useful_blocks[axis] == run.grid[axis]) return std::nullopt;
      return run.useful_blocks[axis];
    };
    const auto doubled = [](const Size& from, const std::string& name) {
      return from.with({{name, 2 * from.at(name).as_int()}});
    };
    std::vector<std::string> names = size.names();
    std::erase_if(names, [this](const std::string& name) { return attempt_.sketch().find(name)->is_invented; });
    for (int enlargements = 0; useful < fewest_blocks_to_fit && enlargements < most_enlargements; ++enlargements) {
      for (const std::string& name : names) {
        const bool has_room = size.at(name).as_int() < most_growth * attempt_.sized.cpu_size().at(name).as_int();
        if (has_room) size = doubled(size, name);
      }
      const auto more = useful_at(size, most_growth * most_growth);
      if (!more) return std::nullopt;
      useful = *more;
    }
    std::map<std::string, double> measured;
    for (const std::string& name : names) {
      if (const auto blocks = useful_at(doubled(size, name), most_growth))
        measured[name] = static_cast<double>(*blocks);
    }
    const Growth growth = fit_growth(size, static_cast<double>(useful), measured);
    // A fixed number of blocks is believed only if no size could change it.
    const bool is_proven_fixed = growth.is_exact && measured.size() == names.size();
    const bool grows = growth.product.lessening_names() != growth.product.names();
    return grows || (is_proven_fixed && growth.product.constant()) ? std::optional(growth) : std::nullopt;
  }

  Attempt attempt_;
  const Subject& subject_;
  TrialRunner& runner_;
};

}  // namespace

Attempt with_settled_grid(Attempt attempt, TrialRunner& runner) {
  return GridCheck(std::move(attempt), runner).settle();
}

}  // namespace warpfit::scaffold
