#include "db/schema.hpp"

#include <array>
#include <filesystem>

namespace warpfit::db {
namespace {

constexpr std::int64_t application_id = 0x57464954;  // "WFIT"

// Sizes and configurations are JSON objects sorted by name. Columns that end in _us count microseconds since 1970.
constexpr const char* format_1 = R"sql(
CREATE TABLE problem (
  name TEXT NOT NULL,
  measured INTEGER NOT NULL,  -- 0 for the record of replays and imports
  fingerprint TEXT NOT NULL,
  location TEXT NOT NULL,
  default_size TEXT NOT NULL,  -- these two in the problem's own order
  defaults TEXT NOT NULL,
  constraints TEXT NOT NULL,
  cpu_size TEXT NOT NULL,  -- overrides of the default size on the host's processor
  seen_us INTEGER NOT NULL,
  PRIMARY KEY (name, measured)
) WITHOUT ROWID;

CREATE TABLE context (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL, device TEXT NOT NULL, arch TEXT NOT NULL, units INTEGER NOT NULL, backend TEXT NOT NULL,
  is_cpu INTEGER NOT NULL, size TEXT NOT NULL, timing TEXT NOT NULL, origin TEXT NOT NULL, compiler TEXT NOT NULL,
  driver TEXT NOT NULL, fingerprint TEXT NOT NULL,
  UNIQUE (problem, device, arch, units, backend, is_cpu, size, timing, origin, compiler, driver, fingerprint)
);

CREATE TABLE configuration (id INTEGER PRIMARY KEY, config TEXT NOT NULL UNIQUE);

CREATE TABLE trial (
  context INTEGER NOT NULL REFERENCES context,
  tried_us INTEGER NOT NULL,  -- when first, which gives the order
  configuration INTEGER NOT NULL REFERENCES configuration,
  changed_us INTEGER NOT NULL,
  status TEXT NOT NULL, time_ms REAL, cut_short INTEGER NOT NULL, throttled INTEGER NOT NULL, variant TEXT NOT NULL,
  metrics TEXT NOT NULL, compile_ms REAL, measure_ms REAL,
  registers INTEGER, spill_bytes INTEGER, shared_bytes INTEGER, occupancy REAL, message TEXT NOT NULL,
  samples_ms BLOB NOT NULL,  -- little-endian doubles
  PRIMARY KEY (context, tried_us, configuration)
) WITHOUT ROWID;
CREATE UNIQUE INDEX trial_by_configuration ON trial (context, configuration);

CREATE TABLE profile (
  id INTEGER PRIMARY KEY,
  context INTEGER NOT NULL REFERENCES context,
  objective TEXT NOT NULL,
  active INTEGER NOT NULL,  -- 0 once a profile from other source, another driver or compiler version replaces it
  chosen_us INTEGER NOT NULL,
  created TEXT NOT NULL, significant INTEGER NOT NULL, trials INTEGER NOT NULL, speedup_low REAL, speedup_high REAL,
  device_facts TEXT NOT NULL, config TEXT NOT NULL, time_ms REAL,
  UNIQUE (context, objective)
);

CREATE TABLE confirmation (  -- a profile's evidence, apart from it since the runtime does without
  profile INTEGER NOT NULL REFERENCES profile,
  baseline INTEGER NOT NULL,  -- 0 for the profile's configuration, 1 for the default measured beside it
  config TEXT NOT NULL,
  status TEXT NOT NULL, time_ms REAL, cut_short INTEGER NOT NULL, throttled INTEGER NOT NULL, variant TEXT NOT NULL,
  metrics TEXT NOT NULL, compile_ms REAL, measure_ms REAL,
  registers INTEGER, spill_bytes INTEGER, shared_bytes INTEGER, occupancy REAL, message TEXT NOT NULL,
  samples_ms BLOB NOT NULL,
  PRIMARY KEY (profile, baseline)
) WITHOUT ROWID;

CREATE TABLE fallback (  -- portable configurations, ranked from the trials so that no lookup reads those
  problem TEXT NOT NULL, is_cpu INTEGER NOT NULL, words TEXT NOT NULL, place INTEGER NOT NULL,
  config TEXT NOT NULL, score REAL, worst_slowdown REAL, measured INTEGER NOT NULL, cases INTEGER NOT NULL,
  stale INTEGER NOT NULL,
  PRIMARY KEY (problem, is_cpu, words, place)
) WITHOUT ROWID;

CREATE VIEW profiles AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, p.config, p.time_ms, w.metrics,
       b.time_ms AS default_time_ms, b.time_ms / p.time_ms AS speedup, p.significant, p.objective, c.timing,
       c.compiler, c.driver, c.origin,
       c.origin = 'measured' AND c.fingerprint != coalesce(r.fingerprint, c.fingerprint) AS stale, p.trials, p.created
FROM profile p JOIN context c ON c.id = p.context
     LEFT JOIN confirmation w ON w.profile = p.id AND w.baseline = 0
     LEFT JOIN confirmation b ON b.profile = p.id AND b.baseline = 1
     LEFT JOIN problem r ON r.name = c.problem AND r.measured = 1
WHERE p.active;

CREATE VIEW trials AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, k.config, t.status, t.time_ms, t.metrics, t.message,
       c.timing, c.compiler, c.driver, c.origin,
       c.origin = 'measured' AND c.fingerprint != coalesce(r.fingerprint, c.fingerprint) AS stale, t.tried_us
FROM trial t JOIN context c ON c.id = t.context JOIN configuration k ON k.id = t.configuration
     LEFT JOIN problem r ON r.name = c.problem AND r.measured = 1;
)sql";

// Some stores of format 1 already have the index of failed trials and the tables for merging, and some do not. The
// runtime runs this while another store is attached, so whatever may be missing is named with `main`.
constexpr const char* format_2 = R"sql(
DROP VIEW main.profiles;
DROP VIEW main.trials;
DROP VIEW IF EXISTS main.context_state;
DROP TRIGGER IF EXISTS main.forget_runner_up;
DROP TRIGGER IF EXISTS main.forget_context;

CREATE INDEX IF NOT EXISTS main.failed_trial ON trial (context, configuration, status, changed_us) WHERE status != 'ok';

CREATE TABLE IF NOT EXISTS main.outranked (  -- profiles of this configuration, chosen before until_us, lost to a later confirmation
  context INTEGER NOT NULL REFERENCES context, objective TEXT NOT NULL, config_hash INTEGER NOT NULL,
  until_us INTEGER NOT NULL,
  PRIMARY KEY (context, objective, config_hash)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS main.runner_up (  -- merged profiles that were never compared with the one in `profile`; same columns
  id INTEGER PRIMARY KEY,
  context INTEGER NOT NULL REFERENCES context,
  objective TEXT NOT NULL, active INTEGER NOT NULL, chosen_us INTEGER NOT NULL,
  created TEXT NOT NULL, significant INTEGER NOT NULL, trials INTEGER NOT NULL, speedup_low REAL, speedup_high REAL,
  device_facts TEXT NOT NULL, config TEXT NOT NULL, time_ms REAL
);
CREATE INDEX IF NOT EXISTS main.runner_up_by_context ON runner_up (context, objective);

CREATE TABLE IF NOT EXISTS main.runner_up_confirmation (
  profile INTEGER NOT NULL REFERENCES runner_up, baseline INTEGER NOT NULL, config TEXT NOT NULL,
  status TEXT NOT NULL, time_ms REAL, cut_short INTEGER NOT NULL, throttled INTEGER NOT NULL, variant TEXT NOT NULL,
  metrics TEXT NOT NULL, compile_ms REAL, measure_ms REAL,
  registers INTEGER, spill_bytes INTEGER, shared_bytes INTEGER, occupancy REAL, message TEXT NOT NULL,
  samples_ms BLOB NOT NULL,
  PRIMARY KEY (profile, baseline)
) WITHOUT ROWID;

CREATE TABLE new_problem (  -- the members of ProblemRecord, for each file that has this name
  name TEXT NOT NULL,
  kind INTEGER NOT NULL,  -- 0 for replays and imports, 1 for tunings, 2 for a program that tunes itself
  location TEXT NOT NULL, fingerprint TEXT NOT NULL, default_size TEXT NOT NULL, defaults TEXT NOT NULL,
  constraints TEXT NOT NULL, cpu_size TEXT NOT NULL, seen_us INTEGER NOT NULL,
  parameter_values TEXT NOT NULL DEFAULT '[]',  -- a list for each parameter
  default_rules TEXT NOT NULL DEFAULT '[]', formulas TEXT NOT NULL DEFAULT '{}',
  launch_limits TEXT NOT NULL DEFAULT '[]', default_is_reference INTEGER NOT NULL DEFAULT 0,
  patched_parameters TEXT NOT NULL DEFAULT '[]', substituted_parameters TEXT NOT NULL DEFAULT '[]',
  unconfirmed_launch TEXT NOT NULL DEFAULT '', data_by_size TEXT NOT NULL DEFAULT '{}',
  PRIMARY KEY (name, kind, location)
) WITHOUT ROWID;
-- Format 1 had one record for tunings and for programs that tune themselves, so each gets a copy.
INSERT INTO new_problem (name, kind, location, fingerprint, default_size, defaults, constraints, cpu_size, seen_us)
SELECT name, measured, location, fingerprint, default_size, defaults, constraints, cpu_size, seen_us FROM main.problem
UNION ALL
SELECT name, 2, location, fingerprint, default_size, defaults, constraints, cpu_size, seen_us FROM main.problem
WHERE measured AND name IN (SELECT problem FROM main.context WHERE timing = 'online');
DROP TABLE main.problem;
ALTER TABLE main.new_problem RENAME TO problem;

CREATE TABLE new_context (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL, device TEXT NOT NULL, arch TEXT NOT NULL, units INTEGER NOT NULL, backend TEXT NOT NULL,
  is_cpu INTEGER NOT NULL, size TEXT NOT NULL, timing TEXT NOT NULL, origin TEXT NOT NULL, compiler TEXT NOT NULL,
  driver TEXT NOT NULL, fingerprint TEXT NOT NULL,
  reference TEXT NOT NULL DEFAULT '{}', kept_for TEXT NOT NULL DEFAULT '',
  stale INTEGER NOT NULL DEFAULT 0,
  UNIQUE (problem, device, arch, units, backend, is_cpu, size, timing, origin, compiler, driver, fingerprint,
          reference, kept_for)
);
INSERT INTO new_context
  (id, problem, device, arch, units, backend, is_cpu, size, timing, origin, compiler, driver, fingerprint)
SELECT * FROM main.context;
DROP TABLE main.context;
ALTER TABLE main.new_context RENAME TO context;

ALTER TABLE main.profile ADD COLUMN perturbed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE main.profile ADD COLUMN why_not_perturbed TEXT NOT NULL DEFAULT '';
ALTER TABLE main.profile ADD COLUMN reach TEXT NOT NULL DEFAULT 'unchecked';
ALTER TABLE main.profile ADD COLUMN why_own_size TEXT NOT NULL DEFAULT '';
ALTER TABLE main.profile ADD COLUMN other_sizes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE main.profile ADD COLUMN unlisted_values TEXT NOT NULL DEFAULT '{}';
ALTER TABLE main.profile ADD COLUMN max_slowdown REAL;
ALTER TABLE main.profile ADD COLUMN fastest_then_ms REAL;
ALTER TABLE main.profile ADD COLUMN fastest_now_ms REAL;
ALTER TABLE main.runner_up ADD COLUMN perturbed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE main.runner_up ADD COLUMN why_not_perturbed TEXT NOT NULL DEFAULT '';
ALTER TABLE main.runner_up ADD COLUMN reach TEXT NOT NULL DEFAULT 'unchecked';
ALTER TABLE main.runner_up ADD COLUMN why_own_size TEXT NOT NULL DEFAULT '';
ALTER TABLE main.runner_up ADD COLUMN other_sizes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE main.runner_up ADD COLUMN unlisted_values TEXT NOT NULL DEFAULT '{}';
ALTER TABLE main.runner_up ADD COLUMN max_slowdown REAL;
ALTER TABLE main.runner_up ADD COLUMN fastest_then_ms REAL;
ALTER TABLE main.runner_up ADD COLUMN fastest_now_ms REAL;

-- The verdicts of db/staleness.cpp and db/failure_rule.cpp. Writers keep these and context.stale up to date.
ALTER TABLE main.profile ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;
ALTER TABLE main.profile ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
CREATE TABLE excluded_trial (  -- the problem no longer allows its configuration
  context INTEGER NOT NULL REFERENCES context, configuration INTEGER NOT NULL,
  PRIMARY KEY (context, configuration)
) WITHOUT ROWID;

CREATE TRIGGER main.forget_runner_up AFTER DELETE ON runner_up BEGIN
  DELETE FROM runner_up_confirmation WHERE profile = old.id;
END;
CREATE TRIGGER main.forget_context AFTER DELETE ON context BEGIN
  DELETE FROM outranked WHERE context = old.id;
  DELETE FROM runner_up WHERE context = old.id;
  DELETE FROM excluded_trial WHERE context = old.id;
END;

CREATE VIEW profiles AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, p.config, p.time_ms, w.metrics,
       b.time_ms AS default_time_ms, b.time_ms / p.time_ms AS speedup, p.significant, p.objective, c.timing,
       c.compiler, c.driver, c.origin, p.stale, p.trials, p.created, p.reach
FROM profile p JOIN context c ON c.id = p.context
     LEFT JOIN confirmation w ON w.profile = p.id AND w.baseline = 0
     LEFT JOIN confirmation b ON b.profile = p.id AND b.baseline = 1
WHERE p.active AND NOT p.failed;

CREATE VIEW trials AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, k.config, t.status, t.time_ms, t.metrics, t.message,
       c.timing, c.compiler, c.driver, c.origin, c.stale OR x.context IS NOT NULL AS stale, t.tried_us
FROM trial t JOIN context c ON c.id = t.context JOIN configuration k ON k.id = t.configuration
     LEFT JOIN excluded_trial x ON x.context = t.context AND x.configuration = t.configuration;
)sql";

constexpr std::array scripts = {format_1, format_2};

}  // namespace

