#include "db/writes.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "db/encoding.hpp"

namespace warpfit::db {
namespace {

// INSERT INTO table (columns) VALUES (?, ...)
std::string insert(const std::string& table, const std::string& columns) {
  const std::vector<std::string> marks(split(columns, ',').size(), "?");
  return "INSERT INTO " + table + " (" + columns + ") VALUES (" + join(marks, ", ") + ")";
}

Statement& bind_outcome(Statement& statement, const Outcome& outcome) {
  const auto resource = [&](auto Resources::* member) {
    return outcome.resources ? std::optional((*outcome.resources).*member) : std::nullopt;
  };
  return statement.bind(to_string(outcome.status), outcome.ok() ? std::optional(outcome.time_ms) : std::nullopt,
                        outcome.cut_short, outcome.throttled, outcome.variant, encode(outcome.metrics),
                        outcome.compile_ms, outcome.measure_ms, resource(&Resources::registers),
                        resource(&Resources::spill_bytes), resource(&Resources::shared_bytes),
                        resource(&Resources::occupancy), outcome.message, std::as_bytes(std::span(outcome.samples_ms)));
}

std::int64_t write_configuration(Database& database, const std::string& config) {
  const std::int64_t id = database.integer("SELECT id FROM configuration WHERE config = ?", config);
  if (id != 0) return id;
  database.prepare("INSERT INTO configuration (config) VALUES (?)").bind(config).run();
  return database.integer("SELECT last_insert_rowid()");
}

// The outcome columns of the row that met a conflict.
std::string offered_outcome() { return "excluded." + join(split(outcome_columns(), ','), ", excluded."); }

std::string upsert_trial(const std::string& changed_us, const std::string& condition) {
  return insert("trial", "context, tried_us, configuration, changed_us, " + outcome_columns()) +
         " ON CONFLICT (context, configuration) DO UPDATE SET (changed_us, " + outcome_columns() + ") = (" +
         changed_us + ", " + offered_outcome() + ") WHERE " + condition;
}

struct ProfileInserts {
  std::string profile;
  std::string evidence;
};

ProfileInserts profile_inserts(const std::string& table, const std::string& evidence_table) {
  return {insert(table,
                 "context, objective, active, chosen_us, created, significant, trials, speedup_low, speedup_high, "
                 "device_facts, config, time_ms"),
          insert(evidence_table, "profile, baseline, config, " + outcome_columns())};
}

void insert_profile(Database& database, const ProfileInserts& inserts, std::int64_t context, const Profile& profile,
                    std::int64_t chosen_us) {
  const std::optional<Interval>& interval = profile.speedup_interval;
  database.prepare(inserts.profile)
      .bind(context, profile.objective, true, chosen_us, profile.created, profile.significant, profile.trials,
            interval ? std::optional(interval->low) : std::nullopt,
            interval ? std::optional(interval->high) : std::nullopt, encode(profile.device_facts),
            encode_sorted(profile.best.config), profile.best.outcome.time_ms)
      .run();

  const std::int64_t id = database.integer("SELECT last_insert_rowid()");
  const auto write_evidence = [&](bool baseline, const Trial& trial) {
    Statement statement = database.prepare(inserts.evidence);
    bind_outcome(statement.bind(id, baseline, encode_sorted(trial.config)), trial.outcome).run();
  };
  write_evidence(false, profile.best);
  if (profile.baseline) write_evidence(true, *profile.baseline);
}

}  // namespace

void write_record(Database& database, const StoredProblem& problem, bool measured, std::int64_t seen_us) {
  const std::optional<ProblemRecord>& record = measured ? problem.measured : problem.recorded;
  if (!record) return;
  database.prepare("REPLACE INTO problem VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .bind(problem.name, measured, record->fingerprint, record->location, encode(record->default_size),
            encode(record->defaults), encode(record->constraints), encode(measured ? problem.cpu_size : Size()),
            seen_us)
      .run();
}

std::int64_t write_context(Database& database, const Context& context) {
  if (const std::optional<std::int64_t> id = find_context(database, context)) return *id;
  Statement statement = database.prepare(insert("context", std::string(context_columns)));
  bind_context(statement, context).run();
  return database.integer("SELECT last_insert_rowid()");
}

std::int64_t write_trials(Database& database, const Context& context, std::span<const Trial> trials,
                          std::int64_t now_us) {
  // Stamps only rise, though the clocks of a cluster disagree.
  static const std::string sql = upsert_trial("max(excluded.changed_us, changed_us + 1)",
                                              "(" + outcome_columns() + ") IS NOT (" + offered_outcome() + ")");
  if (trials.empty()) return 0;
  const std::int64_t id = write_context(database, context);
  std::int64_t stamp = std::max(now_us, database.integer("SELECT max(tried_us) FROM trial WHERE context = ?", id) + 1);
  const std::string words = encode_sorted(words_of(context.size));
  std::int64_t changed = 0;
  for (const Trial& trial : trials) {
    const std::string config = encode_sorted(trial.config);
    Statement statement = database.prepare(sql);
    statement.bind(id, stamp, write_configuration(database, config), stamp);
    ++stamp;
    if (bind_outcome(statement, trial.outcome).run() == 0) continue;
    ++changed;
    if (trial.outcome.ok()) continue;
    // At once, since the run may be killed before the fallbacks are ranked again.
    database.prepare("DELETE FROM fallback WHERE (problem, is_cpu, words, config) = (?, ?, ?, ?)")
        .bind(context.problem, context.device.is_cpu, words, config)
        .run();
  }
  return changed;
}

bool merge_trial(Database& database, std::int64_t context, const TrialRow& row, bool& moved) {
  static const std::string sql =
      upsert_trial("excluded.changed_us",
                   "(excluded.changed_us, excluded.status, coalesce(excluded.time_ms, 0), excluded.samples_ms) > "
                   "(changed_us, status, coalesce(time_ms, 0), samples_ms)");
  const std::int64_t configuration = write_configuration(database, encode_sorted(row.trial.config));
  Statement statement = database.prepare(sql);
  statement.bind(context, row.tried_us, configuration, row.changed_us);
  const bool changed = bind_outcome(statement, row.trial.outcome).run() > 0;
  moved |= database
               .prepare(
                   "UPDATE trial INDEXED BY trial_by_configuration SET tried_us = ?1 "
                   "WHERE context = ?2 AND configuration = ?3 AND tried_us > ?1")
               .bind(row.tried_us, context, configuration)
               .run() > 0;
  return changed;
}

void delete_profile(Database& database, std::int64_t context, const std::string& objective) {
  const std::int64_t id =
      database.integer("SELECT id FROM profile WHERE context = ? AND objective = ?", context, objective);
  database.prepare("DELETE FROM confirmation WHERE profile = ?").bind(id).run();
  database.prepare("DELETE FROM profile WHERE id = ?").bind(id).run();
}

void delete_runners_up(Database& database, std::int64_t context, const std::string& objective) {
  database.prepare("DELETE FROM runner_up WHERE context = ? AND objective = ?").bind(context, objective).run();
}

void write_profile(Database& database, const Profile& profile, std::int64_t chosen_us) {
  static const ProfileInserts inserts = profile_inserts("profile", "confirmation");
  const std::int64_t context = write_context(database, profile.context);
  delete_profile(database, context, profile.objective);
  insert_profile(database, inserts, context, profile, chosen_us);
}

void write_runner_up(Database& database, const Profile& profile, std::int64_t chosen_us) {
  static const ProfileInserts inserts = profile_inserts("runner_up", "runner_up_confirmation");
  insert_profile(database, inserts, write_context(database, profile.context), profile, chosen_us);
}

void write_fallback(Database& database, const std::string& problem, const Fallback& fallback, std::int64_t place) {
  database.prepare("INSERT INTO fallback VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .bind(problem, fallback.is_cpu, encode_sorted(fallback.words), place, encode_sorted(fallback.config),
            fallback.score, fallback.worst_slowdown, fallback.measured, fallback.cases, fallback.stale)
      .run();
}

}  // namespace warpfit::db
