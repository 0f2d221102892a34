// How far each number of a result may lie from the reference's. docs/verification.md explains the rules.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"

namespace warpfit {

// What decides a buffer's tolerances, beside its Tolerance and its expected values.
struct Judging {
  double integer_atol = 0;
  // How many launches may update the buffer in place. With none, it is judged by its values and not by its change.
  std::size_t updates = 0;
  // Perturbed data means nothing to the kernel, so some of its results may be NaN, or hang on a rounding error.
  bool on_perturbed_data = false;
};

// An integer passes within `atol`. A finite float passes if |got - expected| <= atol + rtol * max(|expected|, typical),
// so that neither tiny data nor cancellation misleads. NaN and infinity pass only where they are expected.
struct FieldTolerance {
  double rtol = 0;
  double atol = 0;
  double typical = 0;

  // A float that is updated in place must also be within rtol * max(|change|, typical_change), plus its `rounding`.
  double typical_change = 0;
  double rounding = 0;  // As a share of the value. It is 0 for a field that is not judged by its change.
  double noise = 0;     // Further rounding, which the reference was seen to have.

  // A number that fails those tests is excused within `spread_factor` times its spread, which is how far the
  // reference's own result moves when its data is jittered. On the problem's own data, the excuse ends at
  // atol + rtol * widest_scale.
  double spread_factor = 0;
  double widest_scale = 0;
  bool on_perturbed_data = false;

  bool is_exact() const { return rtol == 0 && atol == 0; }
  bool is_by_change() const { return rounding > 0; }
};

// A segment's elements 0, step, 2 * step and so on, side by side.
struct Samples {
  std::span<const std::byte> expected;
  std::span<const std::byte> start;  // Empty unless the buffer is updated in place.
};
std::size_t sample_step(const Segment& segment);

// Neighbouring elements that share their tolerances.
struct ScaledRegion {
  Segment segment;
  std::vector<FieldTolerance> tolerances;  // One for each field.
};

std::vector<FieldTolerance> field_tolerances(const ElementLayout& element, const Samples& samples,
                                             const Tolerance& tolerance, const Judging& judging = {});
// One allocation often holds several arrays, so a segment is divided wherever the magnitude of its values jumps.
std::vector<ScaledRegion> regions_of(const Segment& segment, const Samples& samples, const Tolerance& tolerance,
                                     const Judging& judging);

// The relative change of a float that stands for a difference in rounding.
double jitter_of(ElementType type);

}  // namespace warpfit
