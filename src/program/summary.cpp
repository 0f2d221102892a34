#include "program/summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "system/files.hpp"

namespace warpfit::program {
namespace {

constexpr const char* summary_file = "summary.json";

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json kernel_json(const KernelSummary& kernel) {
  return {{"kernel", kernel.kernel},
          {"share", kernel.share},
          {"config", kernel.config ? json_of(*kernel.config) : Json()},
          {"speedup", kernel.speedup ? Json(*kernel.speedup) : Json()},
          {"substituted", kernel.is_substituted()},
          {"reason", text_or_null(kernel.reason)},
          {"problem", text_or_null(kernel.problem)},
          {"file", text_or_null(kernel.file)},
          {"trials", kernel.trials},
          {"failed_trials", kernel.failed_trials},
          {"launches", kernel.launches},
          {"replaced_launches", kernel.replaced_launches}};
}

}  // namespace

Json summary_json(const ProgramSummary& summary) {
  const Speedup& speedup = summary.speedup;
  Json kernels = Json::array();
  for (const KernelSummary& kernel : summary.kernels) kernels.push_back(kernel_json(kernel));
  return {{"command", summary.command},
          {"before_ms", speedup.before_ms},
          {"after_ms", speedup.after_ms},
          {"speedup", speedup.ratio()},
          {"speedup_interval", {speedup.interval.low, speedup.interval.high}},
          {"significant", speedup.is_faster()},
          {"pairs", speedup.pairs},
          {"kernel_share", summary.kernel_share},
          {"kernels", std::move(kernels)}};
}

void save_summary(const std::filesystem::path& folder, const ProgramSummary& summary) {
  std::filesystem::create_directories(folder);
  write_file_atomically(folder / summary_file, json_text(summary_json(summary), 2) + "\n");
}

std::vector<Json> saved_summaries(const std::vector<ProblemRecord>& problems) {
  std::vector<Json> summaries;
  for (const ProblemRecord& problem : problems) {
    const std::filesystem::path file = std::filesystem::path(problem.location).parent_path() / summary_file;
    if (!file.is_absolute() || !std::filesystem::is_regular_file(file)) continue;
    // Any folder may hold a file of that name, so it counts only if it speaks of this problem.
    const Json summary = try_parse_json(read_text(file)).value_or(Json());
    const auto is_this_problem = [&problem](const Json& kernel) { return member(kernel, "problem") == problem.name; };
    const Json& kernels = member(summary, "kernels");
    const bool is_new = std::ranges::count(summaries, summary) == 0;
    if (is_new && std::any_of(kernels.begin(), kernels.end(), is_this_problem)) summaries.push_back(summary);
  }
  return summaries;
}

}  // namespace warpfit::program
