// Writing one launch into the spool.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/injected/spool.hpp"

namespace warpfit::capture {

// Held around every launch that is not captured. It waits while another thread is saving memory, which this launch
// might otherwise change.
class LaunchPermit {
 public:
  LaunchPermit();
  LaunchPermit(const LaunchPermit&) = delete;
  LaunchPermit& operator=(const LaunchPermit&) = delete;
  ~LaunchPermit();
};

// Copies `bytes` at `offset` of a range of device memory to the host. It throws if it cannot.
using ReadMemory = std::function<void(char* to, std::uint64_t offset, std::size_t bytes)>;

// No failure reaches the program. The first one ends the recording, and becomes the reason that warpfit gives.
class Recording {
 public:
  // Of the wanted launch with this index. Null if another process has it already. With all that the spool holds, it
  // may not pass `most_spool_bytes`.
  static std::unique_ptr<Recording> claim(std::size_t index, std::uint64_t most_spool_bytes);
  // Tells warpfit that the recording is whole, or why it is not.
  ~Recording();

  // Runs the step unless one has failed. Only a step may make the calls below, which throw.
  void attempt(const std::function<void()>& step);

  void add(std::string_view key, std::string_view value);
  void add(std::string_view key, const std::array<std::uint64_t, 3>& values);
  void add_value_argument(const void* data, std::size_t bytes);
  // The calls that led here. It must run on the thread that launches.
  void add_callers();
  void write_file(const std::string& name, std::string_view content);
  // Sends the facts so far as the question, and returns the answer's keys and values.
  SpoolRecords ask();

  // From now until the end of the recording, no LaunchPermit is given.
  void hold_other_launches();
  // A range of memory to save. `variable` is empty for an allocation.
  void add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable, ReadMemory read);
  // `device_bytes` is the size of the device's memory, or 0 if that is unknown.
  void save_before(std::uint64_t device_bytes);
  void save_changes();

 private:
  struct Range {
    std::uint64_t address;
    std::uint64_t bytes;
    ReadMemory read;
  };

  Recording(std::string folder, std::uint64_t most_spool_bytes)
      : folder_(std::move(folder)), most_spool_bytes_(most_spool_bytes) {}
  void check_room(std::uint64_t device_bytes) const;
  std::string path_of(const Range& range, const char* suffix) const;
  void save(const Range& range, const char* suffix);
  bool has_changed(const Range& range);

  std::string folder_;
  std::uint64_t most_spool_bytes_;
  bool holds_launches_ = false;
  std::string facts_;
  std::string failure_;
  std::vector<Range> ranges_;
};

}  // namespace warpfit::capture
