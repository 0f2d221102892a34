// Which of a problem's stored results an export is of.
#pragma once

#include <vector>

#include "answers/current_lookup.hpp"
#include "exports/export.hpp"

namespace warpfit {

struct ExportChoice {
  std::vector<std::string> problems;  // Names or files. None means all that the store has.
  std::vector<std::string> devices;   // The words of --device.
  std::vector<Size> sizes;            // The values of --size.
  Request request;                    // Its filter and `allow_stale`.
  bool or_defaults = false;           // A problem that is not in the store gets its defaults, and is no error.
  Judging judging;
};

std::vector<ExportedProblem> select_for_export(const Store& store, const ExportChoice& choice);

}  // namespace warpfit
