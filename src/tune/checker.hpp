// Verifies configurations of a problem without timing them, and with no store. `capture` and `init` try launches here.
#pragma once

#include <vector>

#include "tune/measurement_setup.hpp"

namespace warpfit {

// Each configuration runs on the problem's own data, and then on perturbed data. The expected results are the
// problem's `expected` files where it has them, and otherwise those of its reference, which is its default
// configuration unless it has [[reference]] launches. The reference always gives those for the perturbed data.
class Checker {
 public:
  // `size` overrides the problem's own. Throws InputError for a problem that cannot run as written.
  Checker(const Problem& problem, const DeviceInfo& device, const Size& size, const MeasureOptions& options,
          const Environment& environment);

  const Instance& instance() const { return setup_.instance; }

  // One outcome for each, in order, with no samples. Parameters that a configuration leaves out keep their defaults,
  // and constraints are not applied. They compile in parallel, and one that crashes, hangs or writes out of bounds
  // fails alone. Outcome::perturbed says whether the perturbed data could be used. Throws JobError if the reference
  // itself fails on the problem's own data. The data and the worker are kept from one call to the next.
  std::vector<Outcome> verify(const std::vector<Configuration>& configs);
  Outcome verify(const Configuration& config) { return verify(std::vector{config}).front(); }

 private:
  MeasurementSetup setup_;
  StopToken stop_;
};

}  // namespace warpfit
