#include "variants/tridiag/systems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "data/parallel.hpp"

namespace warpfit {
namespace {

constexpr double dominance = 1.0 / 4096;
constexpr double condition_number = 4 / dominance;

// Parallel reduction rounds each unknown on its own, so its residual too grows with the condition number.
constexpr double residual_roundings = condition_number / 8;
// Fewer equations than this take less time than starting a thread.
constexpr std::size_t least_equations_for_thread = 65536;

// A sum of products with the rounding errors carried along, as if in twice the precision.
class CompensatedSum {
 public:
  explicit CompensatedSum(double start) : sum_(start) {}

  void add_product(double a, double b) {
    const double product = a * b;
    error_ += std::fma(a, b, -product);
    // Written as a fused operation, so that no compiler fuses the product into it and skips the rounding just measured.
    const double sum = std::fma(1.0, product, sum_);
    const double taken = sum - sum_;
    error_ += (sum_ - (sum - taken)) + std::fma(1.0, product, -taken);
    sum_ = sum;
  }
  double value() const { return sum_ + error_; }

 private:
  double sum_;
  double error_ = 0;
};

// Thomas's algorithm in double, on several systems in turns, since each step of one waits for a division.
template <class Real, std::size_t lanes>
class ThomasSolver {
 public:
  ThomasSolver(const TridiagonalSystems& systems, std::size_t n) : systems_(systems), n_(n), scales_(n), values_(n) {}

  void solve(std::size_t first_system, Real* x) {
    first_ = first_system * n_;
    factorise();
    const Real* rhs = systems_.rhs().as<Real>();
    substitute([&](std::size_t /*row*/, std::size_t i) { return rhs[i]; },
               [x](std::size_t i, double value) { x[i] = static_cast<Real>(value); });
    // For floats that is exact enough. For doubles, one step of refinement removes the error of the elimination.
    if constexpr (std::is_same_v<Real, double>) {
      substitute([&](std::size_t row, std::size_t i) { return residual(row, i, x); },
                 [x](std::size_t i, double correction) { x[i] += correction; });
    }
  }

 private:
  using Lanes = std::array<double, lanes>;

  double residual(std::size_t row, std::size_t i, const double* x) const {
    CompensatedSum sum(systems_.rhs().as<double>()[i]);
    sum.add_product(-systems_.diagonal().as<double>()[i], x[i]);
    if (row > 0) sum.add_product(-systems_.lower().as<double>()[i], x[i - 1]);
    if (row + 1 < n_) sum.add_product(-systems_.upper().as<double>()[i], x[i + 1]);
    return sum.value();
  }

  void factorise() {
    const Real* lower = systems_.lower().as<Real>();
    const Real* diagonal = systems_.diagonal().as<Real>();
    const Real* upper = systems_.upper().as<Real>();
    Lanes ratios{};
    for (std::size_t row = 0; row < n_; ++row) {
      for (std::size_t lane = 0, i = first_ + row; lane < lanes; ++lane, i += n_) {
        scales_[row][lane] = 1 / (diagonal[i] - lower[i] * ratios[lane]);
        ratios[lane] = upper[i] * scales_[row][lane];
      }
    }
  }

  template <class Right, class Store>
  void substitute(const Right& right, const Store& store) {
    const Real* lower = systems_.lower().as<Real>();
    const Real* upper = systems_.upper().as<Real>();
    Lanes value{};
    for (std::size_t row = 0; row < n_; ++row) {
      for (std::size_t lane = 0, i = first_ + row; lane < lanes; ++lane, i += n_) {
        value[lane] = (right(row, i) - lower[i] * value[lane]) * scales_[row][lane];
      }
      values_[row] = value;
    }
    for (std::size_t row = n_; row-- > 0;) {
      for (std::size_t lane = 0, i = first_ + row; lane < lanes; ++lane, i += n_) {
        value[lane] = values_[row][lane] - upper[i] * scales_[row][lane] * value[lane];
        store(i, value[lane]);
      }
    }
  }

