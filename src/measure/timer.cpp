#include "measure/timer.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

// Under any clock's resolution; it keeps ratios and rates finite.
constexpr double least_ms = 1e-6;

// Twice the cache, since it does not replace lines in strict order. A GPU gets more, since OpenCL drivers may report
// its L1, and AMD's have up to 256 MiB behind their L2.
std::size_t beyond_cache_bytes(const Device& device) {
  const DeviceInfo& info = device.info();
  const std::int64_t unreported = info.identity.is_cpu ? 0 : std::min<std::int64_t>(info.memory_bytes / 32, 512 << 20);
  return static_cast<std::size_t>(std::max<std::int64_t>({2 * info.l2_bytes, unreported, 1 << 20}));
}

}  // namespace

Timer::Timer(Device& device, Stream& stream, Clock clock, bool cold)
    : stream_(stream),
      clock_(clock),
      flush_bytes_(beyond_cache_bytes(device)),
      flush_(cold ? device.allocate(flush_bytes_) : nullptr),
      start_(device.create_timing_event()),
      stop_(device.create_timing_event()) {}

Sample Timer::sample(Runner& runner) {
  runner.rewind(stream_);
  if (flush_) stream_.fill(flush_->pointer(), 0, flush_bytes_);
  const double ms = time_ms(runner, true);
  return runner.counters().with({{"time_ms", ms}});
}

double Timer::time_ms(Runner& runner, bool gated) {
  if (clock_ == Clock::host) {
    stream_.synchronize();
    const Stopwatch clock;
    runner.run(stream_);
    stream_.synchronize();
    return std::max(least_ms, clock.ms());
  }
  if (gated) stream_.hold();
  try {
    stream_.record(*start_);
    runner.run(stream_);
    stream_.record(*stop_);
  } catch (...) {
    if (gated) stream_.release();
    throw;
  }
  if (gated) stream_.release();
  stream_.synchronize();
  return std::max(least_ms, stop_->ms_since(*start_));
}

std::optional<double> copy_gb_per_s(Device& device, Stream& stream) {
  constexpr int copies = 5;
  const std::size_t bytes =
      std::max(beyond_cache_bytes(device), std::size_t{device.info().identity.is_cpu ? 16U : 512U} << 20U);
  std::unique_ptr<Memory> memory;
  try {
    memory = device.allocate(2 * bytes);
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::refused) throw;
    return std::nullopt;
  }
  const std::unique_ptr<Event> start = device.create_timing_event();
  const std::unique_ptr<Event> stop = device.create_timing_event();
  stream.fill(memory->pointer(), 1, 2 * bytes);
  std::vector<double> samples;
  for (int copy = 0; copy < copies; ++copy) {
    stream.record(*start);
    stream.copy(memory->pointer(), memory->pointer() + bytes, bytes);
    stream.record(*stop);
    stream.synchronize();
    samples.push_back(std::max(least_ms, stop->ms_since(*start)));
  }
  return 2 * static_cast<double>(bytes) / median(samples) / 1e6;
}

}  // namespace warpfit
