// Settles the grid by launching a larger one. Where the kernel has a guard, the blocks beyond it add nothing.
#include <algorithm>
#include <cmath>

#include "scaffold/attempt.hpp"
#include "scaffold/growth.hpp"

namespace warpfit::scaffold {
namespace {

constexpr std::int64_t near_overshoot = 2;
constexpr std::int64_t far_overshoot = 32;
// Doubling one size at most quadruples the blocks.
constexpr std::int64_t most_growth = 4;
// With fewer, rounding up to whole blocks hides how their number grows.
constexpr std::int64_t fewest_blocks_to_fit = 4;
constexpr int most_enlargements = 4;
// A halo that the guard's formula lacks takes no more than this.
constexpr std::int64_t most_missing_blocks = 2;
constexpr int most_amendments = 3;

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
    attempt_.grid_doubt = doubt;
    return std::move(attempt_);
  }

 private:
  using Basis = SketchAxis::Basis;

  const SketchAxis& planned(std::size_t axis) const { return attempt_.sketch().axes[axis]; }

  TrialRun run_with(std::size_t axis, std::int64_t blocks, const Size& size) {
    Dimensions grid = attempt_.run.grid;
    grid[axis] = blocks;
    return run_again(attempt_, size, runner_, grid);
  }

  TrialRun overshoot(std::size_t axis, std::int64_t factor) {
    return run_with(axis, attempt_.run.grid[axis] * factor, attempt_.sized.cpu_size());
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
    if (overshoot(axis, near_overshoot).reach <= attempt_.run.reach) return;
    Sketch sketch = attempt_.sketch();
    sketch.invent_extent(axis, subject_.names);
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
      const std::int64_t blocks = attempt_.run.grid[axis];
      const bool is_assumed = planned(axis).basis == Basis::assumed;
      TrialRun larger = overshoot(axis, near_overshoot);
      const auto finds_more = [&] { return larger.reach > attempt_.run.reach && larger.useful_blocks[axis] > blocks; };
      const auto has_end = [&] { return larger.fault.empty() && larger.useful_blocks[axis] < larger.grid[axis]; };
      const bool is_unlimited = finds_more() && !has_end();
      if (Sketch sketch = attempt_.sketch(); finds_more() && follow_host_grid(subject_, axis, sketch))
        return amend(std::move(sketch));
      if (is_unlimited && (!is_assumed || may_hide_guard())) larger = overshoot(axis, far_overshoot);
      if (!has_end()) return is_assumed || !is_unlimited || drop_false_guard(axis);

      const std::int64_t useful = larger.useful_blocks[axis];
      const bool adapts_to_grid = subject_.uses.axes[axis].uses_grid_size;
      const bool is_mostly_idle = 2 * useful <= blocks && larger.reach > 0 && !adapts_to_grid;
      if (!finds_more() && !is_mostly_idle && (!is_assumed || adapts_to_grid || larger.reach == 0)) return true;
      const bool had_too_few = finds_more();
      if (!amend_extent(axis, useful)) return !had_too_few;
      // Idle blocks do no harm, and the data may have been what stopped them.
      if (!had_too_few && !is_assumed && amendments > 0) return true;
    }
    return overshoot(axis, near_overshoot).reach <= attempt_.run.reach;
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

  bool amend_extent(std::size_t axis, std::int64_t useful) {
    Sketch sketch = attempt_.sketch();
    SketchAxis& amended = sketch.axes[axis];
    const std::int64_t missing = useful - attempt_.run.grid[axis];
    const bool lacks_halo = missing > 0 && missing <= most_missing_blocks && missing < attempt_.run.grid[axis];
    if (lacks_halo && amended.basis != Basis::assumed) {
      amended.extent = amended.extent + amended.step * static_cast<double>(missing);
      return amend(std::move(sketch));
    }
    const std::optional<Growth> growth = growth_of_blocks(axis, useful);
    if (!growth) return false;
    const double step = growth->is_exact ? 1 / growth->factor : std::exp2(std::floor(-std::log2(growth->factor)));
    amended.extent = growth->product;
    amended.step = Polynomial::named(block_symbol(axis)) * (step / amended.threads);
    amended.basis = Basis::run;
    return amend(std::move(sketch));
  }

  std::optional<Growth> growth_of_blocks(std::size_t axis, std::int64_t useful) {
    const auto useful_at = [&](const Size& size, std::int64_t room) -> std::optional<std::int64_t> {
      const TrialRun run = run_with(axis, (useful + 1) * room, size);
      if (!run.fault.empty() || run.useful_blocks[axis] == run.grid[axis]) return std::nullopt;
      return run.useful_blocks[axis];
    };
    const auto doubled = [](const Size& size, const std::string& name) {
      return size.with({{name, 2 * size.at(name).as_int()}});
    };
    Size size = attempt_.sized.cpu_size();
    std::vector<std::string> names = size.names();
    std::erase_if(names, [this](const std::string& name) { return attempt_.sketch().find(name)->is_invented; });
    for (int enlargements = 0; useful < fewest_blocks_to_fit && enlargements < most_enlargements; ++enlargements) {
      for (const std::string& name : names) size = doubled(size, name);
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
