// A `check` reads what the run has written. If a run writes nothing, an earlier run's file is still there, and would
// pass. So a run is compared with the first good one: which files it wrote, and which of those the check then used.
// No file is moved or removed.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "command/file_stamps.hpp"

namespace warpfit {

struct CheckedFiles {
  Paths written;  // By the run.
  Paths used;     // Those that the check names or opened.

  bool used_a_new_file() const;
};

class ResultFiles {
 public:
  // Calls `check`, which runs the check, and notes the files that it opens.
  CheckedFiles observe(Paths written, const Paths& named_by_check, const std::function<void()>& check) const;

  bool knows_usual_files() const { return usual_.has_value(); }
  void take_as_usual(CheckedFiles files) { usual_ = std::move(files); }
  // Why a check that passed says nothing about its run.
  std::optional<std::string> doubt_about(const CheckedFiles& files) const;

 private:
  std::optional<CheckedFiles> usual_;
};

}  // namespace warpfit
