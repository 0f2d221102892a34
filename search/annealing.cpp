// Simulated annealing. The temperature is a fraction of the current cost, so the objective's unit does not matter.
#include <algorithm>
#include <cmath>

#include "search/sequential.hpp"

namespace warpfit::search {
namespace {

constexpr std::size_t trials_before_annealing = 6;
constexpr double hottest = 0.3;
constexpr double coldest = 0.01;
constexpr std::int64_t longest_cycle = 200;

class Annealing final : public Sequential {
 public:
  using Sequential::Sequential;

 private:
  std::optional<Point> propose() override {
    if (tried().seen_count() < trials_before_annealing || current_cost_ == failed) return std::nullopt;
    return unseen_near(current_);
  }

  // Only its own proposals move the chain uphill: stored trials leave it at their best.
  void on_out(const Point& /*point*/) override { is_running_ = tried().seen_count() > trials_before_annealing; }

  void on_told(const Point& point, double cost) override {
    const double allowance = is_running_ ? -std::log1p(-uniform()) * temperature() * std::abs(current_cost_) : 0;
    if (cost == failed || (current_cost_ != failed && cost > current_cost_ + allowance)) return;
    current_ = point;
    current_cost_ = cost;
  }

  // Cools over the budget, and heats up again in a long search.
  double temperature() const {
    const auto cycle =
        static_cast<double>(std::clamp<std::int64_t>(budget().value_or(longest_cycle), 1, longest_cycle));
    const double progress = std::fmod(static_cast<double>(tried().costs().size()), cycle) / cycle;
    return hottest * std::pow(coldest / hottest, progress);
  }

  Point current_;
  double current_cost_ = failed;
  bool is_running_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_annealing(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Annealing>(space, options);
}

}  // namespace warpfit::search
