// The folder that warpfit watches, as the program sees it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpfit::capture {

enum class Task : std::uint8_t { none, list, record, substitute };

// What warpfit asked for, through the environment.
struct Request {
  std::string spool;
  Task task = Task::none;
  std::chrono::nanoseconds delay{0};

  std::string file(const std::string& name) const { return spool + "/" + name; }
};

const Request& request();

using SpoolRecords = std::vector<std::pair<std::string, std::string>>;

// Adds to a list of records.
void append_record(std::string& list, std::string_view key, std::string_view value);
// Empty if the file cannot be read.
SpoolRecords read_records(const std::string& path);
// Nothing unless it is a regular file that can be read. It leaves errno alone.
std::optional<std::string> read_whole_file(const std::string& path);
// The file appears whole or not at all, also if several processes write it. Throws std::system_error.
void write_whole_file(const std::string& path, std::string_view content);
// A number that no other process of the job will get, on any node.
std::string unique_name();

// With a space between them.
std::string numbers_text(std::span<const std::uint64_t> numbers);

// A file that is closed with this object. Every call throws std::system_error.
class SpoolFile {
 public:
  SpoolFile(const std::string& path, int flags);
  SpoolFile(const SpoolFile&) = delete;
  SpoolFile& operator=(const SpoolFile&) = delete;
  ~SpoolFile();

  void write(std::string_view bytes);
  // Fewer than `bytes` only at the end of the file.
  std::size_t read(char* to, std::size_t bytes);
  void reserve(std::size_t bytes);
  // Network file systems report a full disk only now.
  void close();
  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] static void fail(int error);
  static void check_size_limit(std::uint64_t bytes);

  int descriptor_;
};

}  // namespace warpfit::capture
