#include "cli/program_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

using capture::LaunchOutcome;
using program::KernelSummary;
using program::ProgramSummary;

std::string run_time(double ms) {
  return ms < 1000 ? fmt::format("{:.3g} ms", ms) : fmt::format("{:.2f} s", ms / 1000);
}

std::string winner_text(const KernelSummary& kernel) {
  if (!kernel.config) return "-";
  Configuration changed;
  for (const auto& [name, value] : *kernel.config) {
    const Value* usual = kernel.defaults.find(name);
    if (usual == nullptr || !(*usual == value)) changed.set(name, value);
  }
  return changed.empty() ? "unchanged" : changed.text(" ");
}

std::string substituted_text(const KernelSummary& kernel) {
  if (!kernel.is_substituted()) return "no";
  if (kernel.replaced_launches >= kernel.launches) return "yes";
  return fmt::format("{} of {}", kernel.replaced_launches, kernel.launches);
}

bool is_shown(const KernelSummary& kernel) { return kernel.was_chosen || kernel.is_substituted(); }

void print_kernels(const ProgramSummary& summary) {
  Table table{{"kernel", "share", "speed-up", "substituted", "winner"}};
  std::size_t others = 0;
  double others_share = 0;
  for (const KernelSummary& kernel : summary.kernels) {
    if (is_shown(kernel)) {
      table.rows.push_back({kernel.kernel, percent(kernel.share),
                            kernel.speedup ? fmt::format("{:.2f}x", *kernel.speedup) : "-", substituted_text(kernel),
                            winner_text(kernel)});
    } else {
      ++others;
      others_share += kernel.share;
    }
  }
  if (others > 0) table.rows.push_back({fmt::format("({} more)", others), percent(others_share), "-", "no", "-"});
  print_table(table, "table");
}

// Kernels with one reason share a sentence.
void print_reasons(const ProgramSummary& summary) {
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const KernelSummary& kernel : summary.kernels) {
    if (!kernel.was_chosen || kernel.reason.empty()) continue;
    const auto known = std::ranges::find(reasons, kernel.reason, [](const auto& entry) { return entry.first; });
    (known != reasons.end() ? *known : reasons.emplace_back(kernel.reason, 0)).second.push_back(kernel.kernel);
  }
  if (!reasons.empty()) print_text("");
  for (const auto& [reason, kernels] : reasons) print_paragraph(fmt::format("{}: {}.", join(kernels, ", "), reason));
}

std::string run_line(const program::ProgramRequest& request) {
  std::vector<std::string> words = {"warpfit", "run"};
  if (request.tuning.db != usual_db()) words.insert(words.end(), {"--db", request.tuning.db});
  if (!request.folder.empty()) words.insert(words.end(), {"--dir", request.folder});
  words.emplace_back("--");
  words.insert(words.end(), request.command.begin(), request.command.end());
  std::ranges::transform(words, words.begin(), shell_quote);
  return join(words, " ");
}

void print_verdict(const ProgramSummary& summary, const program::ProgramRequest& request) {
  const program::Speedup& speedup = summary.speedup;
  const std::string& name = summary.command.front();
  const std::string in_kernels = fmt::format("Kernels take {} of its time.", percent(summary.kernel_share));
  print_text("");
  if (std::ranges::none_of(summary.kernels, &KernelSummary::is_substituted)) {
    print_paragraph(fmt::format("{} is no faster, since no launch is replaced. It takes {}. {}", name,
                                run_time(speedup.before_ms), in_kernels));
    return;
  }
  print_text(fmt::format("before    {}", run_time(speedup.before_ms)));
  print_text(fmt::format("after     {}", run_time(speedup.after_ms)));
  print_text(fmt::format("speed-up  {:.2f}x (95% interval {:.2f} to {:.2f}, from {} pairs of runs)", speedup.ratio(),
                         speedup.interval.low, speedup.interval.high, speedup.pairs));
  print_text("");
  if (!speedup.is_faster()) print_paragraph(fmt::format("{} is no faster, within the noise. {}", name, in_kernels));
  print_text("To run it with the winners:\n  " + run_line(request));
}

