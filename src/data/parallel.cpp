#include "data/parallel.hpp"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#include "system/process.hpp"

namespace warpfit {
namespace {

// Set-up is bound by memory bandwidth before this, and other GPUs' workers need cores too.
constexpr std::size_t most_set_up_threads = 16;

}  // namespace

void for_ranges(std::size_t count, std::size_t least, const std::function<void(std::size_t, std::size_t)>& work) {
  static const std::size_t cores = std::min(static_cast<std::size_t>(usable_cores()), most_set_up_threads);
  const std::size_t ranges = std::clamp<std::size_t>(count / std::max<std::size_t>(least, 1), 1, cores);
  std::vector<std::exception_ptr> failures(ranges);
  const auto run = [&](std::size_t range) {
    try {
      work(count * range / ranges, count * (range + 1) / ranges);
    } catch (...) {
      failures[range] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t range = 1; range < ranges; ++range) threads.emplace_back(run, range);
    run(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace warpfit
