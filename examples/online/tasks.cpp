// Many small tasks relax the patches of a field. Threads take them from a shared queue in batches, and the program
// tunes the size of a batch and the number of threads on its own steps. The second run starts tuned.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>
#include <warpfit/online.hpp>

namespace {

using Patch = std::array<float, 16>;

void relax(Patch& patch) {
  const Patch before = patch;
  for (std::size_t i = 1; i + 1 < patch.size(); ++i) patch[i] = 0.5F * (before[i - 1] + before[i + 1]);
}

void advance(std::vector<Patch>& patches, std::size_t batch, int threads) {
  std::mutex queue;
  std::size_t next = 0;
  const auto take_batch = [&] {
    const std::lock_guard lock(queue);
    return std::exchange(next, next + batch);
  };
  const auto work = [&] {
    for (std::size_t first = take_batch(); first < patches.size(); first = take_batch()) {
      for (std::size_t i = first; i < std::min(first + batch, patches.size()); ++i) relax(patches[i]);
    }
  };
  std::vector<std::thread> helpers;
  while (static_cast<int>(helpers.size()) + 1 < threads) helpers.emplace_back(work);
  work();
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace

int main() {
  std::vector<Patch> patches(20000, Patch{1});

  warpfit::TunerOptions options;
  options.budget = 20;
  options.version = "1";  // Change it with the code that the steps run.
  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  warpfit::Tuner tuner{"tasks.toml", "cpu", {{"tasks", patches.size()}, {"cores", cores}}, options};

  int tuning_steps = 0;
  for (int step = 0; step < 1000; ++step) {
    if (!tuner.done()) ++tuning_steps;
    const auto config = tuner.next();
    const auto start = std::chrono::steady_clock::now();
    advance(patches, config.get<std::size_t>("BATCH", 1), config.get("THREADS", 1));
    tuner.report(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }

  if (!tuner.error().empty()) std::fprintf(stderr, "not tuned: %s\n", tuner.error().c_str());
  const auto config = tuner.next();
  std::printf("BATCH=%d THREADS=%d after %d steps of tuning\n", config.get("BATCH", 1), config.get("THREADS", 1),
              tuning_steps);
}
