// The default strategy: the model for as long as it pays, and a rule for when to stop.
#include <algorithm>
#include <cmath>

#include "search/bayes.hpp"

namespace warpfit::search {
namespace {

// A space this small is tried whole, since the stopping rule would save few trials.
constexpr double small_space = 64;
// When every configuration will be tried, the model has found the best long before this, and only costs time.
constexpr std::size_t modelled_trials_of_a_sweep = 500;
// Histories alone guide this many trials, which is enough for their winners and a look around them.
constexpr std::size_t trials_on_trust = 10;
// Confirmation ignores smaller gains.
constexpr double worthwhile_gain = 0.01;

class Auto final : public Bayes {
 public:
  Auto(const Space& space, const StrategyOptions& options) : Bayes(space, options) {
    if (is_guided()) unguided_ = make_bayes(space, {.seed = options.seed, .is_online = options.is_online});
  }

  std::optional<std::string> reason_to_stop() override {
    const std::vector<double>& costs = tried().costs();
    const std::vector<std::size_t> best = tried().best(1);
    if (space().valid_count().value_or(failed) <= small_space) return std::nullopt;
    if (best.empty()) {
      if (costs.size() < 2 * trials_without_gain()) return std::nullopt;
      return "all " + std::to_string(costs.size()) + " trials failed";
    }
    // Counted from the first trial that was nearly as good as the best, so that noise does not pass for progress.
    const double good = costs[best[0]] + worthwhile_gain * std::abs(costs[best[0]]);
    const auto first_good = std::ranges::find_if(costs, [&](double cost) { return cost <= good; });
    const auto since = static_cast<std::size_t>(costs.end() - first_good - 1);
    if (since < trials_without_gain()) return std::nullopt;
    return "the last " + std::to_string(since) + " trials gained less than 1%, so more are unlikely to pay";
  }

 private:
  // When the budget covers the space, order matters only while a time limit or the user may still end the search.
  std::optional<Point> propose() override {
    const bool is_sweep = static_cast<double>(budget().value_or(0)) >= space().valid_count().value_or(failed);
    const std::size_t seen = tried().seen_count();
    if (is_sweep && seen >= modelled_trials_of_a_sweep) return next_unseen();
    if (!unguided_ || seen < trials_on_trust || seen % 2 == 0) return Bayes::propose();
    const std::vector<Point> points = unguided_->ask(1);
    return points.empty() ? std::nullopt : std::optional(points.front());
  }

  void on_out(const Point& point) override {
    Bayes::on_out(point);
    if (unguided_) unguided_->reserve(point);
  }

  void on_told(const Point& point, double cost) override {
    Bayes::on_told(point, cost);
    if (unguided_) unguided_->tell(point, cost, tried().effort_of(point));
  }

  // How many trials in a row may gain nothing. Each doubling of the space earns a few more.
  std::size_t trials_without_gain() const {
    const double doublings = std::log2(space().valid_count().value_or(space().total()));
    constexpr double for_each_doubling = 6;
    constexpr double fewest = 40;
    constexpr double most = 200;
    return static_cast<std::size_t>(std::clamp(for_each_doubling * doublings, fewest, most));
  }

  // Histories can be right about most of a space and wrong about its optimum, so a model without them takes turns.
  std::unique_ptr<Strategy> unguided_;
};

}  // namespace

std::unique_ptr<Strategy> make_auto(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Auto>(space, options);
}

}  // namespace warpfit::search
