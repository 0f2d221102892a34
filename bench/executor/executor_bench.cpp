// What the aggregation executor itself costs for each task: the tasks do nothing, on a device that takes no time.
#include <benchmark/benchmark.h>

#include <numeric>

#include "tests/variants/hydro/instant_device.hpp"
#include "variants/hydro/executor.hpp"

namespace warpfit::aggregation {
namespace {

// The shape of a hydro step: three stages of 512 sub-grids.
constexpr std::size_t subgrids = 512;
constexpr std::size_t tasks = 3 * subgrids;

class EmptyWork : public Work {
 public:
  explicit EmptyWork(Executor& executor) : executor_(executor) {}

  void pack(Task /*task*/, std::byte* /*input*/) override {}
  void launch(Stream& /*stream*/, const DeviceBatch& /*batch*/) override {}
  void unpack(Task task, const std::byte* /*output*/) override {
    if (task + subgrids < tasks) executor_.submit(task + subgrids);
  }

 private:
  Executor& executor_;
};

void empty_tasks(benchmark::State& state) {
  const auto count = [&state](std::size_t index) { return static_cast<std::size_t>(state.range(index)); };
  const Settings settings{count(0), count(1), count(2), count(3) != 0 ? LaunchPolicy::idle : LaunchPolicy::full};
  testing::InstantDevice device(settings.max_fused);
  Executor executor(device, settings, {1, 1, 1});
  EmptyWork work(executor);
  std::vector<Task> first(subgrids);
  std::iota(first.begin(), first.end(), 0);
  while (state.KeepRunningBatch(tasks)) benchmark::DoNotOptimize(executor.run(work, first));
}

// Both times are for one task. The CPU time is that of all the threads together.
BENCHMARK(empty_tasks)
    ->ArgNames({"fused", "streams", "threads", "when_idle"})
    ->ArgsProduct({{1, 8}, {1, 4, 32}, {1, 4, 16}, {0, 1}})
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->MinTime(0.2);

}  // namespace
}  // namespace warpfit::aggregation
