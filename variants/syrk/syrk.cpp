// The built-in `syrk`: one triangle of C = alpha op(A) op(A)^T + beta C.
#include <algorithm>

#include "variants/common/sizes.hpp"
#include "variants/families.hpp"
#include "variants/gemm/data.hpp"
#include "variants/gemm/tiles.hpp"

namespace warpfit {
namespace {

Product read_rank_update(const Size& size) {
  const std::int64_t n = extent_size(size, "n");
  const Matrix a =
      with_leading_dimension({{0}, n, extent_size(size, "k"), 0, flag_size(size, "trans", "n", "t")}, size, "lda");
  return {.a = a,
          .b = a.transpose(),
          .c = with_leading_dimension({{1}, n, n}, size, "ldc"),
          .alpha = scalar_size(size, "alpha"),
          .beta = scalar_size(size, "beta"),
          .band = flag_size(size, "uplo", "lower", "upper") ? Band{.highest = 0} : Band{.lowest = 0}};
}

// The columns [first, end) of the triangle, without the rows that lie wholly outside it.
Product strip(const Product& whole, std::int64_t first, std::int64_t end) {
  Product part = whole.some_columns(first, end);
  const bool upper = whole.band.highest == 0;
  const std::int64_t top = upper ? 0 : first;
  const std::int64_t bottom = upper ? end : whole.c.rows;
  part.a = part.a.some_rows(top, bottom);
  part.c = part.c.some_rows(top, bottom);
  if (upper) part.band.highest = static_cast<int>(first);
  return part;
}

class Syrk : public Workload {
 public:
  explicit Syrk(const Instance& instance)
      : real_(precision_size(instance.size)),
        product_(read_rank_update(instance.size)),
        units_(instance.device.identity.units) {
    require_room(instance, real_, product_.a.stored_elements() + product_.c.stored_elements());
  }

  Plan plan(const Configuration& config) const override { return schedule(config).plan(); }

  std::vector<Program> reference_programs() const override { return reference_product_programs(real_); }

  std::unique_ptr<Fixture> prepare(Device& device, Stream& stream, Modules reference) const override {
    const Buffers operands = {make_buffer(device, "A", Role::input, random_matrix(real_, product_.a, 1))};
    return std::make_unique<BlasFixture>(
        device, stream, with_result(device, stream, reference, product_, operands),
        [*this](const Configuration& config) { return schedule(config); },
        [product = product_](Blas& blas, std::span<const DevicePointer> buffers) { blas.syrk(product, buffers); });
  }

 private:
  // Within a strip, the gemm kernel skips the tiles beyond the diagonal and masks those on it.
  Schedule schedule(const Configuration& config) const {
    const std::int64_t n = product_.c.columns;
    const std::int64_t width = config.at("STRIP").as_int() > 0 ? config.at("STRIP").as_int() : n;
    Schedule schedule(real_, 2);
    for (std::int64_t first = 0; first < n; first += width) {
      schedule_product(schedule, config, strip(product_, first, std::min(first + width, n)), units_);
    }
    return schedule;
  }

  ElementType real_;
  Product product_;
  std::int64_t units_;
};

}  // namespace

Family syrk_family() {
  return {
      .name = "syrk",
      .sources = {"gemm/gemm.cu", "gemm/sum_slices.cu"},
      .make = [](const Instance& instance) -> std::unique_ptr<Workload> { return std::make_unique<Syrk>(instance); }};
}

}  // namespace warpfit
