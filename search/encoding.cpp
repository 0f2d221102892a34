#include "search/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace warpfit::search {
namespace {

constexpr double choice_weight = 0.2;
constexpr double magnitude_weight = 0.5;
constexpr double identity_weight = 0.08;
constexpr double alignment_weight = 0.12;
// With many parameters each must matter less, or all points would look unrelated.
constexpr double max_total_weight = 4;
// Hardware favours powers of two and whole warps. A few trials outweigh this where it is wrong.
constexpr float alignment_slope = -0.5F;
// Users list values on both sides of where they expect the best, and a model that knows nothing is drawn to corners.
constexpr float extreme_penalty = 0.15F;
constexpr std::uint64_t warp = 32;

// The function of each value, scaled to [0, 1]. Empty if it is constant.
template <class Function>
std::vector<float> scaled(const std::vector<Value>& values, Function function) {
  std::vector<double> raw(values.size());
  std::ranges::transform(values, raw.begin(), function);
  const auto [low, high] = std::ranges::minmax(raw);
  std::vector<float> result;
  if (!std::isnormal(high - low)) return result;
  for (const double x : raw) result.push_back(static_cast<float>((x - low) / (high - low)));
  return result;
}

// Logarithms where there are any, and otherwise places in sorted order.
std::vector<float> magnitudes(const std::vector<Value>& values) {
  if (std::ranges::all_of(values, [](const Value& value) { return value.as_double() > 0; })) {
    return scaled(values, [](const Value& value) { return std::log(value.as_double()); });
  }
  std::vector<double> sorted(values.size());
  std::ranges::transform(values, sorted.begin(), &Value::as_double);
  std::ranges::sort(sorted);
  return scaled(values, [&](const Value& value) {
    return static_cast<double>(std::ranges::lower_bound(sorted, value.as_double()) - sorted.begin());
  });
}

bool is_quantity(const Value& value) { return value.is_number() && std::isfinite(value.as_double()); }
bool is_count(const Value& value) { return value.is_int() && value.as_int() >= 0; }
std::uint64_t bits(const Value& count) { return static_cast<std::uint64_t>(count.as_int()); }

}  // namespace

Encoding::Encoding(const std::vector<Parameter>& parameters) {
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (parameters[p].values.size() > 1) add_parameter(p, parameters[p].values);
  }
}

void Encoding::add_parameter(std::size_t index, const std::vector<Value>& values) {
  const auto add = [&](std::vector<float> by_value, double weight, float slope = 0, float at_ends = 0) {
    if (!by_value.empty()) features_.push_back({index, std::move(by_value), weight, slope, at_ends});
  };
  std::vector<float> identity(values.size());
  std::iota(identity.begin(), identity.end(), 0.0F);
  if (values.size() == 2 || !std::ranges::all_of(values, is_quantity)) {
    add(identity, choice_weight);
    return;
  }
  add(magnitudes(values), magnitude_weight, 0, extreme_penalty);
  add(identity, identity_weight);
  if (values.size() <= 4 || !std::ranges::all_of(values, is_count)) return;
  add(scaled(values, [](const Value& value) { return std::popcount(bits(value)) <= 1; }), alignment_weight,
      alignment_slope);
  if (bits(std::ranges::max(values, {}, bits)) <= 2 * warp) return;
  add(scaled(values, [](const Value& value) { return bits(value) % warp == 0; }), alignment_weight, alignment_slope);
}

Features Encoding::encode(std::span<const Point> points) const {
  Features rows(points.size(), features_.size());
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    for (Eigen::Index column = 0; column < rows.cols(); ++column) {
      const Feature& feature = features_[column];
      rows(row, column) = feature.by_value[points[row][feature.parameter]];
    }
  }
  return rows;
}

Eigen::VectorXd Encoding::weights() const {
  Eigen::VectorXd weights(features_.size());
  std::ranges::transform(features_, weights.begin(), &Feature::weight);
  return weights * (max_total_weight / std::max(weights.sum(), max_total_weight));
}

Eigen::VectorXf Encoding::expected_scores(const Eigen::Ref<const Features>& rows) const {
  Eigen::ArrayXf scores = Eigen::ArrayXf::Zero(rows.rows());
  for (Eigen::Index column = 0; column < std::ssize(features_); ++column) {
    const Feature& feature = features_[column];
    if (feature.slope != 0) scores += feature.slope * rows.col(column).array();
    if (feature.at_ends != 0) scores += feature.at_ends * (2 * rows.col(column).array() - 1).square();
  }
  return scores;
}

}  // namespace warpfit::search
