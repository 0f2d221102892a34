#include "search/prior.hpp"

#include <algorithm>
#include <cmath>

#include "search/search_history.hpp"

namespace warpfit::search {
namespace {

constexpr std::size_t max_histories = 16;
constexpr std::size_t max_guides = 6;
constexpr std::size_t max_favourites = 5;
constexpr std::size_t min_guide_trials = 12;
constexpr std::size_t max_guide_trials = 224;
constexpr double min_correlation = 0.3;

// A guide's standard deviation as a feature, chosen so that it spans about 1, as the other features do.
constexpr float guide_scale = 0.25F;
// These three are shared among the guides.
constexpr double guide_weight = 2;
constexpr double guide_slope = 2;
constexpr double guide_slope_variance = 4;

struct Sample {
  const Configuration* configuration = nullptr;
  double cost = failed;
  Point point;
  int mismatches = 0;  // Parameters whose value had to be replaced.
};

// The best half of what a guide can hold, then a random choice of the rest.
std::vector<Sample> select_trials(const History& history, Random& random) {
  std::vector<Sample> samples;
  samples.reserve(history.trials.size());
  for (const auto& [configuration, cost] : history.trials) samples.push_back({&configuration, finite_or_failed(cost)});
  std::ranges::stable_sort(samples, {}, &Sample::cost);
  if (samples.size() <= max_guide_trials) return samples;
  std::shuffle(samples.begin() + max_guide_trials / 2, samples.end(), random);
  samples.resize(max_guide_trials);
  return samples;
}

// Replaces each value that this space lacks by the nearest that it has. The point need not be valid.
void place(Sample& sample, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    const Value* given = sample.configuration->find(parameter.name);
    const Value& wanted = given != nullptr ? *given : parameter.default_value;
    auto found = std::ranges::find(parameter.values, wanted);
    if (found == parameter.values.end()) {
      ++sample.mismatches;
      found = std::ranges::min_element(parameter.values, {},
                                       [&](const Value& value) { return dissimilarity(value, wanted); });
    }
    sample.point.push_back(static_cast<std::uint32_t>(found - parameter.values.begin()));
  }
}

// Where there are plenty, only the trials that need the fewest replacements. The best is first.
std::vector<Sample> placed_trials(const History& history, const std::vector<Parameter>& parameters, Random& random) {
  std::vector<Sample> samples = select_trials(history, random);
  std::vector<int> mismatches;
  for (Sample& sample : samples) {
    place(sample, parameters);
    mismatches.push_back(sample.mismatches);
  }
  std::ranges::sort(mismatches);
  if (constexpr std::size_t plenty = 4 * min_guide_trials; samples.size() > plenty) {
    std::erase_if(samples, [&](const Sample& sample) { return sample.mismatches > mismatches[plenty]; });
  }
  return samples;
}

// From 0 for the best to 1. This keeps what ranks lose: how far ahead the best is.
Eigen::VectorXd shortfalls(std::span<const double> costs) {
  const double best = std::ranges::min(costs);
  Eigen::VectorXd result(costs.size());
  std::ranges::transform(costs, result.begin(), [&](double cost) {
    if (cost == best) return 0.0;
    return cost == failed ? 1.0 : std::min(1.0, (cost - best) / std::max(std::abs(cost), std::abs(best)));
  });
  return result;
}

Eigen::VectorXd standardized(Eigen::VectorXd values) {
  values.array() -= values.mean();
  return values.normalized() * std::sqrt(values.size());
}

}  // namespace

Prior::Prior(const Space& space, std::span<const History> histories, Random& random)
    : encoding_(space.parameters()), covariance_{.weights = encoding_.weights()} {
  for (const History& history : histories.first(std::min(histories.size(), max_histories))) {
    if (guides_.size() == max_guides) break;
    const std::vector<Sample> samples = placed_trials(history, space.parameters(), random);
    if (samples.empty() || samples.front().cost == failed) continue;
    std::vector<Point> points;
    std::vector<double> costs;
    for (const Sample& sample : samples) {
      points.push_back(sample.point);
      costs.push_back(sample.cost);
    }
    // A history too short to model still offers its winner, at the price of one trial.
    const bool is_credible = samples.size() < min_guide_trials || add_guide(points, costs);
    if (!is_credible || favourites_.size() == max_favourites) continue;
    if (auto favourite = space.nearest(*samples.front().configuration)) favourites_.push_back(std::move(*favourite));
  }
  if (has_guides()) weigh_guides();
}

// False for a history that cannot predict its own left-out trials: that is noise.
bool Prior::add_guide(std::span<const Point> points, std::span<const double> costs) {
  const Features rows = encoding_.encode(points);
  const Eigen::VectorXd scores = standardized(shortfalls(costs));
  const Covariance covariance = fit_covariance(covariance_, rows, scores);
  const Eigen::MatrixXd precision = inverse(covariance.among(rows));
  const Eigen::VectorXd coefficients = precision * scores;
  const Eigen::VectorXd left_out = scores - coefficients.cwiseQuotient(precision.diagonal());
  const bool predicts = standardized(left_out).dot(scores) >= min_correlation * static_cast<double>(scores.size());
  if (predicts) guides_.push_back({covariance, rows, guide_scale * coefficients.cast<float>()});
  return predicts;
}

void Prior::weigh_guides() {
  const Eigen::Index count = std::ssize(guides_);
  const double share = 1 / static_cast<double>(count);
  covariance_.trends = count;
  covariance_.trend_variance = share * guide_slope_variance;
  covariance_.weights.conservativeResize(covariance_.weights.size() + count);
  covariance_.weights.tail(count).setConstant(share * guide_weight);
}

// What was measured elsewhere takes the place of hardware's habits.
Eigen::VectorXf Prior::expected_scores(const FeatureRows& rows) const {
  if (!has_guides()) return encoding_.expected_scores(rows);
  return static_cast<float>(guide_slope) * rows.rightCols(std::ssize(guides_)).rowwise().mean();
}

Features Prior::features(std::span<const Point> points) const {
  const Features rows = encoding_.encode(points);
  Features extended = Features::Zero(rows.rows(), covariance_.weights.size());
  extended.leftCols(rows.cols()) = rows;
  Eigen::Index column = rows.cols();
  for (const Guide& guide : guides_) {
    for (Eigen::Index j = 0; j < guide.rows.rows(); ++j) {
      extended.col(column) += guide.coefficients[j] * guide.covariance.between(rows, guide.rows.row(j));
    }
    ++column;
  }
  return extended;
}

}  // namespace warpfit::search
