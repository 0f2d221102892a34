// A tuner's results. The search works on a copy of the store in memory, and each result is passed on to the file if
// the file will take it at once. So a locked or full store never holds up a step of the program.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/store.hpp"
#include "system/stopwatch.hpp"

namespace warpfit::online {

class Results {
 public:
  // Throws if the file exists and cannot be read within `wait`. `cpu_size` is as in Store::put_problem().
  Results(std::string path, bool read_only, const ProblemRecord& problem, Size cpu_size, Context context,
          std::chrono::milliseconds wait);

  Store& store() { return copy_; }
  // For the file. The search has put the trial in store() itself.
  void save(const Trial& trial);
  // For both.
  void save(const Profile& profile);

  bool has_unwritten() const { return problem_ || !trials_.empty() || profile_; }
  // Tries to write what is left, unless the last try failed only a moment ago.
  void write_if_due();
  void write();
  // As the program ends: it waits for a lock as `tune` does, and failing that leaves a private file for `db merge`.
  void write_at_any_cost();
  // Why the last write failed; empty if it did not.
  const std::string& error() const { return error_; }
  // Whether waiting cannot help, as with a missing folder or a file that is read-only.
  bool is_unwritable() const { return unwritable_; }

  // Learns what other jobs have rejected or chosen since, if the file can be read at once. Their winner goes into
  // store(), and their rejections wait to be taken.
  void read_news();
  void read_news_if_due();
  std::vector<Trial> take_rejections_by_others() { return std::exchange(rejections_by_others_, {}); }

 private:
  Store& file();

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

  std::optional<Stopwatch> since_news_;
  std::vector<Trial> rejections_by_others_;
};

// Whether an error of the store says only that another program holds it.
bool is_lock_error(const std::exception& error);

}  // namespace warpfit::online
