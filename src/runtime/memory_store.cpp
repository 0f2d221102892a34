#include "runtime/memory_store.hpp"

#include "db/failures.hpp"
#include "db/rows.hpp"
#include "db/schema.hpp"

namespace warpfit::runtime {

std::unique_ptr<MemoryStore> MemoryStore::from_file(const std::string& path) {
  db::require_store(path);
  return db::with_locks_if_possible([&](db::Locks locks) {
    auto store = std::make_unique<MemoryStore>(path);
    // A job of many nodes should start untuned rather than wait long.
    store->database_.set_patience(std::chrono::seconds(10));
    store->database_.prepare("ATTACH ? AS source").bind(db::file_uri(path, db::Access::read, locks)).run();
    store->copy_attached();
    return store;
  });
}

std::unique_ptr<MemoryStore> MemoryStore::from_bytes(std::string_view bytes) {
  auto store = std::make_unique<MemoryStore>("the store in memory");
  store->database_.execute("ATTACH ':memory:' AS source");
  if (!bytes.empty()) store->database_.load_bytes("source", bytes);
  store->copy_attached();
  return store;
}

void MemoryStore::copy_attached() {
  const std::size_t format = db::format_of(database_, db::migrations(), "source");
  if (format == 0) throw InputError(database_.path() + ": empty, not a warpfit store");
  database_.execute("PRAGMA main.page_size = 16384");  // Fewer pages to balance.
  db::upgrade(database_, db::migrations().first(format));
  std::string script;
  for (db::Statement row = database_.prepare("SELECT name FROM main.sqlite_master WHERE type = 'table' AND name IN "
                                             "('problem', 'context', 'profile', 'fallback')");
       row.step();) {
    // Between tables of one shape, SQLite copies rows without decoding them.
    const std::string_view table = row.text();
    script.append("INSERT INTO main.").append(table).append(" SELECT * FROM source.").append(table).append(";");
  }
  database_.read([&] {
    database_.execute(script.c_str());
    db::migrate(database_);
    copy_confirmations();
    copy_failures();
  });
  database_.execute("DETACH source");
}

// The stale rule needs the figures of a profile only to check its objective's formula, or to learn the reference of a
// context that does not name it.
void MemoryStore::copy_confirmations() {
  database_.execute(R"sql(
    INSERT INTO main.confirmation SELECT * FROM source.confirmation WHERE profile IN (
      SELECT p.id FROM main.profile p JOIN main.context c ON c.id = p.context
      WHERE objective != 'time'
         OR (reference = '{}' AND problem IN (SELECT name FROM main.problem WHERE default_is_reference))))sql");
}

// Of the trials, a lookup needs only the failures of configurations that it could give, and their later successes.
void MemoryStore::copy_failures() {
  const auto copy_trial = [&](std::int64_t context, std::int64_t configuration) {
    database_.prepare("INSERT OR IGNORE INTO main.configuration SELECT * FROM source.configuration WHERE id = ?")
        .bind(configuration)
        .run();
    database_
        .prepare(
            "INSERT OR IGNORE INTO main.trial SELECT * FROM source.trial INDEXED BY trial_by_configuration "
            "WHERE context = ? AND configuration = ?")
        .bind(context, configuration)
        .run();
  };
  for (const std::string& problem : db::read_problem_names(database_)) {
    for (const db::FailureRow& row : db::read_failures(database_, db::read_records(database_, problem), "source")) {
      copy_trial(row.context, row.configuration);
      if (row.context_of_success) copy_trial(*row.context_of_success, row.configuration);
    }
  }
  database_.execute("UPDATE main.trial SET message = ''");  // A compiler's log can be larger than all the profiles.
}

const Lookup& MemoryStore::lookup(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = lookups_.find(problem); known != lookups_.end()) return known->second;
  StoredProblem stored = db::read_problem(database_, problem);
  if (!stored.measured && !stored.recorded && stored.profiles.empty()) {
    throw InputError(database_.path() + ": " + unknown_name("problem", problem, db::read_problem_names(database_)));
  }
  return lookups_.emplace(problem, std::move(stored)).first->second;
}

const std::string& MemoryStore::bytes() {
  const std::scoped_lock lock(mutex_);
  if (bytes_.empty()) bytes_ = database_.bytes();
  return bytes_;
}

}  // namespace warpfit::runtime
