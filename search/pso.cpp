// An asynchronous particle swarm. Particles fly among the indices of values and land on the nearest untried point.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "search/sequential.hpp"

namespace warpfit::search {
namespace {

constexpr std::size_t swarm_size = 10;
constexpr double inertia = 0.5;
constexpr double attraction = 1.5;

struct Particle {
  Point position;
  std::vector<double> velocity;
  Point best;
  double best_cost = failed;
};

class Swarm final : public Sequential {
 public:
  using Sequential::Sequential;

 private:
  std::optional<Point> propose() override {
    if (swarm_.empty()) resume();
    const std::size_t turn = turns_++ % swarm_size;
    if (turn == swarm_.size()) swarm_.emplace_back();
    Particle& particle = swarm_[turn];
    std::optional<Point> landing = particle.best_cost == failed ? std::nullopt : fly(particle);
    if (!landing) landing = random_unseen();
    if (!landing) return std::nullopt;
    particle.position = *landing;
    owners_[tried().key(*landing)] = turn;
    return landing;
  }

  void resume() {
    for (const std::size_t trial : tried().best(swarm_size)) {
      swarm_.push_back({tried().point(trial), {}, tried().point(trial), tried().costs()[trial]});
    }
  }

  std::optional<Point> fly(Particle& particle) {
    const Point leader = tried().point(tried().best(1).front());
    Point target = particle.position;
    particle.velocity.resize(target.size());
    for (const std::size_t p : free_parameters()) {
      const double here = target[p];
      double& velocity = particle.velocity[p];
      velocity = inertia * velocity + attraction * uniform() * (particle.best[p] - here);
      velocity += attraction * uniform() * (leader[p] - here);
      const auto last = static_cast<double>(space().parameters()[p].values.size() - 1);
      target[p] = static_cast<std::uint32_t>(std::clamp(std::floor(here + velocity + uniform()), 0.0, last));
    }
    const std::optional<Point> valid = space().nearest(space().configuration(target));
    return valid ? unseen_near(*valid) : std::nullopt;
  }

  void on_told(const Point& point, double cost) override {
    const auto owner = owners_.extract(tried().key(point));
    if (owner.empty()) return;
    Particle& particle = swarm_[owner.mapped()];
    if (cost >= particle.best_cost) return;
    particle.best = point;
    particle.best_cost = cost;
  }

  std::vector<Particle> swarm_;
  std::size_t turns_ = 0;
  std::unordered_map<std::uint64_t, std::size_t> owners_;  // The particle of each point that is out.
};

}  // namespace

std::unique_ptr<Strategy> make_pso(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Swarm>(space, options);
}

}  // namespace warpfit::search
