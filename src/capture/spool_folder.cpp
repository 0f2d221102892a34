#include "capture/spool_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>

#include "capture/kernel_name.hpp"
#include "capture/protocol.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* spool_prefix = ".warpfit-capture-";

// A warpfit that was killed may have left gigabytes behind.
void remove_abandoned_spools(const fs::path& parent) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(spool_prefix)) continue;
    const Descriptor lock(open((entry.path() / lock_file).c_str(), O_RDWR | O_CLOEXEC));
    if (lock.number() >= 0 && flock(lock.number(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace

SpoolFolder::SpoolFolder(const fs::path& parent) {
  const fs::path folder = fs::absolute(parent);
  std::error_code error;
  for (fs::path missing = folder; !fs::exists(missing, error) && missing.has_relative_path();) {
    made_.push_back(missing);
    missing = missing.parent_path();
  }
  fs::create_directories(folder, error);
  if (error) throw InputError({parent}, "cannot be made a folder: " + error.message());
  remove_abandoned_spools(folder);

  std::string name = folder / (std::string(spool_prefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw JobError(fmt::format("cannot write in {}: {}", parent.string(), std::strerror(errno)));
  path_ = name;
  // The lock gets its name once it is held, so that another warpfit cannot take this spool for an abandoned one.
  lock_ = Descriptor(open((path_ / "unlocked").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  flock(lock_.number(), LOCK_EX);
  fs::rename(path_ / "unlocked", path_ / lock_file, error);
}

SpoolFolder::~SpoolFolder() {
  // NFS keeps a removed file in its folder for as long as it is open.
  lock_ = Descriptor();
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  for (const fs::path& folder : made_) fs::remove(folder, ignored);
}

fs::path SpoolFolder::launch_file(const std::string& name) const { return path_ / launch_folder / name; }

std::optional<LaunchFacts> SpoolFolder::facts_in(const char* name) const {
  // Opening a folder makes NFS forget that a file was missing from it.
  std::error_code ignored;
  for (const fs::path& folder : {path_, path_ / launch_folder}) const fs::directory_iterator opened(folder, ignored);
  if (!fs::exists(launch_file(name), ignored)) return std::nullopt;
  return parse_launch_facts(read_file(launch_file(name), most_record_bytes));
}

std::vector<KernelUse> SpoolFolder::kernels() const {
  std::map<std::string, KernelUse> by_name;
  for (const auto& entry : fs::directory_iterator(path_)) {
    if (!entry.path().filename().string().starts_with(tally_prefix)) continue;
    for (const KernelUse& use : parse_tally(read_file(entry.path(), most_record_bytes))) {
      const std::string name = source_name(use.name);
      KernelUse& total = by_name[name];
      total = {name, total.launches + use.launches, total.time_ms + use.time_ms};
    }
  }
  std::vector<KernelUse> kernels;
  kernels.reserve(by_name.size());
  for (const auto& entry : by_name) kernels.push_back(entry.second);
  std::ranges::sort(kernels, std::greater(), &KernelUse::time_ms);
  return kernels;
}

std::vector<std::string> SpoolFolder::loaded_objects() const {
  if (!fs::exists(path_ / objects_file)) return {};
  const std::vector<std::string> all = split(read_file(path_ / objects_file), '\0');
  const std::set<std::string> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace warpfit::capture
