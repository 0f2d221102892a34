// Holding what a store says of a problem against the problem as it is today. Every command gets its Lookup here.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "db/store.hpp"

namespace warpfit {

struct Judging {
  Store::Notice notice = [](const std::string& /*text*/) {};
  // Source that cannot be read, as on a login node, usually gets a notice and is taken to be unchanged. With this it
  // is an InputError, and data that cannot be read counts as changed.
  bool must_read = false;
};

// The problem need not be in the store, and then only its default answers.
Lookup current_lookup(const Store& store, const Problem& problem, const Judging& judging = {});
// The judge of a stored name is its file among the command's `words`; else the built-in, or the file that was tuned
// last if it is still there; else the store's record of that file.
Lookup current_lookup(const Store& store, const std::string& name, const std::vector<std::string>& words,
                      const Judging& judging = {});

}  // namespace warpfit
