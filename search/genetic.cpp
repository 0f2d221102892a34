// A steady-state genetic algorithm. The population is the best trials so far, so no generation waits for stragglers.
#include <algorithm>

#include "search/sequential.hpp"

namespace warpfit::search {
namespace {

constexpr std::size_t founders = 12;
constexpr std::size_t population_size = 16;
constexpr double mutation_rate = 0.3;
constexpr int mating_attempts = 8;

class Genetic final : public Sequential {
 public:
  using Sequential::Sequential;

 private:
  std::optional<Point> propose() override {
    const std::vector<std::size_t> population = tried().best(population_size);
    if (tried().seen_count() < founders || population.size() < 2) return std::nullopt;
    for (int attempt = 0; attempt < mating_attempts; ++attempt) {
      Point child = tournament(population);
      const Point other = tournament(population);
      for (const std::size_t p : free_parameters()) {
        if (below(2) == 0) child[p] = other[p];
      }
      if (space().contains(child)) return unseen_near(uniform() < mutation_rate ? mutated(child) : child);
    }
    return unseen_near(tournament(population));
  }

  Point tournament(const std::vector<std::size_t>& population) {
    return tried().point(population[std::min(below(population.size()), below(population.size()))]);
  }
};

}  // namespace

std::unique_ptr<Strategy> make_genetic(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Genetic>(space, options);
}

}  // namespace warpfit::search
