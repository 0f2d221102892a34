#include "db/derived.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "core/portable.hpp"
#include "db/active_profiles.hpp"
#include "db/encoding.hpp"
#include "db/lookup.hpp"
#include "db/writes.hpp"

namespace warpfit::db {
namespace {

// Several, since a constraint may rule out the best at the size that is asked for.
constexpr std::size_t fallbacks_kept = 32;

Configuration configuration_for(Database& database, std::int64_t id) {
  Statement row = database.prepare("SELECT config FROM configuration WHERE id = ?");
  row.bind(id).step();
  return read_values(row);
}

// `contexts` are all on CPUs or all on GPUs, at sizes with the same words. `cases` are the most trusted of them.
std::vector<PortableChoice> leading_choices(Database& database, const std::vector<ContextRow>& contexts,
                                            const std::vector<ContextRow>& cases,
                                            const std::function<bool(std::int64_t)>& is_eligible) {
  std::map<std::int64_t, std::size_t> case_of_context;
  for (const ContextRow& row : cases) case_of_context.emplace(row.id, case_of_context.size());
  PortableRanking ranking(cases.size());
  for (const ContextRow& context : contexts) {
    if (context.stale && !cases.front().stale) continue;
    // One configuration must serve every case, so a failure in any mode or with any compiler excludes it. A time
    // counts only in the context that stands for the case.
    const auto chosen = case_of_context.find(context.id);
    Statement row = database.prepare("SELECT configuration, status = 'ok', time_ms FROM trial WHERE context = ?");
    for (row.bind(context.id); row.step();) {
      const std::int64_t config = row.integer();
      if (row.integer() == 0) {
        ranking.exclude(config);
      } else if (chosen != case_of_context.end() && !row.at_null() && is_eligible(config)) {
        ranking.add(chosen->second, config, row.real());
      }
    }
  }
  return ranking.best(fallbacks_kept, [&](std::int64_t id) { return configuration_for(database, id); });
}

std::vector<Fallback> rank_family(Database& database, const StoredProblem& problem,
                                  const std::vector<ContextRow>& contexts) {
  const std::vector<ContextRow> cases = most_trusted(contexts);
  if (cases.empty()) return {};
  const bool stale = cases.front().stale;
  std::vector<PortableChoice> choices = leading_choices(database, contexts, cases, [](std::int64_t) { return true; });

  // Trials from before the problem gained or lost a parameter count only while there are no others. Finding them
  // means decoding every configuration, so it is done only when one of them is among the leaders.
  const auto is_current = [&](const Configuration& config) {
    const Configuration& defaults = record_for(problem, Origin::measured).defaults;
    return with_parameters_of(defaults, config, true) == config;
  };
  if (!std::ranges::all_of(choices, is_current, &PortableChoice::config)) {
    std::map<std::int64_t, bool> known;
    std::vector<PortableChoice> current = leading_choices(database, contexts, cases, [&](std::int64_t id) {
      const auto [entry, is_new] = known.try_emplace(id);
      if (is_new) entry->second = is_current(configuration_for(database, id));
      return entry->second;
    });
    if (!current.empty()) choices = std::move(current);
  }

  std::vector<Fallback> fallbacks;
  for (const PortableChoice& choice : choices) {
    fallbacks.push_back({.is_cpu = cases.front().context.device.is_cpu,
                         .words = words_of(cases.front().context.size),
                         .config = choice.config,
                         .score = choice.score,
                         .worst_slowdown = choice.worst_slowdown,
                         .measured = static_cast<std::int64_t>(choice.measured),
                         .cases = std::ssize(cases),
                         .stale = stale});
  }
  return fallbacks;
}

void choose_profiles(Database& database, const StoredProblem& problem, const Definition& definition) {
  std::vector<ProfileRow> rows = read_profiles(database, problem, ProfileSet::all);
  for (ProfileRow& row : rows) {
    if (!row.profile.max_slowdown) continue;
    // A snapshot has no trials, and keeps the time that its store knew.
    const std::optional<double> fastest_ms = read_fastest_time(database, row.profile.context);
    if (!fastest_ms) continue;
    row.profile.fastest_now_ms = fastest_ms;
    database.prepare("UPDATE profile SET fastest_now_ms = ? WHERE id = ?").bind(fastest_ms, row.id).run();
  }
  const std::vector<bool> active = choose_active(rows, definition);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    database.prepare("UPDATE profile SET active = ?1 WHERE id = ?2 AND active != ?1")
        .bind(bool{active[i]}, rows[i].id)
        .run();
  }
}

void judge_trials(Database& database, const ContextRow& row, const Definition& definition) {
  database.prepare("DELETE FROM excluded_trial WHERE context = ?").bind(row.id).run();
  if (row.stale || !row.context.is_measured()) return;
  Statement trial = database.prepare(
      "SELECT configuration, config FROM trial JOIN configuration k ON k.id = trial.configuration WHERE context = ?");
  for (trial.bind(row.id); trial.step();) {
    const std::int64_t configuration = trial.integer();
    if (!is_outside_problem(row.context, read_values(trial), definition)) continue;
    database.prepare("INSERT INTO excluded_trial VALUES (?, ?)").bind(row.id, configuration).run();
  }
}

void rank_fallbacks(Database& database, const StoredProblem& records, const std::vector<ContextRow>& all_contexts,
                    const Context* changed) {
  const std::string& problem = records.name;
  const auto family = [](const Context& context) {
    return std::pair(context.device.is_cpu, encode_sorted(words_of(context.size)));
  };
  std::map<std::pair<bool, std::string>, std::vector<ContextRow>> families;
  for (const ContextRow& row : all_contexts) {
    const auto key = family(row.context);
    if (changed == nullptr || key == family(*changed)) families[key].push_back(row);
  }
  if (changed == nullptr) database.prepare("DELETE FROM fallback WHERE problem = ?").bind(problem).run();
  for (const auto& [key, contexts] : families) {
    database.prepare("DELETE FROM fallback WHERE (problem, is_cpu, words) = (?, ?, ?)")
        .bind(problem, key.first, key.second)
        .run();
    std::int64_t place = 0;
    for (const Fallback& fallback : rank_family(database, records, contexts)) {
      write_fallback(database, problem, fallback, place++);
    }
  }
}

}  // namespace

void derive_all(Database& database, const std::string& problem, const Context* changed) {
  const StoredProblem records = read_definition(database, problem);
  const Definition definition(records);
  choose_profiles(database, records, definition);

  const std::vector<ContextRow> contexts = read_contexts(database, records);
  for (const ContextRow& row : contexts) {
    const bool has_new_verdict =
        database.prepare("UPDATE context SET stale = ?1 WHERE id = ?2 AND stale != ?1").bind(row.stale, row.id).run() >
        0;
    if (changed == nullptr || has_new_verdict || row.context == *changed) judge_trials(database, row, definition);
  }
  rank_fallbacks(database, records, contexts, changed);
  judge_profiles(database, problem);
}

void judge_profiles(Database& database, const std::string& problem) {
  const Lookup lookup(read_problem(database, problem));
  for (const Profile& profile : lookup.profiles()) {
    const Answer verdict = lookup.describe(profile);
    database
        .prepare(
            "UPDATE profile SET stale = ?1, failed = ?2 WHERE context = ?3 AND objective = ?4 "
            "AND (stale, failed) != (?1, ?2)")
        .bind(verdict.is_stale(), verdict.failure != nullptr, find_context(database, profile.context),
              profile.objective)
        .run();
  }
}

}  // namespace warpfit::db
