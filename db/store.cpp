#include "db/store.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <set>

#include "core/compilers.hpp"
#include "core/verified.hpp"
#include "db/derived.hpp"
#include "db/destination.hpp"
#include "db/encoding.hpp"
#include "db/merge.hpp"
#include "db/schema.hpp"
#include "db/writer.hpp"
#include "db/writes.hpp"

namespace warpfit {
namespace {

using db::Database;

// The time at which each of a snapshot's failures is said to have been tried.
constexpr std::int64_t snapshot_stamp = 1;

std::int64_t now_us() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

std::string now_text() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

// This and add_profile() stamp what they write as later than all before it, whatever this machine's clock says.
void add_record(Database& database, const ProblemRecord& record, Origin origin, const Size& cpu_size = {}) {
  db::RecordKind kind = record.program_version.empty() ? db::RecordKind::tuned : db::RecordKind::online;
  if (origin != Origin::measured) kind = db::RecordKind::recorded;
  const std::int64_t last = database.integer("SELECT max(seen_us) FROM problem WHERE name = ?", record.name);
  db::write_problem_row(database, {kind, record, cpu_size, std::max(now_us(), last + 1)});
}

// A context of format 1 does not name the default that was its reference, but that was measured beside its winner.
// Once it is named, the trials are reused if the default is still the same, and are stale if it is not.
void name_references(Database& database, const ProblemRecord& record) {
  if (!record.default_is_reference) return;
  for (const db::ProfileRow& row : db::read_profiles(database, {.name = record.name}, db::ProfileSet::all)) {
    const Context& context = row.profile.context;
    if (!is_verified(context) || context.source() != record.fingerprint) continue;
    if (!context.reference.empty() || !row.profile.baseline) continue;
    database.prepare("UPDATE OR IGNORE context SET reference = ? WHERE id = ?")
        .bind(db::encode_sorted(row.profile.baseline->config), db::find_context(database, context))
        .run();
  }
}

// Two files of one name that have the same source share their trials, and so the place of their profile. One that is
// replaced by a winner which its own file does not allow is set aside for that file.
void keep_for_namesakes(Database& database, StoredProblem problem, const Profile& successor) {
  const std::vector<CurrentProblem> namesakes = db::read_namesakes(database, problem.name);
  if (namesakes.empty()) return;
  for (db::ProfileRow& row : db::read_profiles(database, problem, db::ProfileSet::all)) {
    if (row.profile.context != successor.context || row.profile.objective != successor.objective) continue;
    for (const CurrentProblem& namesake : namesakes) {
      problem.current = namesake;
      const Definition file(problem);
      if (staleness_of(row.profile, file).any() || !staleness_of(successor, file).any()) continue;
      row.profile.context.kept_for = namesake.record.location;
      db::write_profile(database, row.profile, row.chosen_us);
    }
  }
}

void add_profile(Database& database, Profile profile) {
  const Context& context = profile.context;
  std::int64_t last = database.integer(
      "SELECT max(chosen_us) FROM context JOIN profile ON profile.context = context.id "
      "WHERE (problem, device, arch, units, backend, is_cpu, size) = (?, ?, ?, ?, ?, ?, ?)",
      context.problem, context.device.name, context.device.arch, context.device.units, context.device.backend,
      context.device.is_cpu, db::encode_sorted(context.size));
  // A merge takes the profile to have beaten what its context knew before this stamp.
  const std::int64_t id = db::write_context(database, context);
  for (const char* latest : {"SELECT max(tried_us) FROM trial WHERE context = ?",
                             "SELECT max(changed_us) FROM trial WHERE context = ? AND status != 'ok'",
                             "SELECT max(chosen_us) FROM runner_up WHERE context = ?",
                             "SELECT max(until_us) FROM outranked WHERE context = ?"}) {
    last = std::max(last, database.integer(latest, id));
  }
  db::delete_runners_up(database, id, profile.objective);
  if (context.is_measured()) {
    const StoredProblem problem = db::read_definition(database, context.problem);
    profile.unlisted_values = Definition(problem).unlisted_values(profile.best.config);
    keep_for_namesakes(database, problem, profile);
  }
  if (profile.max_slowdown) profile.fastest_then_ms = profile.fastest_now_ms = db::read_fastest_time(database, context);
  if (profile.created.empty()) profile.created = now_text();
  db::write_profile(database, profile, std::max(now_us(), last + 1));
}

void add_trials(Database& database, const Context& context, std::span<const Trial> trials) {
  db::write_trials(database, context, trials, now_us());
  // A run may be killed before it stores another profile, so one that has just failed is marked at once.
  const auto is_failed_winner = [&](const Trial& trial) {
    return !trial.outcome.ok() &&
           database.integer(
               "SELECT 1 FROM context c JOIN profile p ON p.context = c.id WHERE problem = ? AND config = ?",
               context.problem, db::encode_sorted(trial.config)) != 0;
  };
  if (std::ranges::any_of(trials, is_failed_winner)) db::judge_profiles(database, context.problem);
}

// All of a problem that bears on what the store derives.
auto basis_of_verdicts(const StoredProblem& problem) {
  ProblemRecord record = db::record_for(problem, Origin::measured);
  const NamedValues data = problem.latest_data.with(record.data_by_size);
  record.location.clear();
  record.data_by_size = {};
  return std::pair(std::move(record), data);
}

bool has_profile(Database& database, const Profile& profile) {
  return database.integer("SELECT 1 FROM profile WHERE (context, objective, config, time_ms) = (?, ?, ?, ?)",
                          db::find_context(database, profile.context), profile.objective,
                          db::encode_sorted(profile.best.config), profile.best.outcome.time_ms) != 0;
}

}  // namespace

struct Store::State : db::Destination {
  using Destination::Destination;
};

Store::Store(std::unique_ptr<State> state) : state_(std::move(state)) {}
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

Store Store::open_for_writing(const std::string& path, Notice notice) {
  return Store(std::make_unique<State>(path, std::move(notice)));
}

Store Store::open_for_reading(const std::string& path) { return Store(std::make_unique<State>(db::open_reader(path))); }

Store Store::working_copy(const std::string& path, const std::string& problem, std::chrono::milliseconds wait) {
  auto copy = std::make_unique<Database>(Database::in_memory, "the store in memory");
  db::upgrade(*copy);
  if (std::error_code error; !path.empty() && (std::filesystem::exists(path, error) || error)) {
    const std::unique_ptr<Database> file = db::open_reader(path, db::migrations(), wait);
    copy->write([&] {
      db::Merged ignored;
      db::merge_problem(*copy, *file, problem, ignored);
      db::derive_all(*copy, problem);
    });
  }
  return Store(std::make_unique<State>(std::move(copy)));
}

Store Store::open_without_waiting(const std::string& path) {
  return Store(std::make_unique<State>(db::open_writer(path, db::Locks::used, std::chrono::milliseconds(10))));
}

void Store::put_problem(const ProblemRecord& problem, Origin origin, const Size& cpu_size) {
  std::vector<CurrentProblem> namesakes;
  state_->write(problem.name, [&](Database& database) {
    const StoredProblem before = db::read_definition(database, problem.name);
    add_record(database, problem, origin, cpu_size);
    const StoredProblem after = db::read_definition(database, problem.name);
    if (basis_of_verdicts(before) == basis_of_verdicts(after)) return;
    name_references(database, problem);
    db::derive_all(database, problem.name);
    const bool is_other_file =
        origin == Origin::measured && before.measured && before.measured->location != problem.location;
    if (is_other_file) namesakes = db::read_namesakes(database, problem.name);
  });
  if (namesakes.empty()) return;
  state_->tell(namesakes.back().record.location + " is also called " + problem.name +
               ". Each file keeps its results, but the name alone now means " + problem.location +
               "\nGive one of them a `name` of its own if a program or an export needs both.");
}

void Store::put_trial(const Context& context, const Trial& trial) {
  state_->write(context.problem, [&](Database& database) { add_trials(database, context, {&trial, 1}); });
}

void Store::put_trials(const Context& context, const std::vector<Trial>& trials) {
  state_->write(context.problem, [&](Database& database) { add_trials(database, context, trials); });
}

void Store::put_profile(const Profile& profile) {
  const std::string& problem = profile.context.problem;
  state_->write(problem, [&](Database& database) {
    add_profile(database, profile);
    db::derive_all(database, problem, &profile.context);
  });
}

void Store::withdraw_profile(const Profile& profile) {
  const std::string& problem = profile.context.problem;
  state_->write(problem, [&](Database& database) {
    if (const auto context = db::find_context(database, profile.context)) {
      db::delete_profile(database, *context, profile.objective);
      db::delete_runners_up(database, *context, profile.objective);
    }
    db::derive_all(database, problem);
  });
}

std::int64_t Store::import_sets(const std::vector<ImportedSet>& sets) {
  // The files are still there, so a failure here loses nothing and need not spill.
  Database& database = state_->current();
  std::int64_t changed = 0;
  database.write([&] {
    std::set<std::string> problems;
    for (const auto& [problem, set, profile] : sets) {
      const std::int64_t trials = db::write_trials(database, set.context, set.trials, now_us());
      const bool new_profile = profile && !has_profile(database, *profile);
      if (trials == 0 && !new_profile) continue;
      if (new_profile) add_profile(database, *profile);
      add_record(database, problem, set.context.origin);
      problems.insert(problem.name);
      changed += trials;
    }
    for (const std::string& problem : problems) db::derive_all(database, problem);
  });
  return changed;
}

std::vector<ProblemRecord> Store::problems() const {
  Database& database = state_->current();
  std::vector<ProblemRecord> records;
  database.read([&] {
    for (const std::string& name : db::read_problem_names(database)) {
      records.push_back(db::record_for(db::read_records(database, name), Origin::measured));
      records.back().name = name;
    }
  });
  return records;
}

std::vector<DeviceIdentity> Store::devices() const { return db::read_devices(state_->current()); }

std::vector<ContextSummary> Store::contexts(const std::string& problem) const {
  Database& database = state_->holding(problem);
  std::vector<ContextSummary> summaries;
  database.read([&] {
    for (db::ContextRow& row : db::read_contexts(database, db::read_definition(database, problem))) {
      const std::int64_t trials =
          database.integer("SELECT count(*) FROM trial INDEXED BY trial_by_configuration WHERE context = ?", row.id);
      summaries.push_back({std::move(row.context), trials});
    }
  });
  return summaries;
}

std::vector<Context> Store::current_contexts(const std::string& problem) const {
  Database& database = state_->holding(problem);
  std::vector<Context> contexts;
  for (db::ContextRow& row : db::most_trusted(db::read_contexts(database, db::read_definition(database, problem)))) {
    contexts.push_back(std::move(row.context));
  }
  return contexts;
}

void Store::for_each_trial(const Context& context, Detail detail, const std::function<void(Trial&&)>& visit) const {
  db::read_trials(state_->holding(context.problem), context, detail,
                  [&](db::TrialRow& row) { visit(std::move(row.trial)); });
}

std::vector<Trial> Store::fastest_trials(const Context& context, std::int64_t count) const {
  return db::read_fastest_trials(state_->holding(context.problem), context, count);
}

std::optional<Trial> Store::trial(const Context& context, const Configuration& config) const {
  return db::read_trial(state_->holding(context.problem), context, config);
}

std::vector<Profile> Store::profiles(const std::string& problem) const {
  Database& database = state_->holding(problem);
  std::vector<Profile> profiles;
  database.read([&] {
    for (db::ProfileRow& row :
         db::read_profiles(database, db::read_records(database, problem), db::ProfileSet::active)) {
      profiles.push_back(std::move(row.profile));
    }
  });
  return profiles;
}

std::optional<Profile> Store::incumbent(const Context& context, const std::string& objective) const {
  const ProfileFilter filter{objective, context.timing, compiler_kind(context.compiler), context.origin};
  for (Profile& profile : profiles(context.problem)) {
    const bool same_place = profile.context.device == context.device && profile.context.size == context.size;
    if (same_place && filter.allows(profile)) return std::move(profile);
  }
  return std::nullopt;
}

StoredProblem Store::read(const std::string& problem, std::optional<CurrentProblem> current) const {
  return db::read_problem(state_->holding(problem), problem, std::move(current));
}

std::string snapshot(const std::vector<StoredProblem>& problems) {
  Database database(Database::in_memory, "the snapshot");
  database.execute("PRAGMA page_size = 1024");
  db::upgrade(database);
  database.write([&] {
    for (const StoredProblem& problem : problems) {
      if (problem.recorded) db::write_problem_row(database, {db::RecordKind::recorded, *problem.recorded});
      if (const std::optional<ProblemRecord>& record = problem.measured) {
        db::write_problem_row(database, {db::RecordKind::tuned, *record, problem.cpu_size});
        if (!record->program_version.empty()) {
          db::write_problem_row(database, {db::RecordKind::online, *record, problem.cpu_size});
        }
      }
      for (const Profile& profile : problem.profiles) db::write_profile(database, profile, 0);
      std::int64_t place = 0;
      for (const Fallback& fallback : problem.fallbacks) db::write_fallback(database, problem.name, fallback, place++);
      // Stamped after the profiles, so that none of those counts as a later success.
      for (const KnownFailure& failure : problem.failures) {
        if (failure.worked_since) continue;
        const Trial trial{failure.config, Outcome::failure(failure.status, "")};
        bool moved = false;
        db::merge_trial(database, {db::write_context(database, failure.context), failure.context},
                        {trial, snapshot_stamp, snapshot_stamp}, moved);
      }
      db::judge_profiles(database, problem.name);
    }
    // A context without trials keeps the name of each other device, by which a program may ask.
    const std::vector<DeviceIdentity> written = db::read_devices(database);
    if (problems.empty()) return;
    for (const DeviceIdentity& device : problems.front().known_devices) {
      if (std::ranges::count(written, device) > 0) continue;
      db::write_context(database, {.problem = problems.front().name, .device = device, .origin = Origin::imported});
    }
  });
  return database.bytes();
}

bool holds_trials(const std::string& path) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return false;
  return db::with_locks_if_possible([&](db::Locks locks) {
    try {
      Database file(db::file_uri(path, db::Access::read, locks), path);
      // Every format has this table, so a newer store is recognised too.
      if (file.integer("SELECT count(*) FROM sqlite_master WHERE name = 'trial'") == 0) return false;
      return file.integer("SELECT 1 FROM trial WHERE tried_us > ? LIMIT 1", snapshot_stamp) != 0;
    } catch (const db::DamagedStore&) {
      return true;  // What is left of it may still be worth saving.
    } catch (const InputError&) {
      return false;  // It is no database.
    }
  });
}

}  // namespace warpfit
