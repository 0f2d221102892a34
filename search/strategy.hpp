// A search strategy: seeded ask and tell, in batches, so that compiles run ahead and a run can resume.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/space.hpp"

namespace warpfit {

// Lower is better, and it may be negative. Nothing for a failure.
using Cost = std::optional<double>;

// Trials of the same problem on another device, at another size or from older source. Its configurations need not be
// in the space, or have the same parameters.
struct History {
  std::vector<std::pair<Configuration, Cost>> trials;
};

struct StrategyOptions {
  std::uint64_t seed = 0;
  std::optional<std::int64_t> budget;  // Trials in all, for planning. The caller enforces it.
  std::vector<History> histories;      // The most relevant first: only the first few are used.
  // The trials are a running program's own steps. It pays for a slow one in full, and waits for each proposal.
  bool is_online = false;
};

// How long a trial holds a search up. The trials that are out compile side by side, and are measured one at a time.
constexpr double trial_effort_ms(double compile_ms, double measure_ms, std::size_t trials_out) {
  return compile_ms / static_cast<double>(trials_out) + measure_ms;
}

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Up to `count` valid points that were never asked, reserved or told. Earlier ones may still be out. Empty only when
  // no such point is left.
  virtual std::vector<Point> ask(std::size_t count) = 0;
  // The caller will try this point of its own accord.
  virtual void reserve(const Point& point) = 0;
  // In any order, and also for points never asked: stored trials are told before the first ask. Cheap until then.
  // `effort_ms` is how long the trial held the search up, or 0 where that is not known.
  virtual void tell(const Point& point, Cost cost, double effort_ms) = 0;
  // Why more trials are unlikely to pay, once that is so. Only asked when there is no budget.
  virtual std::optional<std::string> reason_to_stop() { return std::nullopt; }
};

// What callers need to know of a strategy, so that none of them tests for its name.
struct StrategyTraits {
  bool is_guided = true;           // Its proposals depend on outcomes.
  bool stops_by_itself = false;    // Without a budget, it ends before the space does.
  bool takes_suggestions = false;  // Earlier winners and a family's usual configurations are tried before its own.
};

// The strategy that samples a space evenly and ignores outcomes.
inline constexpr const char* random_strategy = "random";

std::vector<std::string> strategy_names();
// Both throw InputError for an unknown name.
StrategyTraits strategy_traits(const std::string& name);
std::unique_ptr<Strategy> make_strategy(const std::string& name, const Space& space, const StrategyOptions& options);

}  // namespace warpfit
