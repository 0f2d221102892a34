#include "core/outcome.hpp"

#include <algorithm>
#include <array>

#include "core/enum_names.hpp"
#include "core/statistics.hpp"

namespace warpfit {
namespace {

constexpr std::array<std::string_view, 6> status_names = {"ok",           "compile_error", "too_large",
                                                          "wrong_result", "crash",         "timeout"};

}  // namespace

std::string_view to_string(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

std::optional<Status> parse_status(std::string_view text) { return enum_named<Status>(status_names, text); }

void Outcome::add(const Sample& sample) {
  for (const auto& [name, value] : sample) {
    if (name == "time_ms") {
      samples_ms.push_back(value.as_double());
      time_ms = median(samples_ms);
    } else if (value.is_number()) {
      auto series = std::ranges::find(metric_samples, name, &MetricSamples::name);
      if (series == metric_samples.end()) series = metric_samples.insert(series, {name, {}});
      series->values.push_back(value.as_double());
      // A count that is the same in every run stays an integer.
      const double middle = median(series->values);
      metrics.set(name, middle == value.as_double() ? value : Value(middle));
    } else {
      metrics.set(name, value);
    }
  }
}

const std::vector<double>& Outcome::samples_of(std::string_view name) const {
  static const std::vector<double> none;
  if (name == "time_ms") return samples_ms;
  const auto series = std::ranges::find(metric_samples, name, &MetricSamples::name);
  return series == metric_samples.end() ? none : series->values;
}

Outcome Outcome::failure(Status status, std::string message) {
  return {.status = status, .message = std::move(message)};
}

}  // namespace warpfit
