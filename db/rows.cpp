#include "db/rows.hpp"

#include <bit>
#include <cstring>

#include "db/active_profiles.hpp"
#include "db/encoding.hpp"
#include "db/failures.hpp"

namespace warpfit::db {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are stored as they lie in memory");

std::optional<double> read_optional_real(Statement& row) {
  const bool null = row.at_null();
  const double value = row.real();
  return null ? std::nullopt : std::optional(value);
}

void read_confirmation(Database& database, const std::string& sql, std::int64_t id, const Configuration& order,
                       Profile& profile) {
  Statement row = database.prepare(sql);
  for (row.bind(id); row.step();) {
    Trial& trial = row.integer() != 0 ? profile.baseline.emplace() : profile.best;
    trial = {read_values(row, order), read_outcome(row)};
  }
}

std::vector<Fallback> read_fallbacks(Database& database, const StoredProblem& problem) {
  Statement row = database.prepare(
      "SELECT is_cpu, words, config, score, worst_slowdown, measured, cases, stale FROM fallback WHERE problem = ? "
      "ORDER BY is_cpu, words, place");
  std::vector<Fallback> fallbacks;
  for (row.bind(problem.name); row.step();) {
    fallbacks.push_back({.is_cpu = row.integer() != 0,
                         .words = read_values(row),
                         .config = read_values(row, record_for(problem, Origin::measured).defaults),
                         .score = row.real(),
                         .worst_slowdown = row.real(),
                         .measured = row.integer(),
                         .cases = row.integer(),
                         .stale = row.integer() != 0});
  }
  return fallbacks;
}

NamedValues read_latest_data(Database& database, const StoredProblem& problem) {
  NamedValues latest;
  if (!problem.measured) return latest;
  Statement row = database.prepare(
      "SELECT size, fingerprint FROM context JOIN profile ON profile.context = context.id "
      "WHERE problem = ? AND origin = 'measured' ORDER BY chosen_us, fingerprint");
  for (row.bind(problem.name); row.step();) {
    const std::string size(row.text());
    const std::string_view fingerprint = row.text();
    if (data_part(fingerprint).empty() || source_part(fingerprint) != problem.measured->fingerprint) continue;
    const std::optional<NamedValues> decoded = decode_values(size);
    if (!decoded) refuse_text(row, size);
    latest.set(decoded->key(), std::string(data_part(fingerprint)));
  }
  return latest;
}

// A program that tunes itself only guesses at its device's limits, so what a tuner read from the device comes first.
std::vector<DeviceFacts> read_device_facts(Database& database, const std::string& problem) {
  Statement row = database.prepare(
      "SELECT device, arch, units, backend, is_cpu, device_facts, max(chosen_us) FROM context "
      "JOIN profile ON profile.context = context.id WHERE problem = ?1 AND device_facts != '{}' "
      "GROUP BY timing = ?2, 1, 2, 3, 4, 5 ORDER BY timing = ?2, 1, 2, 3, 4, 5");
  std::vector<DeviceFacts> known;
  for (row.bind(problem, online_timing); row.step();) known.push_back({read_device(row), read_values(row)});
  return known;
}

// The store has chosen the active profiles for the problem as it was last tuned. A file may be an earlier version of
// it, or another problem of the same name, so for a file they are chosen again.
std::vector<Profile> read_active_profiles(Database& database, const StoredProblem& problem) {
  std::vector<ProfileRow> rows =
      read_profiles(database, problem, problem.current ? ProfileSet::all : ProfileSet::active);
  const std::vector<bool> active =
      problem.current ? choose_active(rows, Definition(problem)) : std::vector<bool>(rows.size(), true);
  std::vector<Profile> profiles;
  profiles.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (active[i]) profiles.push_back(std::move(rows[i].profile));
  }
  return profiles;
}

}  // namespace

void refuse_text(const Statement& row, std::string_view text) {
  constexpr std::size_t longest_shown = 80;
  throw DamagedStore(row.database().path(), "cannot read " + std::string(text.substr(0, longest_shown)));
}

std::string outcome_columns() {
  return std::string(brief_outcome_columns) + ", " + std::string(further_outcome_columns);
}

NamedValues read_values(Statement& row, const NamedValues& order) {
  return read_with(row, [&](std::string_view json) { return decode_values(json, order); });
}

DeviceIdentity read_device(Statement& row) {
  return {.name = std::string(row.text()),
          .arch = std::string(row.text()),
          .units = static_cast<int>(row.integer()),
          .backend = std::string(row.text()),
          .is_cpu = row.integer() != 0};
}

Context read_context(Statement& row, const StoredProblem& problem) {
  Context context;
  context.problem = row.text();
  context.device = read_device(row);
  context.size = read_values(row, record_for(problem, Origin::measured).default_size);
  context.timing = row.text();
  context.origin = read_with(row, parse_origin);
  context.compiler = row.text();
  context.driver = row.text();
  context.fingerprint = row.text();
  context.reference = read_values(row);
  context.kept_for = row.text();
  return context;
}

