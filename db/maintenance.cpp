#include "db/maintenance.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "db/active_profiles.hpp"
#include "db/derived.hpp"
#include "db/destination.hpp"
#include "db/failures.hpp"
#include "db/merge.hpp"
#include "db/schema.hpp"
#include "db/trials.hpp"
#include "db/writer.hpp"

namespace warpfit {
namespace {

using db::Database;

std::unique_ptr<Database> open_for_maintenance(const std::string& store) {
  try {
    return db::open_writer(store);
  } catch (const db::SqlError& error) {
    if (error.cause() != db::SqlError::Cause::no_locks) throw;
    throw JobError(std::string(error.what()) + ", and a shared store is never written without them\n" +
                   "Run this on a machine where they do, or with --db on a local disk, and copy the result.");
  }
}

std::unique_ptr<Database> open_source(const std::string& file) {
  if (std::error_code error; !std::filesystem::exists(file, error)) throw InputError(file + ": there is no such file");
  return db::open_reader(file);
}

void check_pages(Database& database, CheckReport& report) {
  for (db::Statement row = database.prepare("PRAGMA integrity_check(10)"); row.step();) {
    if (const std::string_view finding = row.text(); finding != "ok") report.damage.emplace_back(finding);
  }
  if (db::Statement row = database.prepare("PRAGMA foreign_key_check"); row.step()) {
    report.damage.push_back("a row of table " + std::string(row.text()) + " refers to one that is gone");
  }
}

void check_problem(Database& database, const std::string& name, CheckReport& report) {
  const Lookup lookup(db::read_problem(database, name));
  ++report.problems;
  for (const db::ContextRow& row : db::read_contexts(database, lookup.stored())) {
    db::read_trials(database, row.context, Detail::full, [&](const db::TrialRow&) { ++report.trials; });
  }
  for (const Profile& profile : lookup.profiles()) {
    ++report.profiles;
    const Answer answer = lookup.describe(profile);
    if (answer.is_stale()) ++report.stale_profiles;
    if (answer.failure == nullptr) continue;
    report.warnings.push_back("the profile of " + name + " on " + profile.context.device.name + " has a trial with " +
                              std::string(to_string(answer.failure->status)) +
                              ", so it no longer answers; run `warpfit tune` again");
  }
}

// Merged rows have the stamps of their source, so a copy tells whether a file still has anything to give.
bool is_merged(Database& store, const std::string& file) {
  const std::unique_ptr<Database> source = db::open_reader(file);
  Database copy(Database::temporary, file);
  db::upgrade(copy);
  db::Merged ignored;
  db::Merged news;
  copy.write([&] {
    for (const std::string& problem : db::read_problem_names(*source)) {
      db::merge_problem(copy, store, problem, ignored);
      db::merge_problem(copy, *source, problem, news);
    }
  });
  return news.trials + news.profiles == 0;
}

void check_spills(Database& database, CheckReport& report) {
  for (const std::string& file : db::spill_files(database.path())) {
    try {
      report.warnings.push_back(is_merged(database, file)
                                    ? file + " has been merged, and can be removed once its tuner has ended"
                                    : "results wait in a private file: " + db::merge_command(database.path(), {file}));
    } catch (const std::runtime_error& error) {
      report.warnings.emplace_back(error.what());
    }
  }
}

// The failed trials that keep a stale profile from answering where it is wrong, as (context, configuration).
std::set<std::pair<std::int64_t, std::int64_t>> failures_in_use(Database& database, const Lookup& lookup) {
  std::set<const KnownFailure*> in_use;
  for (const Profile& profile : lookup.profiles()) {
    const Answer answer = lookup.describe(profile);
    if (!answer.is_stale()) continue;
    for (const KnownFailure* failure : lookup.failures_against(answer)) in_use.insert(failure);
  }
  // The lookup's failures were read from these rows, in this order.
  const std::vector<db::FailureRow> rows = db::read_failures(database, lookup.stored());
  std::set<std::pair<std::int64_t, std::int64_t>> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!in_use.contains(&lookup.stored().failures.at(i))) continue;
    const db::FailureRow& row = rows[i];
    kept.emplace(row.context, row.configuration);
    if (row.context_of_success) kept.emplace(*row.context_of_success, row.configuration);
  }
  return kept;
}

// Each file that has the problem's name, the one that was tuned last first. What any of them uses stays.
std::vector<Definition> files_of(Database& database, const std::string& name) {
  StoredProblem problem = db::read_definition(database, name);
  std::vector<Definition> files{Definition(problem)};
  problem.latest_data = {};  // That is the first file's.
  for (CurrentProblem& namesake : db::read_namesakes(database, name)) {
    problem.current = std::move(namesake);
    files.emplace_back(problem);
  }
  return files;
}