void print_csv(const ProgramSummary& summary) {
  Table table{{"kernel", "share", "config", "speedup", "substituted", "reason"}};
  for (const KernelSummary& kernel : summary.kernels) {
    table.rows.push_back({kernel.kernel, Value(kernel.share).text(), kernel.config ? kernel.config->text() : "",
                          kernel.speedup ? Value(*kernel.speedup).text() : "", Value(kernel.is_substituted()).text(),
                          kernel.reason});
  }
  print_table(table, "csv");
}

// Launches that were not replaced for one reason.
struct Unreplaced {
  std::uint64_t launches = 0;
  std::set<std::string> kernels;
};

// The injected libraries only know that they had no row for a kernel. The store may say why.
std::string reason_for(const capture::KernelSubstitutions& kernel, LaunchOutcome outcome,
                       const std::vector<program::UnchangedLaunch>& unchanged) {
  const auto known = std::ranges::find(unchanged, kernel.code, &program::UnchangedLaunch::code);
  const bool lacked_row = outcome == LaunchOutcome::no_winner || outcome == LaunchOutcome::other_code;
  return lacked_row && known != unchanged.end() ? known->reason : std::string(capture::text_of(outcome).reason);
}

std::string kernels_text(const std::set<std::string>& kernels) {
  constexpr std::size_t most_named = 3;
  if (kernels.size() > most_named) return fmt::format("{} kernels", kernels.size());
  return join({kernels.begin(), kernels.end()}, ", ");
}

void print_unreadable(const std::vector<program::UnchangedLaunch>& unchanged) {
  for (const program::UnchangedLaunch& launch : unchanged) {
    if (launch.code.empty()) notice(fmt::format("{} is not substituted: {}", launch.kernel, launch.reason));
  }
}

}  // namespace

void print_program_summary(const ProgramSummary& summary, const program::ProgramRequest& request,
                           const std::string& format) {
  if (format == "json") {
    print_json(program::summary_json(summary));
  } else if (format == "csv") {
    print_csv(summary);
  } else {
    print_text("");
    print_kernels(summary);
    print_reasons(summary);
    print_verdict(summary, request);
  }
}

void print_substitutions(const program::SubstitutedEnd& end, const std::vector<program::UnchangedLaunch>& unchanged) {
  print_unreadable(unchanged);
  std::uint64_t all = 0;
  std::uint64_t replaced = 0;
  std::map<std::string, Unreplaced> unreplaced;
  for (const capture::KernelSubstitutions& kernel : end.kernels) {
    for (const auto& [outcome, count] : kernel.launches) {
      all += count;
      if (outcome == LaunchOutcome::replaced) {
        replaced += count;
        continue;
      }
      Unreplaced& group = unreplaced[reason_for(kernel, outcome, unchanged)];
      group.launches += count;
      group.kernels.insert(kernel.name);
    }
  }
  notice(fmt::format("replaced {} of {} launches", replaced, all));
  for (const auto& [reason, group] : unreplaced)
    notice(fmt::format("kept {} of {}: {}", group.launches, kernels_text(group.kernels), reason));
  if (!end.why_none_was_seen.empty()) notice(end.why_none_was_seen);
}

void print_unchanged(const std::vector<program::UnchangedLaunch>& unchanged, const std::string& program) {
  std::map<std::string, std::set<std::string>> kernels_by_reason;
  for (const program::UnchangedLaunch& launch : unchanged) kernels_by_reason[launch.reason].insert(launch.kernel);
  for (const auto& [reason, kernels] : kernels_by_reason) notice(fmt::format("{}: {}", kernels_text(kernels), reason));
  notice(fmt::format("0 launches will be replaced, so {} runs unchanged", program));
}

}  // namespace warpfit