Outcome read_brief_outcome(Statement& row) {
  Outcome outcome;
  outcome.status = read_with(row, parse_status);
  outcome.time_ms = row.real();
  outcome.cut_short = row.integer() != 0;
  outcome.throttled = row.integer() != 0;
  outcome.variant = row.text();
  outcome.metrics = read_values(row);
  outcome.compile_ms = row.real();
  outcome.measure_ms = row.real();
  return outcome;
}

Outcome read_outcome(Statement& row) {
  Outcome outcome = read_brief_outcome(row);
  const bool has_resources = !row.at_null();
  const Resources resources{static_cast<int>(row.integer()), row.integer(), row.integer(), read_optional_real(row)};
  if (has_resources) outcome.resources = resources;
  outcome.message = row.text();
  const std::string_view samples = row.text();
  if (samples.size() % sizeof(double) != 0) throw DamagedStore(row.database().path(), "a sample is cut off");
  outcome.samples_ms.resize(samples.size() / sizeof(double));
  if (!samples.empty()) std::memcpy(outcome.samples_ms.data(), samples.data(), samples.size());
  return outcome;
}

std::vector<std::string> read_problem_names(Database& database) {
  Statement row = database.prepare("SELECT name FROM problem UNION SELECT DISTINCT problem FROM context ORDER BY 1");
  std::vector<std::string> names;
  while (row.step()) names.emplace_back(row.text());
  return names;
}

std::vector<ProfileRow> read_profiles(Database& database, const StoredProblem& problem, ProfileSet set) {
  const bool runners_up = set == ProfileSet::runners_up;
  const std::string sql = "SELECT p.id, chosen_us, " + std::string(context_columns) + ", " +
                          std::string(profile_columns) + " FROM context JOIN " +
                          (runners_up ? "runner_up" : "profile") +
                          " p ON p.context = context.id WHERE problem = ? AND (active OR ?) ORDER BY " +
                          std::string(context_columns) + ", objective";
  const std::string confirmation_sql = "SELECT baseline, config, " + outcome_columns() + " FROM " +
                                       (runners_up ? "runner_up_confirmation" : "confirmation") + " WHERE profile = ?";
  Statement row = database.prepare(sql);
  std::vector<ProfileRow> rows;
  for (row.bind(problem.name, set != ProfileSet::active); row.step();) {
    auto& [profile, chosen_us, id] = rows.emplace_back();
    id = row.integer();
    chosen_us = row.integer();
    profile.context = read_context(row, problem);
    profile.objective = row.text();
    profile.created = row.text();
    profile.significant = row.integer() != 0;
    profile.trials = row.integer();
    const std::optional<double> low = read_optional_real(row);
    const std::optional<double> high = read_optional_real(row);
    if (low && high) profile.speedup_interval = Interval{*low, *high};
    profile.device_facts = read_values(row);
    profile.evidence = {.passed_perturbed_data = row.integer() != 0,
                        .why_no_perturbed_data = std::string(row.text()),
                        .reach = read_with(row, parse_reach),
                        .why_own_size = std::string(row.text()),
                        .other_sizes = read_with(row, decode_objects)};
    profile.unlisted_values = read_values(row);
    profile.max_slowdown = read_optional_real(row);
    profile.fastest_then_ms = read_optional_real(row);
    profile.fastest_now_ms = read_optional_real(row);
    const Configuration& order = record_for(problem, profile.context.origin).defaults;
    profile.best = {read_values(row, order), {.time_ms = row.real()}};
    read_confirmation(database, confirmation_sql, id, order, profile);
  }
  return rows;
}

std::vector<DeviceIdentity> read_devices(Database& database) {
  Statement row =
      database.prepare("SELECT DISTINCT device, arch, units, backend, is_cpu FROM context ORDER BY 1, 2, 3, 4");
  std::vector<DeviceIdentity> devices;
  while (row.step()) devices.push_back(read_device(row));
  return devices;
}

StoredProblem read_definition(Database& database, const std::string& name) {
  StoredProblem problem = read_records(database, name);
  problem.latest_data = read_latest_data(database, problem);
  problem.device_facts = read_device_facts(database, name);
  return problem;
}

StoredProblem read_problem(Database& database, const std::string& name, std::optional<CurrentProblem> current) {
  StoredProblem problem;
  database.read([&] {
    problem = read_definition(database, name);
    problem.current = std::move(current);
    problem.profiles = read_active_profiles(database, problem);
    problem.fallbacks = read_fallbacks(database, problem);
    for (FailureRow& row : read_failures(database, problem)) problem.failures.push_back(std::move(row.failure));
    problem.known_devices = read_devices(database);
  });
  return problem;
}

}  // namespace warpfit::db
