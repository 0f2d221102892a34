#include "capture/injected/recording.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "capture/injected/loaded_objects.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

using Clock = std::chrono::steady_clock;

// Large enough for a copy from a GPU to reach full speed, and small beside any program's own memory.
constexpr std::size_t piece_bytes = std::size_t{8} << 20U;
constexpr std::chrono::milliseconds poll_interval{2};
// A capture that saves nothing for this long may be waiting for the very launch that it holds back, as kernels that
// communicate do. That launch is then let go.
constexpr std::chrono::seconds longest_stall{5};
// Reading a source takes warpfit seconds. This only matters where the file system cannot show that warpfit has died.
constexpr std::chrono::minutes longest_answer{10};

std::atomic<bool> launches_held = false;
std::atomic<int> permits_out = 0;
std::atomic<Clock::rep> last_progress = 0;

void note_progress() { last_progress = Clock::now().time_since_epoch().count(); }

void wait_unless_stalled(const std::function<bool()>& waiting) {
  while (waiting() && Clock::now().time_since_epoch() - Clock::duration(last_progress) < longest_stall) {
    std::this_thread::sleep_for(poll_interval);
  }
}

bool warpfit_has_ended() {
  const SpoolFile lock(request().file(lock_file), O_RDONLY);
  return flock(lock.descriptor(), LOCK_SH | LOCK_NB) == 0;
}

bool is_in_folder(const std::string& folder, const char* name) {
  // Opening the folder makes NFS forget that the file was missing.
  if (DIR* opened = opendir(folder.c_str())) closedir(opened);
  return access((folder + "/" + name).c_str(), F_OK) == 0;
}

std::uint64_t bytes_in_spool() {
  std::uint64_t total = 0;
  std::error_code gone;  // Other processes rename and remove their files meanwhile.
  for (std::filesystem::recursive_directory_iterator file(request().spool, gone), end; file != end;
       file.increment(gone)) {
    const std::uint64_t bytes = file->file_size(gone);
    if (!gone) total += bytes;
  }
  return total;
}

std::string megabytes_text(std::uint64_t bytes) {
  std::array<char, 32> text{};
  const std::uint64_t whole_kilobytes = bytes / 1000;
  std::snprintf(text.data(), text.size(), "%.6g MB", static_cast<double>(whole_kilobytes) / 1000);
  return text.data();
}

}  // namespace

LaunchPermit::LaunchPermit() {
  ++permits_out;
  if (!launches_held) return;
  --permits_out;
  wait_unless_stalled([] { return launches_held.load(); });
  ++permits_out;
}

LaunchPermit::~LaunchPermit() { --permits_out; }

std::unique_ptr<Recording> Recording::claim(std::size_t index, std::uint64_t most_spool_bytes) {
  const std::string folder = request().file(launch_prefix + std::to_string(index));
  if (mkdir(folder.c_str(), 0777) != 0) return nullptr;
  return std::unique_ptr<Recording>(new Recording(folder, most_spool_bytes));
}

Recording::~Recording() {
  if (holds_launches_) launches_held = false;
  attempt([this] { write_file(facts_file, facts_); });
  if (failure_.empty()) return;
  // On a full disk this makes room for the reason.
  for (const Range& range : ranges_) {
    for (const char* suffix : {before_suffix, after_suffix}) unlink(path_of(range, suffix).c_str());
  }
  facts_.clear();
  add("refused", std::exchange(failure_, ""));
  attempt([this] { write_file(facts_file, facts_); });
}

