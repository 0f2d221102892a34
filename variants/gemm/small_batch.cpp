#include "variants/gemm/small_batch.hpp"

#include <numeric>
#include <string>

#include "variants/common/sizes.hpp"

namespace warpfit {

void schedule_small_batch(Schedule& schedule, const Configuration& config, const Product& product) {
  require_powers_of_two(config, {"SMALL_THREAD_M", "SMALL_THREAD_N"});
  const std::int64_t matrices = positive_parameter(config, "MATRICES");
  const std::int64_t thread_m = config.at("SMALL_THREAD_M").as_int();
  const std::int64_t thread_n = config.at("SMALL_THREAD_N").as_int();
  const Matrix& c = product.c;
  const auto width_of = [&](const Matrix& matrix) {
    return access_width(schedule.real(), config.at("VECTOR").as_int(), std::gcd(matrix.ld, matrix.stored_rows()));
  };

  KernelCode code{"gemm/small_batch.cu",
                  "small_gemm",
                  {{"M", c.rows},
                   {"N", c.columns},
                   {"K", product.a.columns},
                   {"LDC", c.ld},
                   {"C_WIDTH", width_of(c)},
                   {"READS_C", int{product.beta != 0}},
                   {"MATRICES", matrices},
                   {"THREAD_M", thread_m},
                   {"THREAD_N", thread_n}}};
  std::int64_t shared_elements = 0;
  const auto add_operand = [&](const std::string& name, const Matrix& operand) {
    const std::int64_t width = width_of(operand);
    // Threads read across the columns of an operand that runs along k. An odd number of accesses in each column puts
    // them in different banks.
    const std::int64_t pitch = operand.transposed ? (operand.stored_rows() / width | 1) * width : operand.stored_rows();
    code.defines.set("LD" + name, operand.ld);
    code.defines.set(name + "_ALONG_K", int{operand.transposed});
    code.defines.set(name + "_WIDTH", width);
    code.defines.set(name + "_PITCH", pitch);
    shared_elements += round_up(matrices * pitch * operand.stored_columns(), 4);
  };
  add_operand("A", product.a);
  add_operand("B", product.b.transpose());

  const LaunchShape shape{.grid = {divide_up(c.batch, matrices), 1, 1},
                          .block = {matrices * divide_up(c.rows, thread_m) * divide_up(c.columns, thread_n), 1, 1},
                          .shared_bytes = shared_elements * static_cast<std::int64_t>(size_of(schedule.real()))};
  schedule.launch(code, shape, product.a.first, product.b.first, c.first, static_cast<int>(c.batch), product.alpha,
                  product.beta);
}

}  // namespace warpfit
