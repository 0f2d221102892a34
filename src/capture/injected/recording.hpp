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
  // Null if another process has the launch already.
  static std::unique_ptr<Recording> claim();
  // Tells warpfit that the recording is whole, or why it is not.
  ~Recording();

  // Runs the step unless one has failed. Only a step may make the calls below, which throw.
  void attempt(const std::function<void()>& step);

  void add(std::string_view key, std::string_view value);
  void add(std::string_view key, const std::array<std::uint64_t, 3>& values);
  void add_value_argument(const void* data, std::size_t bytes);
  void write_file(const std::string& name, std::string_view content);
  // Sends the facts so far as the question, and returns the answer's keys and values.
  std::vector<std::pair<std::string, std::string>> ask();

  // From now until the end of the recording, no LaunchPermit is given.
  void hold_other_launches();
  // A range of memory to save. `variable` is empty for an allocation.
  void add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable, ReadMemory read);
  void save_before();
  void save_changes();

 private:
  struct Range {
    std::uint64_t address;
    std::uint64_t bytes;
    ReadMemory read;
  };

  explicit Recording(std::string folder) : folder_(std::move(folder)) {}
  std::string path_of(const Range& range, const char* suffix) const;
  void save(const Range& range, const char* suffix);
  bool has_changed(const Range& range);

  std::string folder_;
  std::string facts_;
  std::string failure_;
  std::vector<Range> ranges_;
};

}  // namespace warpfit::capture
