#include "db/writes.hpp"

#include <algorithm>

#include "core/machine_failure.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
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
  std::string confirmation;
};

ProfileInserts profile_inserts(const std::string& table, const std::string& confirmation_table) {
  return {insert(table, "context, active, chosen_us, " + std::string(profile_columns)),
          insert(confirmation_table, "profile, baseline, config, " + outcome_columns())};
}

void insert_profile(Database& database, const ProfileInserts& inserts, std::int64_t context, const Profile& profile,
                    std::int64_t chosen_us) {
  const std::optional<Interval>& interval = profile.speedup_interval;
  const Evidence& evidence = profile.evidence;
  database.prepare(inserts.profile)
      .bind(context, true, chosen_us, profile.objective, profile.created, profile.significant, profile.trials,
            interval ? std::optional(interval->low) : std::nullopt,
            interval ? std::optional(interval->high) : std::nullopt, encode(profile.device_facts))
      .bind(evidence.passed_perturbed_data, evidence.why_no_perturbed_data, to_string(evidence.reach),
            evidence.why_own_size, encode(evidence.other_sizes))
      .bind(encode_sorted(profile.unlisted_values), profile.max_slowdown, profile.fastest_then_ms,
            profile.fastest_now_ms, encode_sorted(profile.best.config), profile.best.outcome.time_ms)
      .run();

  const std::int64_t id = database.integer("SELECT last_insert_rowid()");
  const auto write_confirmation = [&](bool baseline, const Trial& trial) {
    Statement statement = database.prepare(inserts.confirmation);
    bind_outcome(statement.bind(id, baseline, encode_sorted(trial.config)), trial.outcome).run();
  };
  write_confirmation(false, profile.best);
  if (profile.baseline) write_confirmation(true, *profile.baseline);
}

}  // namespace

std::int64_t write_context(Database& database, const Context& context) {
  if (const std::optional<std::int64_t> id = find_context(database, context)) return *id;
  Statement statement = database.prepare(insert("context", std::string(context_columns)));
  bind_context(statement, context).run();
  return database.integer("SELECT last_insert_rowid()");
}

std::int64_t write_trials(Database& database, const Context& context, std::span<const Trial> trials,
                          std::int64_t now_us) {
  // Stamps only rise, though the clocks of a cluster disagree.
  constexpr const char* later_stamp = "max(excluded.changed_us, changed_us + 1)";
  static const std::string is_different = "(" + outcome_columns() + ") IS NOT (" + offered_outcome() + ")";
  static const std::string usual_sql = upsert_trial(later_stamp, is_different);
  static const std::string online_sql =
      upsert_trial(later_stamp, is_different + " AND (status = 'ok' OR excluded.status != 'ok')");
  const std::string& sql = context.is_online() ? online_sql : usual_sql;
  if (trials.empty()) return 0;
  const std::int64_t id = write_context(database, context);
  std::int64_t stamp = std::max(now_us, database.integer("SELECT max(tried_us) FROM trial WHERE context = ?", id) + 1);
  const std::string words = encode_sorted(words_of(context.size));
  std::int64_t changed = 0;
  for (const Trial& trial : trials) {
    // The message of a recording, or of a program's rejection, is not about this machine.
    if (is_verified(context) && is_machine_failure(trial.outcome)) continue;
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

bool merge_trial(Database& database, const ContextRow& context, const TrialRow& row, bool& moved) {
  static const std::string offered =
      "excluded.changed_us, excluded.status, coalesce(excluded.time_ms, 0), excluded.samples_ms";
  static const std::string present = "changed_us, status, coalesce(time_ms, 0), samples_ms";
  static const std::string usual_sql = upsert_trial("excluded.changed_us", "(" + offered + ") > (" + present + ")");
  static const std::string online_sql = upsert_trial(
      "excluded.changed_us", "(excluded.status != 'ok', " + offered + ") > (status != 'ok', " + present + ")");
  const std::string& sql = context.context.is_online() ? online_sql : usual_sql;
  const std::int64_t configuration = write_configuration(database, encode_sorted(row.trial.config));
  Statement statement = database.prepare(sql);
  statement.bind(context.id, row.tried_us, configuration, row.changed_us);
  const bool changed = bind_outcome(statement, row.trial.outcome).run() > 0;
  moved |= database
               .prepare(
                   "UPDATE trial INDEXED BY trial_by_configuration SET tried_us = ?1 "
                   "WHERE context = ?2 AND configuration = ?3 AND tried_us > ?1")
               .bind(row.tried_us, context.id, configuration)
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