std::vector<std::int64_t> replaced_profiles(Database& database, const StoredProblem& problem,
                                            const std::vector<Definition>& files) {
  const std::vector<db::ProfileRow> rows = db::read_profiles(database, problem, db::ProfileSet::all);
  std::set<std::int64_t> in_use;
  for (const Definition& file : files) {
    const std::vector<bool> active = db::choose_active(rows, file);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (active[i]) in_use.insert(rows[i].id);
    }
  }
  std::vector<std::int64_t> replaced;
  for (const db::ProfileRow& row : rows) {
    if (!in_use.contains(row.id)) replaced.push_back(row.id);
  }
  return replaced;
}

void prune_problem(Database& database, const std::string& problem, bool dry_run, PruneReport& report) {
  const Lookup lookup(db::read_problem(database, problem));
  const std::vector<Definition> files = files_of(database, problem);
  const auto kept = failures_in_use(database, lookup);
  std::int64_t trials = 0;
  for (const db::ContextRow& context : db::read_contexts(database, lookup.stored())) {
    const auto is_stale_for = [&](const Definition& file) { return staleness_of(context.context, file).any(); };
    if (!std::ranges::all_of(files, is_stale_for)) continue;
    std::vector<std::int64_t> configurations;
    db::Statement row = database.prepare("SELECT configuration FROM trial WHERE context = ?");
    for (row.bind(context.id); row.step();) configurations.push_back(row.integer());
    for (const std::int64_t configuration : configurations) {
      if (kept.contains({context.id, configuration})) continue;
      ++trials;
      if (dry_run) continue;
      database.prepare("DELETE FROM trial INDEXED BY trial_by_configuration WHERE context = ? AND configuration = ?")
          .bind(context.id, configuration)
          .run();
    }
  }
  report.trials += trials;

  const std::vector<std::int64_t> replaced = replaced_profiles(database, lookup.stored(), files);
  report.profiles += std::ssize(replaced);
  if (dry_run) return;
  for (const std::int64_t id : replaced) database.prepare("DELETE FROM profile WHERE id = ?").bind(id).run();
  if (trials > 0) db::derive_all(database, problem);
}

}  // namespace

std::vector<MergeReport> merge_stores(const std::string& store, const std::vector<std::string>& files) {
  for (const std::string& file : files) open_source(file);  // Before a new store is made for nothing.
  const std::unique_ptr<Database> target = open_for_maintenance(store);
  std::vector<MergeReport> reports;
  target->write([&] {
    std::set<std::string> changed;
    for (const std::string& file : files) {
      MergeReport& report = reports.emplace_back(MergeReport{file});
      if (std::filesystem::equivalent(file, store)) continue;  // As `db merge *.db` asks.
      const std::unique_ptr<Database> source = open_source(file);
      for (const std::string& problem : db::read_problem_names(*source)) {
        db::Merged merged;
        db::merge_problem(*target, *source, problem, merged);
        if (merged.any()) changed.insert(problem);
        report.trials += merged.trials;
        report.profiles += merged.profiles;
      }
    }
    for (const std::string& problem : changed) db::derive_all(*target, problem);
  });
  return reports;
}

CheckReport check_store(const std::string& store) {
  CheckReport report;
  try {
    const std::unique_ptr<Database> database = db::open_reader(store);
    check_pages(*database, report);
    for (const std::string& name : db::read_problem_names(*database)) check_problem(*database, name, report);
    check_spills(*database, report);
  } catch (const db::DamagedStore& error) {
    report.damage.emplace_back(error.what());
  }
  return report;
}

std::optional<std::string> spill_reminder(const std::string& store) {
  const std::vector<std::string> files = db::spill_files(store);
  if (files.empty()) return std::nullopt;
  return "other runs left results in private files, which this run sees only if they were merged\n"
         "Remove them once their tuners have ended and this has been run: " +
         db::merge_command(store, files);
}

PruneReport prune_store(const std::string& store, const std::vector<std::string>& problems, bool dry_run) {
  db::require_store(store);
  const std::unique_ptr<Database> database = dry_run ? db::open_reader(store) : open_for_maintenance(store);
  PruneReport report;
  const auto prune = [&] {
    for (const std::string& problem : problems) prune_problem(*database, problem, dry_run, report);
  };
  if (dry_run) {
    database->read(prune);
    return report;
  }
  database->write([&] {
    prune();
    database->execute(
        "DELETE FROM confirmation WHERE profile NOT IN (SELECT id FROM profile);"
        "DELETE FROM runner_up WHERE (context, objective) NOT IN (SELECT context, objective FROM profile);"
        "DELETE FROM configuration WHERE id NOT IN (SELECT configuration FROM trial);"
        "DELETE FROM context WHERE id NOT IN (SELECT context FROM trial UNION SELECT context FROM profile)");
  });
  if (report.trials + report.profiles > 0) database->execute("VACUUM");
  return report;
}

}  // namespace warpfit
