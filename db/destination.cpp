#include "db/destination.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/text.hpp"
#include "db/derived.hpp"
#include "db/merge.hpp"
#include "db/mounts.hpp"
#include "db/schema.hpp"
#include "db/writer.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit::db {
namespace {

namespace fs = std::filesystem;

// The most lasting first: a node's temporary folder may be wiped when the job ends.
std::vector<std::string> spill_folders(const std::string& store_path) {
  return {fs::absolute(store_path).parent_path(), cache_folder(), environment_variable("TMPDIR").value_or("/tmp")};
}

// Many stores share a name, and the last two folders.
std::string spill_prefix(const std::string& store_path) {
  const fs::path path = fs::absolute(store_path).lexically_normal();
  return path.filename().string() + ".spill-" + Hasher().add(path.string()).hex().substr(0, 6) + "-";
}

// Empty where the folder takes no file.
std::string new_private_file(const std::string& folder, const std::string& prefix) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::string path = fs::path(folder) / (prefix + "XXXXXX");
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) return "";
  ::close(descriptor);
  return path;
}

// Before anything is measured, a wrong path is better refused than worked around.
void require_writable(const std::string& path) {
  const std::string folder = fs::absolute(path).parent_path();
  for (const std::string& needed : {folder, path}) {
    if (::access(needed.c_str(), W_OK) == 0 || (needed == path && errno == ENOENT)) continue;
    const std::string reason = std::generic_category().message(errno);
    throw InputError(path + ": cannot write the store (" + needed + ": " + reason + "); name another with --db");
  }
}

}  // namespace

Destination::Destination(std::unique_ptr<Database> database)
    : path_(database->path()), database_(std::move(database)) {}

Destination::Destination(std::string path, Store::Notice notice)
    : path_(std::move(path)), notice_(std::move(notice)), may_spill_(true), folders_left_(spill_folders(path_)) {
  require_writable(path_);
  if (const std::optional<std::string> mount = mount_with_local_locks(path_)) {
    const std::string hazard = path_ + ": other nodes do not see file locks on " + *mount;
    // The tasks of a job array are sure to write from several nodes at once.
    if (environment_variable("SLURM_ARRAY_JOB_ID") || environment_variable("PBS_ARRAY_ID")) {
      spill(hazard);
      return;
    }
    static std::atomic<bool> warned = false;  // A command opens its store once for each run.
    if (notice_ && !warned.exchange(true)) {
      notice_(hazard +
              ", so tuners on two nodes would damage this store\n"
              "Give each node its own --db, and bring them together with `warpfit db merge`.");
    }
  }
  try {
    database_ = open_writer(path_);
  } catch (const SqlError& error) {
    if (error.cause() == SqlError::Cause::other) throw;
    spill(error.what());
  }
}

void Destination::spill(const std::string& failure) {
  const std::string failed = database_ ? database_->path() : path_;
  while (!folders_left_.empty()) {
    const std::string file = new_private_file(folders_left_.front(), spill_prefix(path_));
    folders_left_.erase(folders_left_.begin());
    if (file.empty()) continue;
    try {
      // No other process writes it. But without locks, a reader would take a write in progress for one that was cut
      // off, and roll it back.
      database_ = with_locks_if_possible([&](Locks locks) { return open_writer(file, locks); });
    } catch (const SqlError&) {
      std::error_code ignored;
      fs::remove(file, ignored);
      continue;
    }
    abandoned_.push_back(failed);
    adopted_.clear();
    if (!notice_) return;
    notice_(failure + ", so results now go to " + file +
            "\nWhere the store can be locked and written, bring them in with: " + merge_command(path_, {file}));
    return;
  }
  throw JobError(failure + "\nWhat was stored before is safe. Make room, or name another store with --db or " +
                 "WARPFIT_DB, and run the same command again.");
}

Database& Destination::holding(const std::string& problem) {
  if (abandoned_.empty() || !adopted_.insert(problem).second) return *database_;
  for (const std::string& earlier : abandoned_) {
    if (std::error_code error; !fs::exists(earlier, error) && !error) continue;  // No run has made the store yet.
    try {
      const std::unique_ptr<Database> source = open_reader(earlier);
      database_->write([&] {
        Merged merged;
        merge_problem(*database_, *source, problem, merged);
        derive_all(*database_, problem);
      });
    } catch (const std::runtime_error& error) {
      // That costs some trials a second time, and loses none.
      if (notice_) notice_("going on without the earlier trials of " + problem + ": " + error.what());
    }
  }
  return *database_;
}

void Destination::write(const std::string& problem, const std::function<void(Database&)>& work) {
  while (true) {
    Database& database = holding(problem);
    try {
      database.write([&] {
        format_of(database, migrations());  // A newer warpfit may have upgraded the file meanwhile.
        work(database);
      });
      return;
    } catch (const std::runtime_error& error) {
      if (!may_spill_) throw;
      spill(error.what());
    }
  }
}

std::vector<std::string> spill_files(const std::string& store_path) {
  const std::string prefix = spill_prefix(store_path);
  std::set<std::string> files;
  for (const std::string& folder : spill_folders(store_path)) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(prefix) && !name.ends_with("-journal")) files.insert(entry.path());
    }
  }
  return {files.begin(), files.end()};
}

std::string merge_command(const std::string& store_path, const std::vector<std::string>& files) {
  std::string command = "warpfit db merge --db " + shell_quote(store_path);
  for (const std::string& file : files) command.append(" ").append(shell_quote(file));
  return command;
}

}  // namespace warpfit::db
