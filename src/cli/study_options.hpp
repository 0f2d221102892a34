// Which of the store's trials `portability` and `report` look at.
#pragma once

#include <string>
#include <vector>

#include "analysis/study.hpp"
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

// `words` are the command's PROBLEM arguments. Trials that a file among them no longer allows are left out.
Study load_study(const Store& store, const std::vector<Context>& contexts, const std::vector<std::string>& words);

}  // namespace warpfit
