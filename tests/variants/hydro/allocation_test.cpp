// A program of its own, since it replaces operator new.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "tests/variants/hydro/instant_device.hpp"
#include "variants/hydro/solver.hpp"

namespace {

std::atomic<std::size_t>& allocations() {
  static std::atomic<std::size_t> count;
  return count;
}

}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations();
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace warpfit::hydro {
namespace {

// This device takes its memory, pinned memory, streams and events from the heap, so they are counted too.
TEST(Solver, AllocatesNothingAfterItsFirstStep) {
  testing::InstantDevice device(1 << 16, 1);
  const auto module = device.load({});
  for (const auto policy : {aggregation::LaunchPolicy::full, aggregation::LaunchPolicy::idle}) {
    const std::size_t at_first = allocations();
    Solver solver(device, *module, {16, 16, 16}, {.subgrid = 4, .executor = {5, 3, 4, policy}});
    solver.set_gas(blast_wave(16));
    solver.step();
    const std::size_t once_warm = allocations();
    for (int step = 0; step < 10; ++step) solver.step();
    EXPECT_EQ(allocations(), once_warm);
    EXPECT_GT(once_warm, at_first);
  }
}

}  // namespace
}  // namespace warpfit::hydro
