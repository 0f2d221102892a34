// Work on whole stores: `db merge`, `db check` and `db prune`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfit {

struct MergeReport {
  std::string file;
  std::int64_t trials = 0;  // New to the store, or replacing an older one.
  std::int64_t profiles = 0;
};

// Every file or none. The sources are left as they are.
std::vector<MergeReport> merge_stores(const std::string& store, const std::vector<std::string>& files);

struct CheckReport {
  std::int64_t problems = 0;
  std::int64_t trials = 0;
  std::int64_t profiles = 0;
  std::int64_t stale_profiles = 0;
  std::vector<std::string> damage;
  std::vector<std::string> warnings;  // Sound, but wanting attention.
};

// Reads every page and row. Rolls back a write that was cut off, and changes nothing else.
CheckReport check_store(const std::string& store);

// What to tell a tuner that starts while private files lie about. It opens none, so it costs nothing and disturbs no
// tuner that is writing one; whether they were merged is for check_store() to say.
std::optional<std::string> spill_reminder(const std::string& store);

struct PruneReport {
  std::int64_t trials = 0;
  std::int64_t profiles = 0;
};

// Removes trials of source that has since changed and profiles that were replaced, then shrinks the file.
// The latest profile of each place stays, stale or not, and so do the failed trials that say where it is wrong, and all
// that another file of the same name uses.
PruneReport prune_store(const std::string& store, const std::vector<std::string>& problems, bool dry_run);

}  // namespace warpfit
