#include "capture/injected/tally_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <system_error>

#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

// The memory is zeroed.
char* map_tally_file(std::size_t bytes) {
  const int programs_errno = errno;
  void* memory = MAP_FAILED;
  try {
    SpoolFile file(request().file(tally_prefix + unique_name()), O_RDWR | O_CREAT | O_EXCL);
    file.reserve(bytes);
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  } catch (const std::system_error&) {
    // The program must go on.
  }
  errno = programs_errno;
  return memory != MAP_FAILED ? static_cast<char*>(memory) : new char[bytes]();
}

TallyRecord& append_tally(const std::string& text, const std::string& arguments) {
  constexpr std::size_t usual_file_bytes = 32768;
  static std::mutex mutex;
  static char* next = nullptr;
  static std::size_t room = 0;
  // A forked child shares its parent's file, so it must not add to it.
  static pid_t owner = 0;

  const std::scoped_lock lock(mutex);
  const std::size_t bytes = tally_record_bytes(text.size(), arguments.size());
  if (bytes > room || owner != getpid()) {
    room = std::max(bytes, usual_file_bytes);
    next = map_tally_file(room);
    owner = getpid();
  }
  std::ranges::copy(text + arguments, next + sizeof(TallyRecord));
  auto* record = new (next) TallyRecord{.argument_bytes = arguments.size()};
  // This comes last, because it is what makes the record exist for a reader if the program is killed now.
  std::atomic_ref(record->text_bytes).store(text.size(), std::memory_order_release);
  next += bytes;
  room -= bytes;
  return *record;
}

char* arguments_of(TallyRecord& record) { return reinterpret_cast<char*>(&record + 1) + record.text_bytes; }

std::string identity_records(const KernelIdentity& kernel) {
  std::string text;
  append_record(text, "api", kernel.api);
  append_record(text, "kernel", kernel.symbol);
  append_record(text, "code", kernel.code);
  append_record(text, "device", kernel.device);
  return text;
}

}  // namespace

TallyRecord& new_tally(const KernelIdentity& kernel) { return append_tally(identity_records(kernel), ""); }

TallyRecord& new_tally(const KernelIdentity& kernel, const ObservedLaunch& launch, bool is_first_launch) {
  std::string text = identity_records(kernel);
  append_record(text, "shape", launch.shape_text());
  append_record(text, "threads", numbers_text(launch.shape.geometry.threads));
  append_record(text, "block", numbers_text(launch.shape.geometry.block));
  append_record(text, "buffer_bytes", std::to_string(launch.buffer_bytes()));
  append_record(text, "argument_bytes", numbers_text(launch.argument_bytes()));
  if (is_first_launch) append_record(text, "first", "");
  std::string arguments;
  for (const std::string_view argument : launch.arguments) arguments += argument;
  return append_tally(text, arguments);
}

TallyRecord& new_tally(const KernelIdentity& kernel, const BundleRow& row, std::size_t index) {
  std::string text = identity_records(kernel);
  append_record(text, "row", std::to_string(index));
  const IntegerRange none;
  std::string ranges;
  for (std::size_t i = 0; i < row.range_guards.size(); ++i)
    ranges.append(reinterpret_cast<const char*>(&none), sizeof(none));
  return append_tally(text, ranges);
}

void note_guarded_integers(TallyRecord& record, const BundleRow& row, const ObservedLaunch& launch) {
  // The ranges follow a text, so they are not aligned.
  char* place = arguments_of(record);
  for (const RangeGuard& guard : row.range_guards) {
    IntegerRange seen;
    std::memcpy(static_cast<void*>(&seen), place, sizeof(seen));
    if (const auto value = launch.integer_at(guard.argument, guard.offset, guard.bytes)) seen.include(*value);
    std::memcpy(place, &seen, sizeof(seen));
    place += sizeof(seen);
  }
}

void note_varied_arguments(TallyRecord& record, const ObservedLaunch& launch) {
  char* const first = arguments_of(record);
  char* const varied = first + record.argument_bytes;
  std::size_t at = 0;
  for (const std::string_view argument : launch.arguments) {
    if (argument.size() > record.argument_bytes - at) return;
    for (const char byte : argument) {
      if (byte != first[at]) varied[at] = 1;
      ++at;
    }
  }
}

}  // namespace warpfit::capture
