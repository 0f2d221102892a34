// The systems that tridiag is tuned on, and the two checks of a solution.
#pragma once

#include <optional>
#include <string>

#include "variants/common/reals.hpp"
#include "variants/tridiag/batch.hpp"

namespace warpfit {

Program residual_program(ElementType real);

// Implicit diffusion steps with random weights and row scales. They are only just diagonally dominant, so that an
// unknown feels equations hundreds of places away, and a fault in a late step of a reduction shows.
class TridiagonalSystems {
 public:
  TridiagonalSystems(ElementType real, const TridiagonalBatch& batch);

  const Reals& lower() const { return lower_; }
  const Reals& diagonal() const { return diagonal_; }
  const Reals& upper() const { return upper_; }
  const Reals& rhs() const { return rhs_; }

  // By Thomas's algorithm in more than the data's precision.
  Reals solution() const;
  Tolerance tolerance() const;
  // The first equation that `x` misses by more than rounding explains.
  std::optional<std::string> check_residual(const Reals& x) const;
  // Whether check_residual() would surely find nothing, judged on the device. `module` is residual_program()'s,
  // `arrays` are lower, diagonal, upper, rhs and x, and `flag` has room for 8 bytes.
  bool residuals_clearly_pass(Stream& stream, Module& module, std::span<const DevicePointer> arrays,
                              DevicePointer flag) const;

 private:
  TridiagonalBatch batch_;
  Reals lower_;
  Reals diagonal_;
  Reals upper_;
  Reals rhs_;
};

}  // namespace warpfit
