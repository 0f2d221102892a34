#include "capture/spool_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <set>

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

std::vector<Tally> tallies_in(const fs::path& spool) {
  std::vector<Tally> tallies;
  std::error_code ignored;  // The program may have removed the folder.
  for (const auto& entry : fs::directory_iterator(spool, ignored)) {
    if (!entry.path().filename().string().starts_with(tally_prefix)) continue;
    std::ranges::move(parse_tally(read_file(entry.path(), most_record_bytes)), std::back_inserter(tallies));
  }
  return tallies;
}

}  // namespace

bool LaunchFolder::was_reached() const { return fs::exists(path_); }

std::optional<LaunchFacts> LaunchFolder::open_question() const {
  std::error_code ignored;
  return fs::exists(file(answer_file), ignored) ? std::nullopt : facts_in(question_file);
}

void LaunchFolder::answer(const Records& records) const {
  write_file_atomically(file(answer_file), records_text(records));
}

void LaunchFolder::call_off() const {
  std::error_code ignored;
  fs::remove(file(question_file), ignored);
}

std::optional<LaunchFacts> LaunchFolder::facts() const { return facts_in(facts_file); }

std::optional<LaunchFacts> LaunchFolder::facts_in(const char* name) const {
  // Opening a folder makes NFS forget that a file was missing from it.
  std::error_code ignored;
  for (const fs::path& folder : {path_.parent_path(), path_}) const fs::directory_iterator opened(folder, ignored);
  if (!fs::exists(file(name), ignored)) return std::nullopt;
  return parse_launch_facts(read_file(file(name), most_record_bytes));
}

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

LaunchFolder SpoolFolder::launch(std::size_t index) const {
  return LaunchFolder(path_ / (launch_prefix + std::to_string(index)));
}

std::vector<KernelUse> SpoolFolder::kernels() const { return sum_uses(tallies_in(path_)); }

std::vector<KernelSubstitutions> SpoolFolder::substitutions() const { return sum_substitutions(tallies_in(path_)); }

std::vector<std::string> SpoolFolder::loaded_objects() const {
  if (!fs::exists(path_ / objects_file)) return {};
  const std::vector<std::string> all = split(read_file(path_ / objects_file), '\0');
  const std::set<std::string> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace warpfit::capture
