// The built-ins' data is made on several threads, and must be what one thread and the standard's engine would make.
#include "workload/set_up.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "backends/cpu/backend.hpp"
#include "tests/variants/harness.hpp"
#include "variants/common/buffer_runner.hpp"
#include "variants/tridiag/systems.hpp"

namespace warpfit::testing {
namespace {

double next_signed(std::mt19937_64& engine) { return static_cast<double>(engine() >> 11U) * 0x1p-52 - 1; }

TEST(SetUp, ColumnsAreFilledInOrderAndTheirGapsStayNan) {
  constexpr std::int64_t rows = 1001;
  constexpr std::int64_t columns = 600;
  Reals reals(ElementType::f32, (rows + 1) * columns);
  fill_columns(reals, rows, columns, rows + 1, 2);
  std::mt19937_64 engine(2);
  for (std::int64_t i = 0; i < (rows + 1) * columns; ++i) {
    ASSERT_TRUE(i % (rows + 1) == rows ? std::isnan(reals[i]) : reals[i] == static_cast<float>(next_signed(engine)))
        << i;
  }
}

TEST(SetUp, TridiagonalSystemsFollowOneSequence) {
  const TridiagonalBatch batch{1001, 141};
  const TridiagonalSystems systems(ElementType::f64, batch);
  std::mt19937_64 engine(1);
  double before = 0.75 + 0.25 * next_signed(engine);
  for (std::int64_t i = 0; i < batch.elements(); ++i) {
    const double after = 0.75 + 0.25 * next_signed(engine);
    const double scale = 0.75 + 0.25 * next_signed(engine);
    ASSERT_EQ(systems.lower()[i], i % batch.n == 0 ? 0 : -scale * before) << i;
    ASSERT_EQ(systems.rhs()[i], next_signed(engine)) << i;
    before = after;
  }
}

TEST(SetUp, TheTridiagonalSolutionIsAsGoodAsOneInLongDouble) {
  constexpr std::int64_t n = 512;
  for (const ElementType real : {ElementType::f32, ElementType::f64}) {
    const TridiagonalSystems systems(real, {n, 6});
    const Reals x = systems.solution();
    for (std::int64_t first = 0; first < 6 * n; first += n) {
      std::vector<long double> uppers(n + 1);
      std::vector<long double> values(n + 2);
      for (std::int64_t i = 0; i < n; ++i) {
        const long double pivot = systems.diagonal()[first + i] - systems.lower()[first + i] * uppers[i];
        uppers[i + 1] = systems.upper()[first + i] / pivot;
        values[i + 1] = (systems.rhs()[first + i] - systems.lower()[first + i] * values[i]) / pivot;
      }
      long double largest = 0;
      for (std::int64_t i = n; i > 0; --i)
        largest = std::max(largest, std::abs(values[i] -= uppers[i] * values[i + 1]));
      for (std::int64_t i = 0; i < n; ++i)
        ASSERT_LE(std::abs(x[first + i] - values[i + 1]), 4 * epsilon_of(real) * largest);
    }
  }
}

TEST(SetUp, TheResidualKernelPassesOnlyWhatTheHostWould) {
  const CpuTarget target("tridiag", "n=8,batch=1");
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const std::unique_ptr<Device> device = backend->open(0);
  const std::unique_ptr<Stream> stream = device->create_stream();
  const std::unique_ptr<Module> module = device->load(target.build(residual_program(ElementType::f32)));
  const std::unique_ptr<Memory> flag = device->allocate(sizeof(double));
  const TridiagonalSystems systems(ElementType::f32, {300, 3});
  const auto passes = [&](const Reals& x) {
    Buffers arrays;
    for (const Reals* content : {&systems.lower(), &systems.diagonal(), &systems.upper(), &systems.rhs(), &x}) {
      arrays.push_back(make_buffer(*device, "array", Role::input, *content));
      arrays.back()->reset(*stream);
    }
    return systems.residuals_clearly_pass(*stream, *module, pointers_of(arrays), flag->pointer());
  };
  const Reals right = systems.solution();
  EXPECT_TRUE(passes(right));
  for (const double error : {0.1, static_cast<double>(NAN)}) {
    Reals x = right;
    x.set(899, x[899] + error);
    EXPECT_NE(systems.check_residual(x), std::nullopt);
    EXPECT_FALSE(passes(x));
  }
}

TEST(SetUp, TheVerifyingKernelsBuildForGpusWithNoSpills) {
  for (const char* arch : {"sm_90", "gfx90a"}) {
    const auto target = gpu_target(arch, "tridiag");
    if (!target) GTEST_SKIP() << "no compiler for " << arch;
    const std::vector<Program> programs = set_up_programs(target->workload(), target->instance().device);
    ASSERT_EQ(programs.size(), 2U);
    for (const Program& program : programs) {
      const KernelInfo& kernel = target->build(program).kernels.at(0);
      EXPECT_EQ(kernel.stack_bytes + kernel.spill_bytes, 0) << kernel.name;
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
