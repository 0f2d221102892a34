#include "cli/study_options.hpp"

#include "cli/common_options.hpp"
#include "core/text.hpp"

namespace warpfit {

void StudyOptions::declare(Options& options) {
  declare_db(options, db);
  options.list("--device", "D", devices, "Only this stored device or architecture. Repeatable");
  options.list("--size", "K=V,...", sizes, "Only sizes with these values. Repeatable");
}

std::vector<Context> StudyOptions::contexts(const Store& store, const std::vector<std::string>& problems) const {
  std::vector<Context> found =
      study_contexts(store, problems, devices, sizes.empty() ? std::vector<Size>() : parse_sizes(sizes));
  if (found.empty()) {
    throw JobError(db + " has no trials" + (problems.empty() ? "" : " of " + join(problems, ", ")) +
                   (devices.empty() && sizes.empty() ? "" : " for that choice of device and size"));
  }
  return found;
}

}  // namespace warpfit
