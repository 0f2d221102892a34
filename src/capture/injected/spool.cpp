#include "capture/injected/spool.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "capture/protocol.hpp"

namespace warpfit::capture {

const Request& request() {
  // Nothing in these libraries is ever destroyed, because a program may launch kernels while it exits.
  static const Request* const given = [] {
    const auto text = [](const char* name) {
      const char* value = std::getenv(name);
      return value != nullptr ? value : "";
    };
    auto* made = new Request{text(spool_variable)};
    const std::string_view task = made->spool.empty() ? "" : text(task_variable);
    if (task == listing_task) made->task = Task::list;
    if (task == recording_task) made->task = Task::record;
    if (task == substituting_task) made->task = Task::substitute;
    made->delay = std::chrono::nanoseconds(std::strtoll(text(delay_variable), nullptr, 10));
    return made;
  }();
  return *given;
}

void append_record(std::string& list, std::string_view key, std::string_view value) {
  list.append(key).append(" ").append(value).push_back('\0');
}

SpoolRecords read_records(const std::string& path) {
  const std::string text = read_whole_file(path).value_or("");
  SpoolRecords records;
  for (std::size_t at = 0; at < text.size();) {
    const std::string record = text.c_str() + at;
    const std::size_t space = record.find(' ');
    records.emplace_back(record.substr(0, space), record.substr(space + 1));
    at += record.size() + 1;
  }
  return records;
}

std::optional<std::string> read_whole_file(const std::string& path) {
  const int programs_errno = errno;
  std::optional<std::string> content;
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    try {
      content.emplace(static_cast<std::size_t>(status.st_size), '\0');
      content->resize(SpoolFile(path, O_RDONLY).read(content->data(), content->size()));
    } catch (const std::system_error&) {
      content.reset();
    }
  }
  errno = programs_errno;
  return content;
}

void write_whole_file(const std::string& path, std::string_view content) {
  const std::string unfinished = path + ".unfinished-" + unique_name();
  SpoolFile file(unfinished, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(content);
  file.close();
  if (std::rename(unfinished.c_str(), path.c_str()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot save the data");
  }
}

std::string unique_name() {
  std::uint64_t number = 0;
  if (getrandom(&number, sizeof(number), 0) < 0) throw std::system_error(errno, std::generic_category(), "getrandom");
  return std::to_string(number);
}

std::string numbers_text(std::span<const std::uint64_t> numbers) {
  std::string text;
  for (const std::uint64_t number : numbers) text.append(text.empty() ? "" : " ").append(std::to_string(number));
  return text;
}

SpoolFile::SpoolFile(const std::string& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(errno);
}

SpoolFile::~SpoolFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void SpoolFile::fail(int error) { throw std::system_error(error, std::generic_category(), "cannot save the data"); }

// Passing `ulimit -f` would end the program with SIGXFSZ.
void SpoolFile::check_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) fail(EFBIG);
}

void SpoolFile::write(std::string_view bytes) {
  check_size_limit(static_cast<std::uint64_t>(lseek(descriptor_, 0, SEEK_END)) + bytes.size());
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t SpoolFile::read(char* to, std::size_t bytes) {
  std::size_t total = 0;
  while (total < bytes) {
    const ssize_t got = ::read(descriptor_, to + total, bytes - total);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail(errno);
    if (got > 0) total += static_cast<std::size_t>(got);
  }
  return total;
}

void SpoolFile::reserve(std::size_t bytes) {
  check_size_limit(bytes);
  if (const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes)); error != 0) fail(error);
}

void SpoolFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
}

}  // namespace warpfit::capture
