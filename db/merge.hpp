// Bringing one store's rows into another, so that the result depends neither on order nor on repetition.
#pragma once

#include <cstdint>
#include <string>

#include "db/sql.hpp"

namespace warpfit::db {

// What was new to the target, or replaced something in it.
struct Merged {
  std::int64_t trials = 0;
  std::int64_t profiles = 0;
  std::int64_t records = 0;
  bool reordered = false;  // A trial that both had was tried earlier in the source.

  bool any() const { return trials + profiles + records > 0 || reordered; }
};

// The caller holds the target's transaction, and calls derive_all() afterwards.
void merge_problem(Database& target, Database& source, const std::string& problem, Merged& merged);

}  // namespace warpfit::db