void Recording::attempt(const std::function<void()>& step) {
  if (!failure_.empty()) return;
  const int programs_errno = errno;
  try {
    step();
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  errno = programs_errno;
}

void Recording::add(std::string_view key, std::string_view value) { append_record(facts_, key, value); }

void Recording::add(std::string_view key, const std::array<std::uint64_t, 3>& values) {
  add(key, numbers_text(values));
}

void Recording::add_callers() {
  for (const auto& [object, address] : callers_outside_runtime()) add("caller", std::to_string(address) + " " + object);
}

void Recording::add_value_argument(const void* data, std::size_t bytes) {
  std::string hex(2 * bytes, '0');
  for (std::size_t i = 0; i < bytes; ++i) {
    std::snprintf(&hex[2 * i], 3, "%02x", static_cast<const unsigned char*>(data)[i]);
  }
  add("value", hex);
}

void Recording::write_file(const std::string& name, std::string_view content) {
  write_whole_file(folder_ + "/" + name, content);
}

SpoolRecords Recording::ask() {
  write_file(question_file, facts_);
  for (const auto deadline = Clock::now() + longest_answer; !is_in_folder(folder_, answer_file);) {
    if (Clock::now() > deadline || !is_in_folder(folder_, question_file) || warpfit_has_ended()) {
      throw std::runtime_error("warpfit did not answer");
    }
    std::this_thread::sleep_for(poll_interval);
  }
  return read_records(folder_ + "/" + answer_file);
}

void Recording::hold_other_launches() {
  note_progress();
  // Another thread may be saving a launch of its own.
  wait_unless_stalled([] { return launches_held.exchange(true); });
  holds_launches_ = true;
  note_progress();
  wait_unless_stalled([] { return permits_out > 0; });
}

void Recording::add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable, ReadMemory read) {
  const std::string extent = std::to_string(address) + " " + std::to_string(bytes);
  const bool is_new = std::ranges::count(ranges_, address, &Range::address) == 0;
  if (!variable.empty()) add("variable", extent + " " + variable);
  if (variable.empty() && is_new) add("memory", extent);
  if (is_new) ranges_.push_back({address, bytes, std::move(read)});
}

std::string Recording::path_of(const Range& range, const char* suffix) const {
  return folder_ + "/" + std::to_string(range.address) + suffix;
}

void Recording::save(const Range& range, const char* suffix) {
  SpoolFile file(path_of(range, suffix), O_WRONLY | O_CREAT | O_TRUNC);
  std::string piece;
  for (std::uint64_t offset = 0; offset < range.bytes; offset += piece_bytes) {
    piece.resize(std::min<std::uint64_t>(piece_bytes, range.bytes - offset));
    range.read(piece.data(), offset, piece.size());
    file.write(piece);
    note_progress();
  }
  file.close();
}

bool Recording::has_changed(const Range& range) {
  SpoolFile file(path_of(range, before_suffix), O_RDONLY);
  std::string before;
  std::string now;
  for (std::uint64_t offset = 0; offset < range.bytes && before == now; offset += piece_bytes) {
    now.resize(std::min<std::uint64_t>(piece_bytes, range.bytes - offset));
    before.resize(now.size());
    range.read(now.data(), offset, now.size());
    file.read(before.data(), before.size());
    note_progress();
  }
  return before != now;
}

void Recording::check_room(std::uint64_t device_bytes) const {
  std::uint64_t bytes = 0;
  for (const Range& range : ranges_) bytes += range.bytes;
  const std::string size = "its arguments point into " + megabytes_text(bytes) + " of memory";
  if (device_bytes > 0 && bytes > device_bytes / 2) {
    throw std::runtime_error(size + ", and tuning needs that twice on a device that has " +
                             megabytes_text(device_bytes) +
                             ". Run a smaller input or, if the program allocates from a pool, make the pool smaller");
  }
  if (bytes_in_spool() + most_saved_bytes(bytes) > most_spool_bytes_) {
    throw std::runtime_error(size + ", and saving that before and after the launch could pass the limit of " +
                             megabytes_text(most_spool_bytes_) + " of disk");
  }
}

void Recording::save_before(std::uint64_t device_bytes) {
  check_room(device_bytes);
  for (const Range& range : ranges_) save(range, before_suffix);
}

void Recording::save_changes() {
  for (const Range& range : ranges_) {
    if (has_changed(range)) save(range, after_suffix);
  }
}

}  // namespace warpfit::capture
