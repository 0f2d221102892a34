// Reading records from the store's rows: all that the runtime needs of SQL.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/problem_rows.hpp"
#include "db/sql.hpp"

namespace warpfit::db {

// In the order that the readers below take them.
inline constexpr std::string_view context_columns =
    "problem, device, arch, units, backend, is_cpu, size, timing, origin, compiler, driver, fingerprint, "
    "reference, kept_for";
inline constexpr std::string_view brief_outcome_columns =
    "status, time_ms, cut_short, throttled, variant, metrics, compile_ms, measure_ms";
inline constexpr std::string_view further_outcome_columns =
    "registers, spill_bytes, shared_bytes, occupancy, message, samples_ms";
std::string outcome_columns();
// Of the tables `profile` and `runner_up`.
inline constexpr std::string_view profile_columns =
    "objective, created, significant, trials, speedup_low, speedup_high, device_facts, perturbed, why_not_perturbed, "
    "reach, why_own_size, other_sizes, unlisted_values, max_slowdown, fastest_then_ms, fastest_now_ms, config, time_ms";

[[noreturn]] void refuse_text(const Statement& row, std::string_view text);

// Each takes the next columns of a row, and throws DamagedStore for what no writer wrote.
template <class Parse>
auto read_with(Statement& row, Parse parse) {
  const std::string_view text = row.text();
  auto value = parse(text);
  if (!value) refuse_text(row, text);
  return std::move(*value);
}
NamedValues read_values(Statement& row, const NamedValues& order = {});
DeviceIdentity read_device(Statement& row);
Context read_context(Statement& row, const StoredProblem& problem);
Outcome read_brief_outcome(Statement& row);
Outcome read_outcome(Statement& row);

// Every problem with a record, a trial or a profile, in order.
std::vector<std::string> read_problem_names(Database& database);

struct ProfileRow {
  Profile profile;
  std::int64_t chosen_us = 0;
  std::int64_t id = 0;
};
enum class ProfileSet : std::uint8_t {
  active,     // Those that answer lookups.
  all,        // Also those that other source, another driver or another compiler version replaced.
  runners_up  // Those that lost in a merge.
};
// By device and size.
std::vector<ProfileRow> read_profiles(Database& database, const StoredProblem& problem, ProfileSet set);
// Every device with a context, by name.
std::vector<DeviceIdentity> read_devices(Database& database);
// The records, and what else a Definition is made from.
StoredProblem read_definition(Database& database, const std::string& name);
// All that a lookup needs, from one state of the file.
StoredProblem read_problem(Database& database, const std::string& name,
                           std::optional<CurrentProblem> current = std::nullopt);

}  // namespace warpfit::db