  const TridiagonalSystems& systems_;
  std::size_t n_;
  std::size_t first_ = 0;
  std::vector<Lanes> scales_;
  std::vector<Lanes> values_;
};

KernelCode residual_code() { return {"tridiag/residual.cu", "screen_residuals"}; }

}  // namespace

TridiagonalSystems::TridiagonalSystems(ElementType real, const TridiagonalBatch& batch)
    : batch_(batch),
      lower_(real, batch.elements(), Reals::Unset{}),
      diagonal_(real, batch.elements(), Reals::Unset{}),
      upper_(real, batch.elements(), Reals::Unset{}),
      rhs_(real, batch.elements(), Reals::Unset{}) {
  const auto n = static_cast<std::size_t>(batch.n);
  for_ranges(rhs_.count(), least_equations_for_thread, [&](std::size_t first, std::size_t end) {
    // After one draw at the start, each equation takes three, and its first is also the next equation's `before`.
    UniformReals uniform(1, first == 0 ? 0 : 3 * first - 2);
    const auto about_one = [&] { return 0.75 + 0.25 * uniform(); };
    double before = about_one();
    for (int unused = 0; first > 0 && unused < 2; ++unused) uniform();
    with_real(real, [&]<class Real>(Real) {
      for (std::size_t i = first, row = first % n; i < end; ++i, row = row + 1 == n ? 0 : row + 1) {
        const double after = about_one();
        const double scale = about_one();
        lower_.as<Real>()[i] = static_cast<Real>(row == 0 ? 0 : -scale * before);
        diagonal_.as<Real>()[i] = static_cast<Real>(scale * (before + after + dominance));
        upper_.as<Real>()[i] = static_cast<Real>(row == n - 1 ? 0 : -scale * after);
        rhs_.as<Real>()[i] = static_cast<Real>(uniform());
        before = after;
      }
    });
  });
}

Reals TridiagonalSystems::solution() const {
  constexpr std::size_t lanes = 4;
  const auto n = static_cast<std::size_t>(batch_.n);
  Reals x(rhs_.type(), batch_.elements(), Reals::Unset{});
  for_ranges(static_cast<std::size_t>(batch_.systems), least_equations_for_thread / n,
             [&](std::size_t system, std::size_t end) {
               with_real(x.type(), [&]<class Real>(Real) {
                 if (system + lanes <= end) {
                   for (ThomasSolver<Real, lanes> solver(*this, n); system + lanes <= end; system += lanes)
                     solver.solve(system, x.as<Real>());
                 }
                 for (ThomasSolver<Real, 1> solver(*this, n); system < end; ++system)
                   solver.solve(system, x.as<Real>());
               });
             });
  return x;
}

Tolerance TridiagonalSystems::tolerance() const { return {.rtol = condition_number * epsilon_of(rhs_.type())}; }

std::optional<std::string> TridiagonalSystems::check_residual(const Reals& x) const {
  for (std::int64_t first = 0; first < batch_.elements(); first += batch_.n) {
    const std::int64_t end = first + batch_.n;
    double largest = 0;
    for (std::int64_t i = first; i < end; ++i) largest = std::max(largest, std::abs(x[i]));
    const double allowed = residual_roundings * epsilon_of(x.type()) * largest;
    for (std::int64_t i = first; i < end; ++i) {
      const double neighbours = (i > first ? lower_[i] * x[i - 1] : 0) + (i + 1 < end ? upper_[i] * x[i + 1] : 0);
      const double residual = std::abs(neighbours + diagonal_[i] * x[i] - rhs_[i]);
      if (!(residual <= allowed * diagonal_[i])) {
        return fmt::format("equation {} of system {} has a residual of {:.3g}, and rounding explains at most {:.3g}",
                           i - first, first / batch_.n, residual, allowed * diagonal_[i]);
      }
    }
  }
  return std::nullopt;
}

Program residual_program(ElementType real) { return program_of(residual_code(), real); }

bool TridiagonalSystems::residuals_clearly_pass(Stream& stream, Module& module, std::span<const DevicePointer> arrays,
                                                DevicePointer flag) const {
  constexpr std::int64_t threads = 128;  // As in residual.cu.
  std::uint64_t doubtful = 0;
  stream.fill(flag, 0, sizeof doubtful);
  launch(stream, module.kernel(residual_code().kernel), {.grid = {batch_.systems, 1, 1}, .block = {threads, 1, 1}},
         flag, arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], static_cast<int>(batch_.n),
         residual_roundings * epsilon_of(rhs_.type()));
  stream.download(&doubtful, flag, sizeof doubtful);
  stream.synchronize();
  return doubtful == 0;
}

}  // namespace warpfit
