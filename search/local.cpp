// Iterated local search: move to the first neighbour that is better, and at a local optimum kick the best point.
#include "search/sequential.hpp"

namespace warpfit::search {
namespace {

constexpr std::size_t trials_before_climbing = 6;
constexpr int kick_length = 3;
// So that a parameter with thousands of values does not hold the climb in one place.
constexpr int patience = 64;

class Local final : public Sequential {
 public:
  using Sequential::Sequential;

 private:
  std::optional<Point> propose() override {
    const std::vector<std::size_t> best = tried().best(1);
    if (tried().seen_count() < trials_before_climbing || best.empty()) return std::nullopt;
    if (auto neighbour = untried_neighbour()) return neighbour;
    Point kicked = tried().point(best[0]);
    for (int step = 0; step < kick_length; ++step) kicked = mutated(kicked);
    kick_ = unseen_near(kicked);
    return kick_;
  }

  std::optional<Point> untried_neighbour() {
    if (tried_here_++ >= patience) return std::nullopt;
    for (int attempt = 0; attempt < patience; ++attempt) {
      Point neighbour = mutated(current_);
      if (!tried().has_seen(neighbour)) return neighbour;
    }
    return std::nullopt;
  }

  void on_told(const Point& point, double cost) override {
    if (cost == failed || (cost >= current_cost_ && point != kick_)) return;
    current_ = point;
    current_cost_ = cost;
    tried_here_ = 0;
  }

  Point current_;
  double current_cost_ = failed;
  int tried_here_ = 0;
  std::optional<Point> kick_;
};

}  // namespace

std::unique_ptr<Strategy> make_local(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Local>(space, options);
}

}  // namespace warpfit::search
