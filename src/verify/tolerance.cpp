#include "verify/tolerance.hpp"

#include <algorithm>
#include <cmath>

#include "data/numbers.hpp"

namespace warpfit {
namespace {

struct Precision {
  double epsilon = 0;
  double usual_rtol = 0;  // Room for a long sum in another order.
};

Precision precision_of(ElementType type) {
  switch (type) {
    case ElementType::f16:
      return {0x1p-10, 1e-2};
    case ElementType::bf16:
      return {0x1p-7, 5e-2};
    case ElementType::f32:
      return {0x1p-23, 1e-4};
    default:
      return {0x1p-52, 1e-10};
  }
}

// A value that recurs counts once, since it is often a marker, as 1e9 is for "no neighbour", and then says nothing of
// the other results. The median of all is the limit, since one huge value must not excuse errors in all the others.
double ordinary_magnitude(const std::vector<double>& numbers) {
  constexpr double least_lone_marker = 1e3;
  std::vector<double> distinct = sorted_magnitudes(numbers);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const bool is_only_a_marker = distinct.size() == 1 && distinct.front() >= least_lone_marker;
  if (distinct.empty() || is_only_a_marker) return 0;
  return std::min(distinct[(distinct.size() - 1) / 2], median_magnitude(numbers));
}

void judge_by_change(FieldTolerance& tolerance, const Field& field, std::size_t stride, const Samples& samples,
                     std::size_t updates) {
  // A launch may add several terms to a value, and each rounds it by up to half an epsilon.
  constexpr double epsilons_for_a_launch = 8;
  std::vector<double> changes = numbers_of(field, stride, samples.expected);
  const std::vector<double> starts = numbers_of(field, stride, samples.start);
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i] -= starts[i];
  tolerance.typical_change = ordinary_magnitude(changes);
  // The errors of successive launches add up as a random walk does.
  tolerance.rounding =
      epsilons_for_a_launch * precision_of(field.type).epsilon * std::sqrt(static_cast<double>(updates));
}

// The spread is the largest of a few tries, so a right variant may lie several times as far out.
constexpr double usual_spread_factor = 8;

FieldTolerance float_tolerance(const Field& field, std::size_t stride, const Samples& samples, const Tolerance& given,
                               const Judging& judging) {
  const double usual_rtol = precision_of(field.type).usual_rtol;
  const std::vector<double> numbers = numbers_of(field, stride, samples.expected);
  FieldTolerance tolerance{.rtol = given.rtol.value_or(usual_rtol),
                           .atol = given.atol,
                           .typical = ordinary_magnitude(numbers),
                           .spread_factor = usual_spread_factor,
                           .widest_scale = median_magnitude(numbers),
                           .on_perturbed_data = judging.on_perturbed_data};
  // A tighter tolerance may rest on the problem's own data, such as whole numbers, whose sums are exact.
  if (judging.on_perturbed_data) tolerance.rtol = std::max(tolerance.rtol, usual_rtol);
  // The spread over the jitter is the size of what a result was computed from, which a looser rtol is meant for.
  if (tolerance.rtol > usual_rtol)
    tolerance.spread_factor = std::max(usual_spread_factor, 2 * tolerance.rtol / jitter_of(field.type));
  if (judging.updates > 0 && !samples.start.empty())
    judge_by_change(tolerance, field, stride, samples, judging.updates);
  return tolerance;
}

FieldTolerance integer_tolerance(const Field& field, const Judging& judging) {
  if (!is_quantity(field)) return {.spread_factor = 1, .on_perturbed_data = judging.on_perturbed_data};
  return {.atol = std::floor(judging.integer_atol),
          .spread_factor = usual_spread_factor,
          .on_perturbed_data = judging.on_perturbed_data};
}

Samples samples_between(const Samples& samples, std::size_t first_byte, std::size_t end_byte) {
  const auto part = [&](std::span<const std::byte> all) {
    return all.empty() ? all : all.subspan(first_byte, end_byte - first_byte);
  };
  return {part(samples.expected), part(samples.start)};
}

// The samples at which a region starts, and then their count.
std::vector<std::size_t> region_bounds(const ElementLayout& element, const Samples& samples) {
  constexpr std::size_t samples_in_a_run = 32;
  // Within this factor, the default rtol still finds an error of a third of a percent in the smaller array.
  constexpr double jump = 32;
  const std::size_t count = samples.expected.size() / element.size;
  std::vector<std::size_t> bounds = {0};
  std::vector<double> scales(element.fields.size());
  for (std::size_t first = 0; first + samples_in_a_run <= count; first += samples_in_a_run) {
    const auto run = samples.expected.subspan(first * element.size, samples_in_a_run * element.size);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      if (!is_floating(element.fields[i].type)) continue;
      const double scale = ordinary_magnitude(numbers_of(element.fields[i], element.size, run));
      const bool has_jumped = scale > 0 && scales[i] > 0 && std::max(scale / scales[i], scales[i] / scale) > jump;
      if (has_jumped && bounds.back() != first) bounds.push_back(first);
      if (has_jumped || scales[i] == 0) scales[i] = scale;
    }
  }
  bounds.push_back(count);
  return bounds;
}

}  // namespace

