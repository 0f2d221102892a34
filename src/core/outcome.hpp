// What became of one configuration: samples, or a typed failure with its message.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace warpfit {

enum class Status : std::uint8_t { ok, compile_error, too_large, wrong_result, crash, timeout };

std::string_view to_string(Status status);
std::optional<Status> parse_status(std::string_view text);

// What the compiler says of a variant; for several kernels, the worst of each.
struct Resources {
  int registers = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::optional<double> occupancy;
};

// What was measured in one run, by name: "time_ms", "energy_j", a workload's counters, a program's own metrics.
using Sample = NamedValues;

// Every sample of one metric, in the order taken.
struct MetricSamples {
  std::string name;
  std::vector<double> values;
};

// What became of the check on the second data set, in which nothing is at rest. Both are empty if it was not tried.
struct PerturbedCheck {
  bool passed = false;
  std::string why_impossible;  // Where the reference itself could not take that data.
};

struct Outcome {
  Status status = Status::ok;
  std::string message;
  double time_ms = 0;  // The median sample, or the time that a recording gives.
  std::vector<double> samples_ms;
  bool cut_short = false;  // Far behind the best, so given few samples.
  bool throttled = false;  // The device ran well under its peak clock.
  NamedValues metrics;     // The median of each metric's samples.
  std::optional<Resources> resources;
  double compile_ms = 0;  // What this trial cost to build,
  double measure_ms = 0;  // and to verify and time.
  std::string variant;    // A hash of the binaries and launches; equal variants are measured once.

  // The store keeps none of these.
  std::vector<MetricSamples> metric_samples;
  // How much slower than usual the drift reference ran beside this trial. It helps the search to rank trials, and
  // never changes a time that is reported.
  double drift = 1;
  PerturbedCheck perturbed;
  bool wrote_out_of_bounds = false;  // Then nothing in its worker's memory can be trusted.

  bool ok() const { return status == Status::ok; }
  // Adds each measurement to its own samples, and brings `time_ms` and `metrics` up to date.
  void add(const Sample& sample);
  // The samples of a metric, or of "time_ms"; empty if it has none.
  const std::vector<double>& samples_of(std::string_view name) const;
  static Outcome failure(Status status, std::string message);
};

struct Trial {
  Configuration config;
  Outcome outcome;
};

}  // namespace warpfit
