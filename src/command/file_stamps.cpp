#include "command/file_stamps.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <thread>

#include "core/text.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// Listing these takes some tens of milliseconds. Those nearest to the top come first.
constexpr std::size_t most_entries_listed = 20'000;

std::string stamp_of(const struct stat& facts) {
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

// Local file systems take their times from the kernel's tick. Lustre keeps whole seconds.
double seconds_until_next_stamp(const struct stat& facts) {
  const double tick_s = facts.st_ctim.tv_nsec == 0 ? 1.01 : 0.011;
  const double changed_s = static_cast<double>(facts.st_ctim.tv_sec) + static_cast<double>(facts.st_ctim.tv_nsec) / 1e9;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return std::clamp(changed_s + tick_s - now.count(), 0.0, tick_s);
}

bool is_warpfits_own_log(const struct stat& facts) {
  return std::ranges::any_of(std::initializer_list<int>{STDOUT_FILENO, STDERR_FILENO}, [&facts](int stream) {
    struct stat own{};
    return fstat(stream, &own) == 0 && own.st_dev == facts.st_dev && own.st_ino == facts.st_ino;
  });
}

}  // namespace

std::string write_stamp(const std::string& path) {
  struct stat facts{};
  return stat(path.c_str(), &facts) == 0 ? stamp_of(facts) : "";
}

Paths paths_named_by(const std::vector<std::string>& arguments, const std::string& folder) {
  Paths paths;
  const auto add = [&](const std::string& word) {
    if (!word.empty()) paths.insert((fs::path(folder) / word).lexically_normal());
  };
  for (const std::string& argument : arguments) {
    add(argument);
    for (const std::string& word : split(argument, ' ')) add(word.substr(word.rfind('=') + 1));
  }
  return paths;
}

FileStamps::FileStamps(Paths places) : places_(std::move(places)), before_(list()) {
  std::this_thread::sleep_for(std::chrono::duration<double>(before_.unsettled_s));
}

FileStamps::Listing FileStamps::list() const {
  Listing listing;
  std::deque<fs::path> waiting(places_.begin(), places_.end());
  std::set<std::pair<dev_t, ino_t>> folders_seen;
  std::size_t entries = 0;
  for (; !waiting.empty(); waiting.pop_front()) {
    const fs::path path = waiting.front();
    struct stat facts{};
    if (stat(path.c_str(), &facts) != 0) continue;
    if (S_ISREG(facts.st_mode) && !is_warpfits_own_log(facts)) {
      listing.stamps[path.lexically_normal()] = stamp_of(facts);
      listing.unsettled_s = std::max(listing.unsettled_s, seconds_until_next_stamp(facts));
    }
    const bool is_new_folder = S_ISDIR(facts.st_mode) && folders_seen.emplace(facts.st_dev, facts.st_ino).second;
    if (!is_new_folder || path.filename() == ".git") continue;
    std::error_code unreadable;
    for (fs::directory_iterator entry(path, unreadable), end; entry != end; entry.increment(unreadable)) {
      listing.is_complete = ++entries <= most_entries_listed;
      if (!listing.is_complete) break;
      waiting.push_back(entry->path());
    }
  }
  return listing;
}

Paths FileStamps::written_since() const {
  Paths written;
  for (const auto& [path, stamp] : list().stamps) {
    const auto earlier = before_.stamps.find(path);
    if (earlier == before_.stamps.end() || earlier->second != stamp) written.insert(path);
  }
  return written;
}

}  // namespace warpfit
