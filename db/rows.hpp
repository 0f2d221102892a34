// Reading records from the store's rows: all that the runtime needs of SQL.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/lookup.hpp"
#include "db/sql.hpp"

namespace warpfit::db {

// In the order that the readers below take them.
inline constexpr std::string_view context_columns =
    "problem, device, arch, units, backend, is_cpu, size, timing, origin, compiler, driver, fingerprint";
inline constexpr std::string_view brief_outcome_columns =
    "status, time_ms, cut_short, throttled, variant, metrics, compile_ms, measure_ms";
inline constexpr std::string_view further_outcome_columns =
    "registers, spill_bytes, shared_bytes, occupancy, message, samples_ms";
std::string outcome_columns();

// Each takes the next columns of a row, and throws DamagedStore for what no writer wrote.
NamedValues read_values(Statement& row, const NamedValues& order = {});
DeviceIdentity read_device(Statement& row);
Context read_context(Statement& row, const StoredProblem& problem);
Outcome read_brief_outcome(Statement& row);
Outcome read_outcome(Statement& row);

// Every problem with a record, a trial or a profile, in order.
std::vector<std::string> read_problem_names(Database& database);
// The problem's records alone.
StoredProblem read_records(Database& database, const std::string& name);
// The record that gives the order of names for data of this origin.
const ProblemRecord& record_for(const StoredProblem& problem, Origin origin);

struct ProfileRow {
  Profile profile;
  std::int64_t chosen_us = 0;
};
enum class ProfileSet : std::uint8_t {
  active,     // Those that answer lookups.
  all,        // Also those that other source, another driver or another compiler version replaced.
  runners_up  // Those that lost in a merge. Only an extended store has them.
};
// By device and size.
std::vector<ProfileRow> read_profiles(Database& database, const StoredProblem& problem, ProfileSet set);
struct LatestData {
  std::string data;  // The data part of a fingerprint.
  std::int64_t chosen_us = 0;
};
// By Size::key(), for the current source: the data of the latest profile at each size that has data of its own.
std::map<std::string, LatestData> read_latest_data(Database& database, const StoredProblem& problem);
// Every device with a context, by name.
std::vector<DeviceIdentity> read_devices(Database& database);
// All that a lookup needs, from one state of the file. `defaults` are those of the problem's file, if it is at hand.
StoredProblem read_problem(Database& database, const std::string& name, const Configuration* defaults = nullptr);

}  // namespace warpfit::db
