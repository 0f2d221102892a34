// Launches whose times are not known yet.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <optional>

#include "capture/protocol.hpp"

namespace warpfit::capture {

// Call this after a launch. Registered after the driver's own handlers, `Collect` then runs before them. A forked child
// leaves it out, since it cannot use its parent's driver.
template <void (*Collect)()>
void collect_at_exit() {
  static const pid_t launcher = getpid();
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (getpid() == launcher) Collect();
  });
}

// The program is never made to wait for a time.
template <class Events>
class PendingTimings {
 public:
  void add(TallyRecord::Timings& timings, const Events& events) {
    const std::scoped_lock lock(mutex_);
    pending_.push_back({&timings, events});
  }

  // `finish(events)` gives nothing while the launch runs. Afterwards it gives the nanoseconds, or a negative number if
  // the launch failed, and releases the events. Returns whether there is room for more.
  template <class Finish>
  bool collect(const Finish& finish) {
    // A program that queues this far ahead of its device should not also hold ever more events.
    constexpr std::size_t most_pending = 4096;
    const std::scoped_lock lock(mutex_);
    for (; !pending_.empty(); pending_.pop_front()) {
      const std::optional<std::int64_t> nanoseconds = finish(pending_.front().events);
      if (!nanoseconds) break;
      if (*nanoseconds < 0) continue;
      pending_.front().timings->count += 1;
      pending_.front().timings->nanoseconds += static_cast<std::uint64_t>(*nanoseconds);
    }
    return pending_.size() < most_pending;
  }

 private:
  struct Entry {
    TallyRecord::Timings* timings;
    Events events;
  };

  std::mutex mutex_;
  std::deque<Entry> pending_;
};

}  // namespace warpfit::capture
