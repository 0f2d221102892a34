// The options that `portability` and `report` share.
#pragma once

#include <string>
#include <vector>

#include "answers/study_cases.hpp"
#include "cli/command.hpp"
#include "db/store.hpp"

namespace warpfit {

struct StudyOptions {
  std::string db;
  std::vector<std::string> devices;
  std::vector<std::string> sizes;

  void declare(Options& options);
  // For each chosen device and size, the context that the store trusts most. Throws JobError if there is none.
  std::vector<Context> contexts(const Store& store, const std::vector<std::string>& problems) const;
};

}  // namespace warpfit
