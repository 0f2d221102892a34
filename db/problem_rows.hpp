// The rows of the table `problem`: how each file of a name was when it was last tuned.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/sql.hpp"
#include "db/stored_problem.hpp"

namespace warpfit::db {

// The numbers are stored. A name has one row for each kind and location.
enum class RecordKind : std::uint8_t {
  recorded = 0,  // Replayed or imported.
  tuned = 1,
  online = 2,  // By a program that tunes itself.
};

struct ProblemRow {
  RecordKind kind = RecordKind::tuned;
  ProblemRecord record;
  Size cpu_size;
  std::int64_t seen_us = 0;
};

// The oldest first.
std::vector<ProblemRow> read_problem_rows(Database& database, const std::string& name);
void write_problem_row(Database& database, const ProblemRow& row);

// The problem's latest records alone.
StoredProblem read_records(Database& database, const std::string& name);
// The record that gives the order of names for data of this origin.
const ProblemRecord& record_for(const StoredProblem& problem, Origin origin);
// The other files of this name that have been tuned. A file that is gone, and had the same parameters as the one that
// was tuned last, is taken to have moved there, and is not among them.
std::vector<CurrentProblem> read_namesakes(Database& database, const std::string& name);

}  // namespace warpfit::db
