// The built-in `gemm`: C = alpha op(A) op(B) + beta C.
#include "core/error.hpp"
#include "variants/common/sizes.hpp"
#include "variants/families.hpp"
#include "variants/gemm/data.hpp"
#include "variants/gemm/host_operands.hpp"
#include "variants/gemm/panels.hpp"
#include "variants/gemm/small_batch.hpp"
#include "variants/gemm/tiles.hpp"

namespace warpfit {
namespace {

Product read_product(const Size& size) {
  const std::int64_t m = extent_size(size, "m");
  const std::int64_t n = extent_size(size, "n");
  const std::int64_t k = extent_size(size, "k");
  const std::int64_t batch = extent_size(size, "batch");
  return {.a = with_leading_dimension({{0}, m, k, 0, flag_size(size, "transa", "n", "t"), batch}, size, "lda"),
          .b = with_leading_dimension({{1}, k, n, 0, flag_size(size, "transb", "n", "t"), batch}, size, "ldb"),
          .c = with_leading_dimension({{2}, m, n, 0, false, batch}, size, "ldc"),
          .alpha = scalar_size(size, "alpha"),
          .beta = scalar_size(size, "beta")};
}

class Gemm : public Workload {
 public:
  explicit Gemm(const Instance& instance)
      : real_(precision_size(instance.size)),
        product_(read_product(instance.size)),
        on_host_(flag_size(instance.size, "operands", "device", "host")),
        units_(instance.device.identity.units) {
    const auto& [a, b, c, alpha, beta, band] = product_;
    if (on_host_ && c.batch > 1) throw InputError("gemm takes a batch only with operands=device");
    require_room(instance, real_, a.batch_stride() + b.batch_stride() + c.batch_stride(), c.batch);
  }

  Plan plan(const Configuration& config) const override { return schedule(config).plan(); }

  std::vector<Program> reference_programs() const override { return reference_product_programs(real_); }

  std::unique_ptr<Fixture> prepare(Device& device, Stream& stream, Modules reference) const override {
    if (on_host_) return prepare_host_operands(device, stream, reference, real_, product_);
    const Buffers operands = {make_buffer(device, "A", Role::input, random_matrix(real_, product_.a, 1)),
                              make_buffer(device, "B", Role::input, random_matrix(real_, product_.b, 2))};
    return std::make_unique<BlasFixture>(
        device, stream, with_result(device, stream, reference, product_, operands),
        [*this](const Configuration& config) { return schedule(config); },
        [product = product_](Blas& blas, std::span<const DevicePointer> buffers) { blas.gemm(product, buffers); });
  }

  Clock clock() const override { return on_host_ ? Clock::host : Clock::events; }

  std::vector<Baseline> baselines(const Configuration& best) const override {
    const Configuration serial = best.with({{"PANELS", 1}, {"HOST_PERCENT", 0}});
    if (serial == best) return {};
    return {{"no overlap and no host share", serial}};
  }

 private:
  Schedule schedule(const Configuration& config) const {
    const bool small = config.at("MATRICES").as_int() != 0;
    if (product_.c.batch == 1 && !small) return divide_product(real_, product_, config, units_).schedule;
    Schedule schedule(real_, 3);
    if (small) {
      schedule_small_batch(schedule, config, product_);
    } else {
      schedule_product(schedule, config, product_, units_);
    }
    return schedule;
  }

  ElementType real_;
  Product product_;
  bool on_host_;
  std::int64_t units_;
};

}  // namespace

Family gemm_family() {
  return {
      .name = "gemm",
      .sources = {"gemm/gemm.cu", "gemm/sum_slices.cu", "gemm/repack.cu", "gemm/small_batch.cu"},
      .make = [](const Instance& instance) -> std::unique_ptr<Workload> { return std::make_unique<Gemm>(instance); }};
}

}  // namespace warpfit
