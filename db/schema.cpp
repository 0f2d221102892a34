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

constexpr std::array scripts = {format_1};

// A released runtime, linked into somebody's simulation, refuses a store of a newer format. These objects therefore
// extend format 1 without changing its number: earlier versions ignore them, and readers manage without them.
constexpr const char* extensions = R"sql(
CREATE INDEX failed_trial ON trial (context, configuration, status, changed_us) WHERE status != 'ok';

CREATE TABLE outranked (  -- profiles of this configuration, chosen before until_us, lost to a later confirmation
  context INTEGER NOT NULL REFERENCES context, objective TEXT NOT NULL, config_hash INTEGER NOT NULL,
  until_us INTEGER NOT NULL,
  PRIMARY KEY (context, objective, config_hash)
) WITHOUT ROWID;

CREATE TABLE runner_up (  -- merged profiles that were never compared with the one in `profile`; same columns
  id INTEGER PRIMARY KEY,
  context INTEGER NOT NULL REFERENCES context,
  objective TEXT NOT NULL, active INTEGER NOT NULL, chosen_us INTEGER NOT NULL,
  created TEXT NOT NULL, significant INTEGER NOT NULL, trials INTEGER NOT NULL, speedup_low REAL, speedup_high REAL,
  device_facts TEXT NOT NULL, config TEXT NOT NULL, time_ms REAL
);
CREATE INDEX runner_up_by_context ON runner_up (context, objective);

CREATE TABLE runner_up_confirmation (
  profile INTEGER NOT NULL REFERENCES runner_up, baseline INTEGER NOT NULL, config TEXT NOT NULL,
  status TEXT NOT NULL, time_ms REAL, cut_short INTEGER NOT NULL, throttled INTEGER NOT NULL, variant TEXT NOT NULL,
  metrics TEXT NOT NULL, compile_ms REAL, measure_ms REAL,
  registers INTEGER, spill_bytes INTEGER, shared_bytes INTEGER, occupancy REAL, message TEXT NOT NULL,
  samples_ms BLOB NOT NULL,
  PRIMARY KEY (profile, baseline)
) WITHOUT ROWID;

CREATE TRIGGER forget_runner_up AFTER DELETE ON runner_up BEGIN
  DELETE FROM runner_up_confirmation WHERE profile = old.id;
END;
CREATE TRIGGER forget_context AFTER DELETE ON context BEGIN
  DELETE FROM outranked WHERE context = old.id;
  DELETE FROM runner_up WHERE context = old.id;
END;

CREATE VIEW context_state AS  -- other_source: the source has changed, or other data was tuned later at this size
SELECT c.id, CASE WHEN c.origin = 'measured' OR r.name IS NOT NULL THEN r.defaults ELSE
                  (SELECT defaults FROM problem WHERE name = c.problem AND measured = 0) END AS defaults,
       c.origin = 'measured' AND r.name IS NOT NULL AND CASE
         WHEN instr(c.fingerprint, '+') = 0 THEN c.fingerprint != r.fingerprint
         ELSE instr(c.fingerprint, r.fingerprint || '+') != 1 OR EXISTS (
           SELECT 1 FROM context o JOIN profile q ON q.context = o.id
           WHERE o.problem = c.problem AND o.size = c.size AND o.fingerprint != c.fingerprint
             AND instr(o.fingerprint, r.fingerprint || '+') = 1
             AND q.chosen_us > coalesce((SELECT max(chosen_us) FROM profile WHERE context = c.id),
                                        (SELECT max(tried_us) FROM trial WHERE context = c.id), 0))
       END AS other_source
FROM context c LEFT JOIN problem r ON r.name = c.problem AND r.measured = 1;

DROP VIEW profiles;
CREATE VIEW profiles AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, p.config, p.time_ms, w.metrics,
       b.time_ms AS default_time_ms, b.time_ms / p.time_ms AS speedup, p.significant, p.objective, c.timing,
       c.compiler, c.driver, c.origin,
       s.other_source OR EXISTS (SELECT key FROM json_each(s.defaults) EXCEPT SELECT key FROM json_each(p.config))
         OR (s.defaults IS NOT NULL AND s.defaults != '{}' AND
             EXISTS (SELECT key FROM json_each(p.config) EXCEPT SELECT key FROM json_each(s.defaults))) AS stale,
       p.trials, p.created
FROM profile p JOIN context c ON c.id = p.context JOIN context_state s ON s.id = c.id
     LEFT JOIN confirmation w ON w.profile = p.id AND w.baseline = 0
     LEFT JOIN confirmation b ON b.profile = p.id AND b.baseline = 1
WHERE p.active AND NOT EXISTS (SELECT 1 FROM configuration k JOIN trial t ON t.configuration = k.id
                               WHERE k.config = p.config AND t.context = c.id AND t.status != 'ok');

DROP VIEW trials;
CREATE VIEW trials AS
SELECT c.problem, c.device, c.arch, c.units, c.backend, c.size, k.config, t.status, t.time_ms, t.metrics, t.message,
       c.timing, c.compiler, c.driver, c.origin, s.other_source AS stale, t.tried_us
FROM trial t JOIN context c ON c.id = t.context JOIN configuration k ON k.id = t.configuration
     JOIN context_state s ON s.id = c.id;
)sql";

void refuse_folder(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw InputError(path + ": a folder, not a store");
}

}  // namespace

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

void upgrade(Database& database, Migrations known) {
  if (format_of(database, known) == known.size()) return;
  database.write([&] {
    // Another process may have got there first.
    for (const char* script : known.subspan(format_of(database, known))) database.execute(script);
    database.execute(("PRAGMA application_id = " + std::to_string(application_id)).c_str());
    database.execute(("PRAGMA user_version = " + std::to_string(known.size())).c_str());
  });
}

bool is_extended(Database& database) {
  return database.integer("SELECT count(*) FROM sqlite_master WHERE name = 'outranked'") > 0;
}

void extend(Database& database) {
  if (is_extended(database)) return;
  database.write([&] {
    if (!is_extended(database)) database.execute(extensions);  // Another process may have got there first.
  });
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

std::unique_ptr<Database> open_writer(const std::string& path, Locks locks, std::chrono::milliseconds patience) {
  refuse_folder(path);
  auto database = std::make_unique<Database>(file_uri(path, Access::create, locks), path);
  database->set_patience(patience);
  format_of(*database, migrations());
  // A rollback journal, since WAL needs shared memory that NFS and Lustre do not give. It is kept between
  // transactions, since making and removing a file costs more than the rest of a commit, and removed at the end.
  database->execute(
      "PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1048576; PRAGMA synchronous = FULL;"
      "PRAGMA cache_size = -8192");
  database->execute_on_close("PRAGMA journal_mode = DELETE");
  upgrade(*database);
  extend(*database);
  return database;
}

}  // namespace warpfit::db
