// The SQLite file that holds trials and profiles, as the tuner uses it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/records.hpp"
#include "db/lookup.hpp"

namespace warpfit {

// How much of each trial to read. `brief` leaves out samples, messages and resources, for speed and memory.
enum class Detail : std::uint8_t { brief, full };

struct ContextSummary {
  Context context;
  std::int64_t trials = 0;
};

// One recording's worth of an import.
struct ImportedSet {
  ProblemRecord problem;
  TrialSet set;
  std::optional<Profile> profile;
};

// Each write is one durable transaction. One object serves one thread; many objects and processes may share a file.
// A foreign or newer file is an InputError, and is left untouched.
class Store {
 public:
  using Notice = std::function<void(const std::string&)>;

  // Creates the file if need be. Where locks fail or the disk is full, writes go to a private file for `db merge`,
  // and `notice` is told where.
  static Store open_for_writing(const std::string& path, Notice notice);
  // Creates nothing. A missing file is a JobError.
  static Store open_for_reading(const std::string& path);
  // These two are for a tuner inside a running simulation, which must not be kept waiting. This is a store in memory
  // with all that the file holds of one problem; it is empty if there is no file. It waits that long for a lock.
  static Store working_copy(const std::string& path, const std::string& problem,
                            std::chrono::milliseconds wait = std::chrono::seconds(1));
  // As open_for_writing(), but it waits only 10 ms for a lock. A write that fails throws its db::SqlError, and
  // may be tried again.
  static Store open_without_waiting(const std::string& path);

  Store(Store&&) noexcept;
  Store& operator=(Store&&) noexcept;
  ~Store();

  // From now on, measured profiles of this problem with other source or other parameters are stale. A replay or an
  // import gives its origin: its record is kept apart, and makes no measured profile stale. `cpu_size` overrides the
  // default size on a CPU.
  void put_problem(const ProblemRecord& problem, Origin origin = Origin::measured, const Size& cpu_size = {});
  // A configuration has one trial in a context: a later one replaces it and keeps its place in the order.
  // But the rejection by a program that tunes itself stands, and a failure of the machine is not kept at all.
  void put_trial(const Context& context, const Trial& trial);
  // All or nothing.
  void put_trials(const Context& context, const std::vector<Trial>& trials);
  // Replaces the profile of the same problem, device, size, objective, timing, kind of compiler and origin.
  void put_profile(const Profile& profile);
  // For a winner that has proved wrong, with nothing to take its place.
  void withdraw_profile(const Profile& profile);
  // All or nothing. Returns how many trials were new or different; what is there already is left untouched.
  std::int64_t import_sets(const std::vector<ImportedSet>& sets);

  // One for each name: the measured record, else the recorded one.
  std::vector<ProblemRecord> problems() const;
  // Every device with a trial or a profile, by name.
  std::vector<DeviceIdentity> devices() const;
  std::vector<ContextSummary> contexts(const std::string& problem) const;
  // One for each device and size, the one to trust: measured before recorded, current source, the usual timing mode
  // and compiler, the latest. The portable configuration is ranked over these.
  std::vector<Context> current_contexts(const std::string& problem) const;
  // In the order tried, one at a time, so that memory does not grow with the store.
  void for_each_trial(const Context& context, Detail detail, const std::function<void(Trial&&)>& visit) const;
  // Of those that ran, in brief: the fastest first, and of equals the one tried first.
  std::vector<Trial> fastest_trials(const Context& context, std::int64_t count) const;
  std::optional<Trial> trial(const Context& context, const Configuration& config) const;
  std::vector<Profile> profiles(const std::string& problem) const;
  // The profile that put_profile() would replace.
  std::optional<Profile> incumbent(const Context& context, const std::string& objective) const;
  // The problem's profiles and portable configurations. Where the caller has the problem's file, they are chosen and
  // judged by that, and not by the record of the last tuning.
  StoredProblem read(const std::string& problem, std::optional<CurrentProblem> current = std::nullopt) const;
  Lookup lookup(const std::string& problem) const { return Lookup(read(problem)); }

 private:
  struct State;
  explicit Store(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// The bytes of a small store that holds these problems, and of their trials only the failures that a lookup needs.
// The same input gives the same bytes.
std::string snapshot(const std::vector<StoredProblem>& problems);

// Whether this is a store with results that a snapshot written over it would destroy. A snapshot itself has none.
bool holds_trials(const std::string& path);

}  // namespace warpfit
