// Reading contexts and their trials.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "db/rows.hpp"
#include "db/store.hpp"

namespace warpfit::db {

struct ContextRow {
  std::int64_t id = 0;
  Context context;
  std::int64_t last_tried_us = 0;  // 0 where it has no trials.
  bool stale = false;              // By the problem that read_contexts() was given.
};

struct TrialRow {
  Trial trial;
  std::int64_t tried_us = 0;
  std::int64_t changed_us = 0;
  std::int64_t configuration = 0;
};

// Binds the values of `context_columns`.
Statement& bind_context(Statement& statement, const Context& context);
std::optional<std::int64_t> find_context(Database& database, const Context& context);
// By device and size. `problem` needs what read_definition() gives.
std::vector<ContextRow> read_contexts(Database& database, const StoredProblem& problem);
// See Store::current_contexts().
std::vector<ContextRow> most_trusted(std::vector<ContextRow> contexts);

// In the order tried. No lock is held while `visit` runs, so a slow reader keeps no tuner waiting.
void read_trials(Database& database, const Context& context, Detail detail,
                 const std::function<void(TrialRow&)>& visit);
std::vector<Trial> read_fastest_trials(Database& database, const Context& context, std::int64_t count);
std::optional<double> read_fastest_time(Database& database, const Context& context);
std::optional<Trial> read_trial(Database& database, const Context& context, const Configuration& config);

}  // namespace warpfit::db