double jitter_of(ElementType type) {
  constexpr double share_of_rtol = 0.02;
  const Precision precision = precision_of(type);
  return std::max(precision.epsilon, share_of_rtol * precision.usual_rtol);
}

std::size_t sample_step(const Segment& segment) {
  // Enough for a steady median, and few enough to fetch from a device one by one.
  constexpr std::size_t usual_samples = 4096;
  constexpr std::size_t usual_sample_bytes = std::size_t{4} << 20;
  const std::size_t samples = std::min(usual_samples, usual_sample_bytes / segment.element.size);
  // An odd step does not keep to one column of a matrix whose width is a power of two.
  return (segment.count / samples) | 1U;
}

std::vector<FieldTolerance> field_tolerances(const ElementLayout& element, const Samples& samples,
                                             const Tolerance& tolerance, const Judging& judging) {
  std::vector<FieldTolerance> tolerances;
  for (const Field& field : element.fields) {
    FieldTolerance own = is_floating(field.type) ? float_tolerance(field, element.size, samples, tolerance, judging)
                                                 : integer_tolerance(field, judging);
    // One part of a complex number may be nothing but the other's rounding error.
    if (field.is_imaginary) {
      FieldTolerance& real = tolerances.back();
      own.typical = real.typical = std::max(own.typical, real.typical);
      own.typical_change = real.typical_change = std::max(own.typical_change, real.typical_change);
    }
    tolerances.push_back(own);
  }
  return tolerances;
}

std::vector<ScaledRegion> regions_of(const Segment& segment, const Samples& samples, const Tolerance& tolerance,
                                     const Judging& judging) {
  const ElementLayout& element = segment.element;
  const std::vector<FieldTolerance> overall = field_tolerances(element, samples, tolerance, judging);
  const std::vector<std::size_t> bounds = region_bounds(element, samples);
  if (bounds.size() <= 2) return {{segment, overall}};

  const std::size_t step = sample_step(segment);
  std::vector<ScaledRegion> regions;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    const std::size_t first = bounds[i] * step;
    const std::size_t end = std::min(bounds[i + 1] * step, segment.count);
    const Samples own = samples_between(samples, bounds[i] * element.size, bounds[i + 1] * element.size);
    ScaledRegion region{{segment.offset + first * element.size, end - first, element},
                        field_tolerances(element, own, tolerance, judging)};
    // A region of small values may also be one of rounding errors, where the large ones cancel.
    for (std::size_t field = 0; field < overall.size(); ++field)
      region.tolerances[field].widest_scale = overall[field].widest_scale;
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace warpfit
