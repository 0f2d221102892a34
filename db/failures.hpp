// Reading the failed trials that bear on a lookup: those of the profiles' configurations, of the portable ones and of
// the default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/sql.hpp"
#include "db/stored_problem.hpp"

namespace warpfit::db {

struct FailureRow {
  KnownFailure failure;
  std::int64_t context = 0;
  std::int64_t configuration = 0;
  std::optional<std::int64_t> context_of_success;  // Where a later trial of it worked.
};

// `problem` needs its records, and its device facts where a default depends on those. The trials are read from
// `schema`, and all else from `main`. The order depends only on the store's content.
std::vector<FailureRow> read_failures(Database& database, const StoredProblem& problem,
                                      const std::string& schema = "main");

}  // namespace warpfit::db
