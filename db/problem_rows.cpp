#include "db/problem_rows.hpp"

#include <algorithm>
#include <filesystem>

#include "core/problem_record.hpp"
#include "db/encoding.hpp"
#include "db/rows.hpp"

namespace warpfit::db {
namespace {

constexpr std::string_view problem_columns =
    "kind, seen_us, cpu_size, fingerprint, location, default_size, defaults, constraints, parameter_values, "
    "default_rules, formulas, launch_limits, default_is_reference, patched_parameters, substituted_parameters, "
    "unconfirmed_launch, data_by_size";

// The lists are stored in the order of the parameters.
std::vector<std::vector<Value>> value_lists(const ProblemRecord& record) {
  std::vector<std::vector<Value>> lists;
  if (record.values.empty()) return lists;
  for (const auto& [name, value] : record.defaults) {
    const auto listed = record.values.find(name);
    lists.push_back(listed == record.values.end() ? std::vector<Value>() : listed->second);
  }
  return lists;
}

ProblemRow read_problem_row(Statement& row, const std::string& name) {
  ProblemRow read{.kind = static_cast<RecordKind>(row.integer())};
  read.seen_us = row.integer();
  read.cpu_size = read_values(row);
  ProblemRecord& record = read.record;
  record.name = name;
  (read.kind == RecordKind::online ? record.program_version : record.fingerprint) = row.text();
  record.location = row.text();
  record.default_size = read_values(row);
  record.defaults = read_values(row);
  record.constraints = read_with(row, decode_texts);
  std::vector<std::vector<Value>> lists = read_with(row, decode_value_lists);
  const std::vector<std::string> parameters = record.defaults.names();
  for (std::size_t i = 0; i < std::min(lists.size(), parameters.size()); ++i) {
    if (!lists[i].empty()) record.values[parameters[i]] = std::move(lists[i]);
  }
  record.default_rules = read_with(row, decode_objects);
  record.formulas = read_values(row);
  record.launch_limits = read_with(row, decode_texts);
  record.default_is_reference = row.integer() != 0;
  record.patched_parameters = read_with(row, decode_texts);
  record.substituted_parameters = read_with(row, decode_texts);
  record.unconfirmed_launch = row.text();
  record.data_by_size = read_values(row);
  return read;
}

}  // namespace

std::vector<ProblemRow> read_problem_rows(Database& database, const std::string& name) {
  Statement row = database.prepare("SELECT " + std::string(problem_columns) +
                                   " FROM main.problem WHERE name = ? ORDER BY seen_us, kind, location");
  std::vector<ProblemRow> rows;
  for (row.bind(name); row.step();) rows.push_back(read_problem_row(row, name));
  return rows;
}

void write_problem_row(Database& database, const ProblemRow& row) {
  const ProblemRecord& record = row.record;
  database
      .prepare("REPLACE INTO problem (name, " + std::string(problem_columns) +
               ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .bind(record.name, static_cast<int>(row.kind), row.seen_us, encode(row.cpu_size),
            row.kind == RecordKind::online ? record.program_version : record.fingerprint, record.location,
            encode(record.default_size), encode(record.defaults), encode(record.constraints),
            encode(value_lists(record)), encode(record.default_rules), encode(record.formulas),
            encode(record.launch_limits), record.default_is_reference, encode(record.patched_parameters),
            encode(record.substituted_parameters), record.unconfirmed_launch, encode(record.data_by_size))
      .run();
}

StoredProblem read_records(Database& database, const std::string& name) {
  StoredProblem problem{.name = name};
  for (ProblemRow& row : read_problem_rows(database, name)) {
    if (row.kind == RecordKind::recorded) {
      problem.recorded = std::move(row.record);
    } else {
      problem.measured = updated(problem.measured.value_or(ProblemRecord()), std::move(row.record));
      problem.cpu_size = std::move(row.cpu_size);
    }
  }
  return problem;
}

const ProblemRecord& record_for(const StoredProblem& problem, Origin origin) {
  static const ProblemRecord none;
  if (problem.measured && (origin == Origin::measured || !problem.recorded)) return *problem.measured;
  return problem.recorded ? *problem.recorded : none;
}

std::vector<CurrentProblem> read_namesakes(Database& database, const std::string& name) {
  std::vector<ProblemRow> rows = read_problem_rows(database, name);
  std::erase_if(rows, [](const ProblemRow& row) { return row.kind == RecordKind::recorded; });
  std::vector<CurrentProblem> others;
  for (const ProblemRow& row : rows) {
    const ProblemRecord& latest = rows.back().record;
    if (row.record.location == latest.location) continue;
    std::error_code unreadable;
    const bool is_gone = !std::filesystem::exists(row.record.location, unreadable) && !unreadable;
    const bool has_moved = is_gone && row.record.defaults.names() == latest.defaults.names();
    if (!has_moved) others.push_back({row.record, row.cpu_size});
  }
  return others;
}

}  // namespace warpfit::db
