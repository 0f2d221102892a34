// What happens at every launch: counting it, choosing whether to time or capture it, and collecting times.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "capture/protocol.hpp"

namespace warpfit::capture {

// One for each name. It lives as long as the process.
class KernelTally {
 public:
  static KernelTally& named(const std::string& symbol);

  struct Choice {
    bool capture = false;
    TallyRecord::Timings* timings = nullptr;  // Where this launch's time goes, if it is to be timed.
  };
  Choice count_launch();

  const std::string& symbol() const { return symbol_; }
  bool is_wanted() const { return wanted_; }

 private:
  explicit KernelTally(std::string symbol);

  std::string symbol_;
  bool wanted_;
  TallyRecord* record_;
};

// Launches whose times are not known yet. The program is never made to wait for one.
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
