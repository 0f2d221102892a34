// The answers that a handle has given. A repeated request takes no lock and allocates nothing.
#pragma once

#include <warpfit/runtime.h>

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "db/lookup.hpp"

struct warpfit_tuned {
  struct Parameter {
    std::string name;
    warpfit::Value value;
    std::string text;
  };

  warpfit_match match;
  bool stale;
  std::vector<Parameter> parameters;
  bool verified = false;
};

namespace warpfit::runtime {

class Answers {
 public:
  struct Entry {
    std::string key;
    const warpfit_tuned* tuned;  // Null for the default.
    const Entry* next;
  };

  // The same for equal requests, and different for others. It lasts until the thread asks again.
  static const std::string& key_of(const warpfit_request& request, bool allow_stale);

  const Entry* find(const std::string& key) const;
  const warpfit_tuned* add(const std::string& key, const Answer& answer);

 private:
  // A program that asks for ever new sizes must not grow without end. Past this, they are worked out each time.
  static constexpr std::size_t most_entries = 65536;

  std::array<std::atomic<const Entry*>, most_entries / 4> buckets_{};
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::tuple<const void*, MatchKind, bool>, warpfit_tuned> configurations_;
};

}  // namespace warpfit::runtime
