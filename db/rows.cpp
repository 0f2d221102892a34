#include "db/rows.hpp"

#include <bit>
#include <cstring>

#include "db/encoding.hpp"
#include "db/failures.hpp"

namespace warpfit::db {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are stored as they lie in memory");

template <class T>
T require(std::optional<T> value, const Statement& row, std::string_view text) {
  constexpr std::size_t longest_shown = 80;
  if (!value) throw DamagedStore(row.database().path(), "cannot read " + std::string(text.substr(0, longest_shown)));
  return std::move(*value);
}

template <class Parse>
auto read_with(Statement& row, Parse parse) {
  const std::string_view text = row.text();
  return require(parse(text), row, text);
}

std::optional<double> read_optional_real(Statement& row) {
  const bool null = row.at_null();
  const double value = row.real();
  return null ? std::nullopt : std::optional(value);
}

void read_evidence(Database& database, const std::string& sql, std::int64_t id, const Configuration& order,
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

}  // namespace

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

StoredProblem read_records(Database& database, const std::string& name) {
  Statement row = database.prepare(
      "SELECT measured, fingerprint, location, default_size, defaults, constraints, cpu_size FROM problem WHERE name = "
      "?");
  StoredProblem problem{.name = name};
  for (row.bind(name); row.step();) {
    const bool measured = row.integer() != 0;
    std::optional<ProblemRecord>& record = measured ? problem.measured : problem.recorded;
    record = {.name = name,
              .fingerprint = std::string(row.text()),
              .location = std::string(row.text()),
              .default_size = read_values(row),
              .defaults = read_values(row),
              .constraints = read_with(row, decode_texts)};
    if (measured) problem.cpu_size = read_values(row);
  }
  return problem;
}

const ProblemRecord& record_for(const StoredProblem& problem, Origin origin) {
  static const ProblemRecord none;
  if (problem.measured && (origin == Origin::measured || !problem.recorded)) return *problem.measured;
  return problem.recorded ? *problem.recorded : none;
}

std::vector<ProfileRow> read_profiles(Database& database, const StoredProblem& problem, ProfileSet set) {
  const bool runners_up = set == ProfileSet::runners_up;
  const std::string sql =
      "SELECT p.id, chosen_us, " + std::string(context_columns) +
      ", objective, created, significant, trials, speedup_low, speedup_high, device_facts, config, time_ms "
      "FROM context JOIN " +
      (runners_up ? "runner_up" : "profile") +
      " p ON p.context = context.id WHERE problem = ? AND (active OR ?) ORDER BY " + std::string(context_columns) +
      ", objective";
  const std::string evidence_sql = "SELECT baseline, config, " + outcome_columns() + " FROM " +
                                   (runners_up ? "runner_up_confirmation" : "confirmation") + " WHERE profile = ?";
  Statement row = database.prepare(sql);
  std::vector<ProfileRow> rows;
  for (row.bind(problem.name, set != ProfileSet::active); row.step();) {
    const std::int64_t id = row.integer();
    auto& [profile, chosen_us] = rows.emplace_back();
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
    const Configuration& order = record_for(problem, profile.context.origin).defaults;
    profile.best = {read_values(row, order), {.time_ms = row.real()}};
    read_evidence(database, evidence_sql, id, order, profile);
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

std::map<std::string, LatestData> read_latest_data(Database& database, const StoredProblem& problem) {
  std::map<std::string, LatestData> latest;
  if (!problem.measured) return latest;
  Statement row = database.prepare(
      "SELECT size, fingerprint, chosen_us FROM context JOIN profile ON profile.context = context.id "
      "WHERE problem = ? AND origin = 'measured' AND instr(fingerprint, ?) = 1 ORDER BY chosen_us, fingerprint");
  for (row.bind(problem.name, problem.measured->fingerprint + "+"); row.step();) {
    LatestData& entry = latest[read_values(row).key()];
    entry = {std::string(data_part(row.text())), row.integer()};
  }
  return latest;
}

StoredProblem read_problem(Database& database, const std::string& name, const Configuration* defaults) {
  StoredProblem problem;
  database.read([&] {
    problem = read_records(database, name);
    std::vector<ProfileRow> rows = read_profiles(database, problem, ProfileSet::active);
    problem.profiles.reserve(rows.size());
    for (ProfileRow& row : rows) problem.profiles.push_back(std::move(row.profile));
    problem.fallbacks = read_fallbacks(database, problem);
    for (FailureRow& row : read_failures(database, problem, "main", defaults)) {
      problem.failures.push_back(std::move(row.failure));
    }
    for (auto& [size, latest] : read_latest_data(database, problem)) problem.latest_data[size] = std::move(latest.data);
    problem.known_devices = read_devices(database);
  });
  return problem;
}

}  // namespace warpfit::db
