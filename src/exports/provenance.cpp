#include "exports/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "answers/overwriting.hpp"
#include "core/verified.hpp"
#include "db/unverified.hpp"

namespace warpfit {

std::string comment(std::string_view marker, std::string_view text) {
  std::string line = fmt::format("{} {}", marker, text);
  // A backslash at the end would make the next line of C++ a comment too.
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0 || c == '\\'; }, ' ');
  return line + "\n";
}

std::string banner(std::string_view marker) {
  return comment(marker, fmt::format("{}, version {}. Export again rather than edit.", export_banner, WARPFIT_VERSION));
}

std::string evidence_of(const Profile& profile) {
  const Context& context = profile.context;
  std::string text(to_string(context.origin));
  if (!context.compiler.empty()) text += " with " + context.compiler;
  if (!context.driver.empty()) text += ", driver " + context.driver;
  text += fmt::format(", {} timing, for {}", context.timing, profile.objective);
  if (!context.fingerprint.empty()) text += ", from source " + context.fingerprint.substr(0, 12);
  if (context.is_online()) text += "; " + std::string(unverified_remark);
  return text;
}

std::string evidence_of(const Fallback& fallback) {
  return fmt::format("measured in {} of {} cases (a device at a size) and failed in none; worst slowdown {:.2f}x",
                     fallback.measured, fallback.cases, fallback.worst_slowdown);
}

std::string provenance(std::string_view marker, const ExportedProblem& problem, const Selection& selection) {
  const Answer& answer = selection.answer;
  std::string source = "no profile applies, so these are the problem's untuned defaults";
  std::string evidence;
  if (answer.profile != nullptr) {
    const Context& context = answer.profile->context;
    source = "the profile of " + context.device.name + (context.size.empty() ? "" : " at " + context.size.text());
    evidence = evidence_of(*answer.profile);
  } else if (answer.fallback != nullptr) {
    source = fmt::format("the portable configuration over the stored {}", answer.fallback->is_cpu ? "CPUs" : "GPUs");
    evidence = evidence_of(*answer.fallback);
    if (rests_on_online(*problem.lookup, answer)) evidence += "; " + std::string(unverified_remark);
  }

  std::string text = comment(marker, fmt::format("{}, for {}", problem.name(), selection.basis));
  text += comment(marker, fmt::format("  match {}: {}", to_string(answer.match), source));
  if (!evidence.empty()) text += comment(marker, "  " + evidence);
  if (answer.is_stale()) text += comment(marker, "  stale: " + answer.staleness.text());
  if (answer.match != MatchKind::exact && !answer.passed_over.empty()) {
    text += comment(marker, "  " + answer.passed_over.front().text());
  }
  return text;
}

}  // namespace warpfit
