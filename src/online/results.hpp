// A tuner's results. The search works on a copy of the store in memory, and each result is passed on to the file if
// the file will take it at once. So a locked or full store never holds up the program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/store.hpp"
#include "system/stopwatch.hpp"

namespace warpfit::online {

class Results {
 public:
  // Throws if the file exists and cannot be read. `cpu_size` is as in Store::put_problem().
  Results(std::string path, bool read_only, const ProblemRecord& problem, Size cpu_size, Context context);

  Store& store() { return copy_; }
  // For the file. The search has put the trial in store() itself.
  void save(const Trial& trial);
  void save(const Profile& profile);

  bool has_unwritten() const { return problem_ || !trials_.empty() || profile_; }
  // Tries to write what is left, unless the last try failed only a moment ago.
  void write_if_due();
  void write();
  // Why the last write failed; empty if it did not.
  const std::string& error() const { return error_; }
  // Whether waiting cannot help, as with a missing folder or a file that is read-only.
  bool is_unwritable() const { return unwritable_; }

 private:
  std::string path_;
  bool read_only_;
  Size cpu_size_;
  Context context_;
  Store copy_;
  std::optional<Store> file_;

  std::optional<ProblemRecord> problem_;
  std::vector<Trial> trials_;
  std::optional<Profile> profile_;

  std::string error_;
  bool unwritable_ = false;
  Stopwatch since_failure_;
};

}  // namespace warpfit::online
