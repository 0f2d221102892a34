// The folder that warpfit watches, as the program sees it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpfit::capture {

// What warpfit asked for, through the environment.
struct Request {
  std::string spool;
  std::string kernel;
  std::uint64_t skip = 0;

  bool lists_kernels() const { return !spool.empty() && kernel.empty(); }
};

const Request& request();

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