void refuse_folder(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw InputError(path + ": a folder, not a store");
}

Migrations migrations() { return scripts; }

std::size_t format_of(Database& database, Migrations known, const std::string& schema) {
  std::int64_t id = 0;
  std::int64_t format = 0;
  bool empty = false;
  database.read([&] {
    id = database.integer("PRAGMA " + schema + ".application_id");
    format = database.integer("PRAGMA " + schema + ".user_version");
    empty = id == 0 && format == 0 && database.integer("SELECT count(*) FROM " + schema + ".sqlite_master") == 0;
  });
  if (empty) return 0;
  if (id != application_id || format < 1) {
    throw InputError(database.path() + ": not a warpfit store, but another program's database");
  }
  if (format > std::ssize(known)) {
    throw InputError(database.path() + ": the store has format " + std::to_string(format) +
                     ", from a newer warpfit; this one reads formats up to " + std::to_string(known.size()));
  }
  return static_cast<std::size_t>(format);
}

void migrate(Database& database, Migrations known) {
  // The format is read within the transaction, since another process may have got there first.
  for (const char* script : known.subspan(format_of(database, known))) database.execute(script);
  database.execute(("PRAGMA main.application_id = " + std::to_string(application_id)).c_str());
  database.execute(("PRAGMA main.user_version = " + std::to_string(known.size())).c_str());
}

void upgrade(Database& database, Migrations known) {
  if (format_of(database, known) < known.size()) database.write([&] { migrate(database, known); });
}

void require_store(const std::string& path) {
  refuse_folder(path);
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    throw JobError(path + ": " + (error ? error.message() : "there is no such store; `warpfit tune` makes one"));
  }
}

std::unique_ptr<Database> open_reader(const std::string& path, Migrations known, std::chrono::milliseconds patience) {
  require_store(path);
  return with_locks_if_possible([&](Locks locks) {
    // SQLite falls back to reading where it may not write.
    const Access access = locks == Locks::used ? Access::read_write : Access::read;
    auto database = std::make_unique<Database>(file_uri(path, access, locks), path);
    database->set_patience(patience);
    if (const std::size_t format = format_of(*database, known); format < known.size()) {
      auto copy = std::make_unique<Database>(Database::temporary, path);
      if (format > 0) database->read([&] { copy->copy_from(*database); });
      upgrade(*copy, known);
      database = std::move(copy);
    }
    database->execute("PRAGMA query_only = ON");
    return database;
  });
}

}  // namespace warpfit::db
