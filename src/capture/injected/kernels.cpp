#include "capture/injected/kernels.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <system_error>

#include "capture/injected/spool.hpp"
#include "capture/kernel_name.hpp"

namespace warpfit::capture {
namespace {

// Zeroed memory that warpfit can read. If the disk is full it is private, and these kernels go unlisted.
char* map_tally_file(std::size_t bytes) {
  std::uint64_t unique = 0;
  try {
    if (!request().spool.empty() && getrandom(&unique, sizeof(unique), 0) > 0) {
      SpoolFile file(request().spool + "/" + tally_prefix + std::to_string(unique), O_RDWR | O_CREAT | O_EXCL);
      file.reserve(bytes);
      void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
      if (memory != MAP_FAILED) return static_cast<char*>(memory);
    }
  } catch (const std::system_error&) {
  }
  return new char[bytes]();
}

// The caller holds the lock of KernelTally::named.
TallyRecord* new_tally_record(const std::string& symbol) {
  constexpr std::size_t usual_file_bytes = 4096;
  static char* next = nullptr;
  static std::size_t room = 0;
  // A forked child shares its parent's file, so it must not add to it.
  static pid_t owner = 0;

  const std::size_t bytes = tally_record_bytes(symbol.size());
  if (bytes > room || owner != getpid()) {
    room = std::max(bytes, usual_file_bytes);
    next = map_tally_file(room);
    owner = getpid();
  }
  std::memcpy(next + sizeof(TallyRecord), symbol.data(), symbol.size());
  auto* record = new (next) TallyRecord{.name_bytes = symbol.size()};
  next += bytes;
  room -= bytes;
  return record;
}

// One launch in 16, spread by a multiplicative hash so that the sample cannot fall in step with a loop.
bool is_sampled(std::uint64_t launch) { return (launch * 0x9E3779B97F4A7C15U) >> 60U == 0; }

}  // namespace

KernelTally::KernelTally(std::string symbol)
    : symbol_(std::move(symbol)),
      wanted_(kernel_matches(symbol_, request().kernel)),
      record_(new_tally_record(symbol_)) {}

KernelTally& KernelTally::named(const std::string& symbol) {
  static std::mutex mutex;
  static auto* const tallies = new std::map<std::string, KernelTally>;
  const std::scoped_lock lock(mutex);
  const auto known = tallies->find(symbol);
  return (known != tallies->end() ? known : tallies->emplace(symbol, KernelTally(symbol)).first)->second;
}

KernelTally::Choice KernelTally::count_launch() {
  const std::uint64_t launch = std::atomic_ref(record_->launches).fetch_add(1, std::memory_order_relaxed);
  // Several instances of a template may match, and --skip counts them together.
  static std::atomic<std::uint64_t> wanted_launches = 0;
  if (wanted_) return {.capture = wanted_launches++ == request().skip};
  if (!request().lists_kernels()) return {};
  if (launch < launches_all_timed) return {.timings = &record_->first};
  return {.timings = is_sampled(launch) ? &record_->later : nullptr};
}

}  // namespace warpfit::capture
