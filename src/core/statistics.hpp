// Medians and their uncertainty.
#pragma once

#include <span>

namespace warpfit {

struct Interval {
  double low = 0;
  double high = 0;
};

// These need at least one sample.
double median(std::span<const double> samples);
// A 95% interval for the median from order statistics; the whole range for five samples or fewer.
Interval median_interval(std::span<const double> samples);
// A 95% interval for median(above) / median(below), which always contains that ratio. Samples at the same position
// were taken in the same round, and are resampled together (a paired bootstrap with a fixed seed).
Interval median_ratio_interval(std::span<const double> above, std::span<const double> below);

}  // namespace warpfit
