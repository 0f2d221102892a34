#include "search/bayes.hpp"

#include <algorithm>
#include <cmath>

#include "search/scores.hpp"

namespace warpfit::search {
namespace {

using Eigen::Index;

// Even a model of three trials chooses better than chance does.
constexpr std::size_t opening_trials = 3;
constexpr std::size_t opening_draws = 3;
constexpr std::size_t first_fit = 6;

// A candidate's promise is divided by this power of its likely effort. A running program pays for a trial in full. A
// search would then neglect the large tiles that are slow to compile and often win, so it goes half the way.
constexpr float online_effort_exponent = 1;
constexpr float usual_effort_exponent = 0.5F;

constexpr std::size_t usual_max_trials = 384;
constexpr std::size_t max_out = 96;

// A running program should wait no more than about 20 ms for a proposal. So its model is smaller, and after a refit it
// takes in only so many pairs of a trial and a candidate at a time.
constexpr std::size_t online_max_trials = 128;
constexpr std::size_t online_pairs_at_once = 200'000;

constexpr std::size_t max_pool = 16384;
constexpr std::size_t random_candidates = 2048;
constexpr std::size_t surrounded_trials = 8;

}  // namespace

Bayes::Bayes(const Space& space, const StrategyOptions& options)
    : Sequential(space, options),
      is_online_(options.is_online),
      max_trials_(is_online_ ? online_max_trials : usual_max_trials),
      prior_(space, options.histories, random()),
      pool_is_whole_space_(space.valid_count().value_or(space.total()) <= max_pool) {}

void Bayes::on_out(const Point& point) {
  out_.emplace(tried().key(point), point);
  if (arrivals_.size() <= max_trials_) arrivals_.push_back(point);
}

void Bayes::on_told(const Point& point, double /*cost*/) {
  if (out_.erase(tried().key(point)) == 0 && arrivals_.size() <= max_trials_) arrivals_.push_back(point);
}

std::optional<Point> Bayes::propose() {
  for (const Point& favourite : prior_.favourites()) {
    if (!tried().has_seen(favourite)) return favourite;
  }
  // Guides can lead from the start. After the opening, nothing leads until some trial has succeeded.
  const std::vector<std::size_t> best = tried().best(surrounded_trials);
  const bool can_model = tried().seen_count() < opening_trials ? prior_.has_guides() : !best.empty();
  if (!can_model) return opening_move();
  if (out_.size() > max_out) return unseen_near(tried().point(best[below(best.size())]));
  update_model();
  take_in_candidates();
  return most_promising();
}

// The most hopeful of a few random points.
std::optional<Point> Bayes::opening_move() {
  std::vector<Point> points;
  while (points.size() < opening_draws) {
    auto point = random_unseen();
    if (!point) return std::nullopt;
    points.push_back(std::move(*point));
  }
  Index best = 0;
  prior_.expected_scores(prior_.features(points)).minCoeff(&best);
  return points[best];
}

void Bayes::update_model() {
  if (tried().costs().size() >= rebuild_at_ || trials_.size() + arrivals_.size() > max_trials_) {
    rebuild_model();
  } else {
    posterior_.add_trials(prior_.features(arrivals_));
    trials_.insert(trials_.end(), arrivals_.begin(), arrivals_.end());
  }
  arrivals_.clear();
  if (pool_is_whole_space_) return;
  for (const std::size_t trial : tried().best(surrounded_trials)) {
    const Point point = tried().point(trial);
    if (surrounded_.insert(tried().key(point)).second) add_to_pool(surroundings(point));
  }
}

// Costs as much as adding all its trials did, so it is done only when their number has grown by a third.
void Bayes::rebuild_model() {
  trials_ = trials_to_model();
  Covariance covariance = prior_.covariance();
  if (trials_.size() >= first_fit) {
    const Features told = prior_.features(trials_);
    covariance = fit_covariance(covariance, told, scores() - prior_.expected_scores(told).cast<double>());
  }
  for (const auto& [key, point] : out_) trials_.push_back(point);
  posterior_.reset(std::move(covariance), static_cast<Index>(max_trials_), max_pool);
  posterior_.add_trials(prior_.features(trials_));
  refill_pool();
  rebuild_at_ = std::max(first_fit, tried().costs().size() * 4 / 3 + 1);
}

// All that were told; or of too many, the best, the latest and a random choice of the others.
std::vector<Point> Bayes::trials_to_model() {
  const std::size_t kept_trials = max_trials_ * 2 / 3;
  const std::size_t told = tried().costs().size();
  std::vector<std::size_t> chosen = tried().best(kept_trials / 2);
  const auto choose = [&](std::size_t trial) {
    if (std::ranges::find(chosen, trial) == chosen.end()) chosen.push_back(trial);
  };
  const std::size_t latest = told <= kept_trials ? told : kept_trials / 4;
  for (std::size_t trial = told - latest; trial < told; ++trial) choose(trial);
  while (chosen.size() < std::min(told, kept_trials)) choose(below(told));
  std::vector<Point> points(chosen.size());
  std::ranges::transform(chosen, points.begin(), [&](std::size_t trial) { return tried().point(trial); });
  return points;
}

Eigen::VectorXd Bayes::scores() const {
  std::vector<double> costs(trials_.size());
  std::ranges::transform(trials_, costs.begin(),
                         [&](const Point& point) { return tried().cost_of(point).value_or(still_out); });
  return rank_scores(costs);
}

void Bayes::refill_pool() {
  if (pool_is_whole_space_) {
    if (pool_.empty()) {
      space().for_each([&](const Point& point) {
        pool_.push_back(point);
        return true;
      });
      std::ranges::shuffle(pool_, random());  // So that the space's order breaks no ties.
      whole_space_ = prior_.features(pool_);
    }
    return;
  }
  pool_.clear();
  pooled_.clear();
  surrounded_.clear();
  std::vector<Point> points;
  while (points.size() < random_candidates) {
    auto point = space().sample(random());
    if (!point) break;
    points.push_back(std::move(*point));
  }
  add_to_pool(points);
}

void Bayes::add_to_pool(const std::vector<Point>& points) {
  for (const Point& point : points) {
    if (pool_.size() == max_pool) {
      rebuild_at_ = 0;
      break;
    }
    if (!tried().has_seen(point) && pooled_.insert(tried().key(point)).second) pool_.push_back(point);
  }
}

void Bayes::take_in_candidates() {
  const auto first = static_cast<std::size_t>(posterior_.candidates().rows());
  const std::size_t count =
      std::min(pool_.size() - first, is_online_ ? online_pairs_at_once / (trials_.size() + 1) : max_pool);
  if (count == 0) return;
  if (pool_is_whole_space_) {
    posterior_.add_candidates(whole_space_.middleRows(static_cast<Index>(first), static_cast<Index>(count)));
  } else {
    posterior_.add_candidates(prior_.features(std::span(pool_).subspan(first, count)));
  }
}

// Points up to three mutations away.
std::vector<Point> Bayes::surroundings(const Point& point) {
  constexpr std::size_t count = 384;
  std::vector<Point> points;
  while (points.size() < count) points.push_back(mutated(points.size() % 3 == 0 ? point : points.back()));
  return points;
}

// What each candidate is likely to cost the search, over what a usual trial does, to that power. Whatever makes two
// variants alike in speed tends to make them alike in effort, so the same model serves, fitted to the efforts'
// logarithms.
Eigen::ArrayXf Bayes::likely_efforts(float exponent) const {
  Eigen::VectorXd logs(trials_.size());
  double sum = 0;
  double known = 0;
  for (Index i = 0; i < logs.size(); ++i) {
    const double effort_ms = tried().effort_of(trials_[static_cast<std::size_t>(i)]);
    logs[i] = effort_ms > 0 ? std::log(effort_ms) : still_out;
    if (effort_ms <= 0) continue;
    sum += logs[i];
    ++known;
  }
  if (known == 0) return Eigen::ArrayXf::Ones(posterior_.candidates().rows());
  return (exponent * posterior_.means(logs.array() - sum / known).array()).exp();
}

std::optional<Point> Bayes::most_promising() const {
  const Eigen::VectorXd known = scores();
  const Eigen::VectorXf means = posterior_.means(known - prior_.expected_scores(posterior_.trials()).cast<double>()) +
                                prior_.expected_scores(posterior_.candidates());
  const auto variances = posterior_.variances();
  const Eigen::ArrayXf prices = likely_efforts(is_online_ ? online_effort_exponent : usual_effort_exponent);
  double target = 0;
  for (const double score : known) target = std::fmin(target, score);

  std::optional<Index> best;
  double highest = -1;
  for (Index i = 0; i < means.size(); ++i) {
    const bool is_dominated =
        best && means[i] >= means[*best] && variances[i] <= variances[*best] && prices[i] >= prices[*best];
    if (is_dominated) continue;
    const double promise = expected_improvement(target - means[i], variances[i]) / prices[i];
    if (!(promise > highest) || tried().has_seen(pool_[i])) continue;
    best = i;
    highest = promise;
  }
  return best ? std::optional(pool_[*best]) : std::nullopt;
}

std::unique_ptr<Strategy> make_bayes(const Space& space, const StrategyOptions& options) {
  return std::make_unique<Bayes>(space, options);
}

}  // namespace warpfit::search
