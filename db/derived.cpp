#include "db/derived.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "core/portable.hpp"
#include "db/encoding.hpp"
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
    // A failure counts in any mode and with any compiler; a time, only in the context that stands for the case.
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

}  // namespace

void choose_profiles(Database& database, const std::string& problem) {
  Statement row = database.prepare(R"sql(
    SELECT id, NOT active FROM (
      SELECT p.id, p.active, row_number() OVER (
        PARTITION BY device, arch, units, backend, is_cpu, size, timing, origin, objective,
                     substr(compiler, 1, instr(compiler || ' ', ' ') - 1)
        ORDER BY origin = 'measured' AND instr(c.fingerprint || '+', r.fingerprint || '+') IS 1 DESC, chosen_us DESC,
                 c.fingerprint, driver, compiler) AS place
      FROM context c JOIN profile p ON p.context = c.id LEFT JOIN problem r ON r.name = c.problem AND r.measured = 1
      WHERE c.problem = ?)
    WHERE active != (place = 1))sql");
  std::vector<std::pair<std::int64_t, std::int64_t>> changes;
  for (row.bind(problem); row.step();) {
    const std::int64_t id = row.integer();
    changes.emplace_back(id, row.integer());
  }
  for (const auto& [id, active] : changes) {
    database.prepare("UPDATE profile SET active = ? WHERE id = ?").bind(active, id).run();
  }
}

void rank_fallbacks(Database& database, const std::string& problem, const Context* changed) {
  const auto family = [](const Context& context) {
    return std::pair(context.device.is_cpu, encode_sorted(words_of(context.size)));
  };
  std::map<std::pair<bool, std::string>, std::vector<ContextRow>> families;
  const StoredProblem records = read_records(database, problem);
  for (ContextRow& row : read_contexts(database, records)) {
    const auto key = family(row.context);
    if (changed == nullptr || key == family(*changed)) families[key].push_back(std::move(row));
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

}  // namespace warpfit::db
