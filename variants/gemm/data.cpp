#include "variants/gemm/data.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "variants/common/sizes.hpp"
#include "variants/gemm/tiles.hpp"
#include "variants/vendor/rival.hpp"

namespace warpfit {
namespace {

KernelCode reference_code() { return {"gemm/reference.cu", "reference_product"}; }

}  // namespace

Matrix with_leading_dimension(Matrix matrix, const Size& size, const std::string& name) {
  matrix.ld = extent_size(size, name, 0);
  if (matrix.ld == 0) matrix.ld = matrix.stored_rows();
  if (matrix.ld < matrix.stored_rows()) {
    throw InputError(fmt::format("size {} is {}, less than the {} rows that it must hold; 0 means exactly those", name,
                                 matrix.ld, matrix.stored_rows()));
  }
  return matrix;
}

double scalar_size(const Size& size, const std::string& name) {
  const Value& value = size.at(name);
  const double magnitude = value.is_number() ? std::abs(value.as_double()) : -1;
  if (magnitude == 0 || (magnitude >= 1e-20 && magnitude <= 1e20)) return value.as_double();
  throw InputError(fmt::format("size {} must be 0, or of magnitude 1e-20 to 1e20, not {}", name, value.text()));
}

Reals random_matrix(ElementType real, const Matrix& matrix, std::uint64_t seed) {
  Reals reals(real, matrix.stored_elements());
  fill_columns(reals, matrix.stored_rows(), matrix.stored_columns() * matrix.batch, matrix.ld, seed);
  return reals;
}

Reals starting_result(ElementType real, const Product& product) {
  return product.beta == 0 ? Reals(real, product.c.stored_elements()) : random_matrix(real, product.c, 3);
}

std::vector<Program> reference_product_programs(ElementType real) { return {program_of(reference_code(), real)}; }

Reals reference_product(Stream& stream, Modules reference, const Product& product, const Buffers& buffers) {
  constexpr std::int64_t side = 16;
  const auto& [a, b, c, alpha, beta, band] = product;
  const CheckedBuffer& result = *buffers[c.first.buffer];
  Schedule schedule(result.type(), buffers.size());
  schedule.launch(
      reference_code(),
      {.grid = {divide_up(c.rows, side) * divide_up(c.columns, side) * c.batch, 1, 1}, .block = {side, side, 1}},
      a.first, static_cast<int>(a.row_stride()), static_cast<int>(a.column_stride()), a.batch_stride(), b.first,
      static_cast<int>(b.column_stride()), static_cast<int>(b.row_stride()), b.batch_stride(), c.first,
      c.batch_stride(), update_of(product), static_cast<int>(a.columns));
  for (const auto& buffer : buffers) buffer->reset(stream);
  schedule.queue(stream, reference, pointers_of(buffers), 0, 1);
  return read_reals(stream, result);
}

// Each of k additions rounds a sum of about sqrt(k), and those errors add as a random walk: about k epsilons / 10.
Tolerance product_tolerance(ElementType real, const Product& product) {
  const auto k = static_cast<double>(product.a.columns);
  return {.rtol = (4 + std::sqrt(k)) * epsilon_of(real),
          .atol = 2 * epsilon_of(real) * (std::abs(product.alpha) * (k + 4) + std::abs(product.beta))};
}

Buffers with_result(Device& device, Stream& stream, Modules reference, const Product& product, Buffers operands) {
  const ElementType real = operands.front()->type();
  operands.push_back(product.beta == 0
                         ? std::make_shared<CheckedBuffer>(device, "C", Role::output, real, product.c.stored_elements())
                         : make_buffer(device, "C", Role::inout, starting_result(real, product)));
  const Reals expected = reference_product(stream, reference, product, operands);
  operands.back()->expect(expected.bytes(), product_tolerance(real, product));
  return operands;
}

BlasFixture::BlasFixture(Device& device, Stream& stream, Buffers buffers, Scheduler scheduler, VendorCall vendor_call)
    : device_(device),
      stream_(stream),
      buffers_(std::move(buffers)),
      scheduler_(std::move(scheduler)),
      vendor_call_(std::move(vendor_call)) {}

std::unique_ptr<Runner> BlasFixture::load(const Configuration& config, Modules modules) {
  return schedule_runner(device_, buffers_, scheduler_(config), modules);
}

std::vector<Rival> BlasFixture::rivals() {
  std::vector<Rival> rivals;
  const std::string& backend = device_.info().identity.backend;
  if (backend != "cuda" && backend != "cpu") return rivals;
  const bool on_host = backend == "cpu";
  rivals.push_back(make_rival(on_host ? openblas_name : cublas_name, [&] {
    const ElementType real = buffers_.front()->type();
    const auto blas = on_host ? open_openblas(real) : open_cublas(real, device_, stream_);
    const auto work = [this, blas, on_host](Stream& stream, std::span<const DevicePointer> pointers) {
      // The host's BLAS cannot be queued. Draining the stream first puts it between the same two events.
      if (on_host) {
        stream.release();
        stream.synchronize();
      }
      vendor_call_(*blas, pointers);
    };
    return std::make_unique<BufferRunner>(buffers_, work);
  }));
  return rivals;
}

}  // namespace warpfit
