#include "db/trials.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "db/encoding.hpp"
#include "db/rank.hpp"
#include "db/staleness.hpp"

namespace warpfit::db {
namespace {

constexpr std::int64_t trials_per_page = 2048;

std::string select_trials(Detail detail) {
  return "SELECT tried_us, configuration, changed_us, config, " +
         (detail == Detail::full ? outcome_columns() : std::string(brief_outcome_columns)) +
         " FROM trial JOIN configuration k ON k.id = trial.configuration WHERE context = ? ";
}

}  // namespace

Statement& bind_context(Statement& statement, const Context& context) {
  const DeviceIdentity& device = context.device;
  return statement.bind(context.problem, device.name, device.arch, device.units, device.backend, device.is_cpu,
                        encode_sorted(context.size), context.timing, to_string(context.origin), context.compiler,
                        context.driver, context.fingerprint, encode_sorted(context.reference), context.kept_for);
}

std::optional<std::int64_t> find_context(Database& database, const Context& context) {
  static const std::string sql = "SELECT id FROM context WHERE (" + std::string(context_columns) +
                                 ") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  Statement row = database.prepare(sql);
  return bind_context(row, context).step() ? std::optional(row.integer()) : std::nullopt;
}

std::vector<ContextRow> read_contexts(Database& database, const StoredProblem& problem) {
  const std::string columns(context_columns);
  Statement row = database.prepare("SELECT id, " + columns +
                                   ", (SELECT max(tried_us) FROM trial WHERE trial.context = context.id) "
                                   "FROM context WHERE problem = ? ORDER BY " +
                                   columns);
  const Definition definition(problem);
  std::vector<ContextRow> rows;
  for (row.bind(problem.name); row.step();) {
    ContextRow read{.id = row.integer(), .context = read_context(row, problem), .last_tried_us = row.integer()};
    read.stale = staleness_of(read.context, definition).any();
    rows.push_back(std::move(read));
  }
  return rows;
}

std::vector<ContextRow> most_trusted(std::vector<ContextRow> contexts) {
  std::erase_if(contexts, [](const ContextRow& row) { return row.last_tried_us == 0; });
  // Trials of other source say nothing of this one, but are better than none.
  const auto family = [](const ContextRow& row) {
    return std::pair(row.context.device.is_cpu, words_of(row.context.size).key());
  };
  std::set<std::pair<bool, std::string>> with_fresh;
  for (const ContextRow& row : contexts) {
    if (!row.stale) with_fresh.insert(family(row));
  }
  std::erase_if(contexts, [&](const ContextRow& row) { return row.stale && with_fresh.contains(family(row)); });

  const auto rank = [](const ContextRow& row) {
    return std::tuple(origin_rank(row.context.origin), mode_rank(row.context), -row.last_tried_us);
  };
  std::vector<ContextRow> chosen;
  for (ContextRow& row : contexts) {
    const Context* last = chosen.empty() ? nullptr : &chosen.back().context;
    if (last == nullptr || last->device != row.context.device || last->size != row.context.size) {
      chosen.push_back(std::move(row));
    } else if (rank(row) < rank(chosen.back())) {
      chosen.back() = std::move(row);
    }
  }
  return chosen;
}

void read_trials(Database& database, const Context& context, Detail detail,
                 const std::function<void(TrialRow&)>& visit) {
  const StoredProblem problem = read_records(database, context.problem);
  const Configuration& order = record_for(problem, context.origin).defaults;
  const std::string sql =
      select_trials(detail) + "AND (tried_us, configuration) > (?, ?) ORDER BY tried_us, configuration LIMIT ?";
  std::int64_t tried_us = std::numeric_limits<std::int64_t>::min();
  std::int64_t configuration = 0;
  std::vector<TrialRow> page;
  do {
    page.clear();
    database.read([&] {
      Statement row = database.prepare(sql);
      for (row.bind(find_context(database, context), tried_us, configuration, trials_per_page); row.step();) {
        tried_us = row.integer();
        configuration = row.integer();
        const std::int64_t changed_us = row.integer();
        Trial trial{read_values(row, order), detail == Detail::full ? read_outcome(row) : read_brief_outcome(row)};
        page.push_back({std::move(trial), tried_us, changed_us, configuration});
      }
    });
    std::ranges::for_each(page, visit);
  } while (std::ssize(page) == trials_per_page);
}

std::vector<Trial> read_fastest_trials(Database& database, const Context& context, std::int64_t count) {
  static const std::string sql = "SELECT config, " + std::string(brief_outcome_columns) +
                                 " FROM trial JOIN configuration k ON k.id = trial.configuration WHERE context = ? "
                                 "AND time_ms IS NOT NULL ORDER BY time_ms, tried_us, configuration LIMIT ?";
  std::vector<Trial> trials;
  database.read([&] {
    const StoredProblem problem = read_records(database, context.problem);
    const Configuration& order = record_for(problem, context.origin).defaults;
    Statement row = database.prepare(sql);
    for (row.bind(find_context(database, context), count); row.step();) {
      trials.push_back({read_values(row, order), read_brief_outcome(row)});
    }
  });
  return trials;
}

std::optional<double> read_fastest_time(Database& database, const Context& context) {
  Statement row = database.prepare("SELECT min(time_ms) FROM trial WHERE context = ?");
  row.bind(find_context(database, context)).step();
  return row.at_null() ? std::nullopt : std::optional(row.real());
}

std::optional<Trial> read_trial(Database& database, const Context& context, const Configuration& config) {
  static const std::string sql = "SELECT " + outcome_columns() +
                                 " FROM trial INDEXED BY trial_by_configuration WHERE context = ? "
                                 "AND configuration = (SELECT id FROM configuration WHERE config = ?)";
  std::optional<Trial> trial;
  database.read([&] {
    Statement row = database.prepare(sql);
    if (row.bind(find_context(database, context), encode_sorted(config)).step()) trial = {config, read_outcome(row)};
  });
  return trial;
}

}  // namespace warpfit::db
