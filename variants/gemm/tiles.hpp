// Launches of the tiled product kernel, which does the bulk of gemm, syrk and trsm.
#pragma once

#include "variants/common/matrix.hpp"
#include "variants/gemm/update.cuh"

namespace warpfit {

// The shape of an FP64 matrix instruction. It is all zero for plain multiply-adds.
struct MatrixInstruction {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
};

// The one that the parameter MMA names.
MatrixInstruction matrix_instruction(const Configuration& tiling);

Update update_of(const Product& product);

// How many blocks the product takes, before any split of k.
std::int64_t tile_count(const Configuration& tiling, const Matrix& c);
// `tiling` holds the kernel's parameters. One that a problem does not tune keeps a plain value. `units` is the
// device's number of multiprocessors, which decides where the last wave of blocks starts.
void schedule_product(Schedule& schedule, const Configuration& tiling, const Product& product, std::int64_t units);

}  // namespace warpfit
