#include "cli/tune_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

constexpr std::size_t most_groups_shown = 12;
constexpr std::size_t most_message_lines = 6;

void print_row(const std::string& label, const std::string& text) {
  constexpr std::size_t label_width = 10;
  print_text(fmt::format("  {:<{}} {}", label, label_width,
                         join(split(text, '\n'), "\n" + std::string(label_width + 3, ' '))));
}

std::vector<std::string> shares_of_limits(const TuneReport& report, const Verdict& verdict) {
  std::vector<std::string> shares;
  if (!report.device) return shares;
  const auto add = [&](const char* metric, double limit, const char* of_what) {
    const Value* rate = verdict.chosen.best.outcome.metrics.find(metric);
    if (rate == nullptr || limit <= 0) return;
    shares.push_back(
        fmt::format("{:.3g}% of {} ({} {})", 100 * rate->as_double() / limit, of_what, short_number(limit), metric));
  };
  const Value* precision = report.result.context.size.find("precision");
  const bool doubles = precision != nullptr && *precision == Value("f64");
  add("GFLOP/s", doubles ? report.device->peak_f64_gflops : report.device->peak_f32_gflops, "the device's peak");
  add("GB/s", verdict.copy_gb_per_s.value_or(0), "a plain copy");
  add("GB/s", report.device->peak_gb_per_s, "the device's peak");
  return shares;
}

std::string speedup_text(const Profile& profile, const Trial& baseline) {
  if (profile.best.config == baseline.config) return "none: nothing beat the default beyond noise, so it is kept";
  std::string text =
      fmt::format("{:.3g}x over the default ({} ms)", baseline.outcome.time_ms / profile.best.outcome.time_ms,
                  short_number(baseline.outcome.time_ms));
  if (const auto& interval = profile.speedup_interval)
    text += fmt::format(", 95% interval {:.3g} to {:.3g}", interval->low, interval->high);
  return profile.significant ? text : text + "; it does not beat the default beyond noise";
}

void print_verdict(const TuneReport& report, const Verdict& verdict) {
  const Profile& profile = verdict.chosen;
  const double best_ms = profile.best.outcome.time_ms;
  print_row("best", profile.best.config.text(" "));
  if (profile.objective != "time") print_row("objective", profile.objective);
  print_row("time", measurement_text(profile.best.outcome));
  if (const auto shares = shares_of_limits(report, verdict); !shares.empty()) print_row("limit", join(shares, ", "));
  if (profile.baseline) print_row("speed-up", speedup_text(profile, *profile.baseline));
  for (const auto& [label, trial] : verdict.baselines) {
    const double ms = trial.outcome.time_ms;
    const std::string gain =
        profile.baseline ? fmt::format(", {:.3g}x over the default", profile.baseline->outcome.time_ms / ms) : "";
    print_row("compare", fmt::format("{}: {} ms{}", label, short_number(ms), gain));
  }
  for (const auto& [name, trial] : verdict.rivals) {
    const Outcome& theirs = trial.outcome;
    print_row("library", theirs.ok() ? fmt::format("{} takes {} ms, so the tuned kernel has {:.3g} of its speed", name,
                                                   short_number(theirs.time_ms), theirs.time_ms / best_ms)
                                     : fmt::format("{} is left out: {}", name, theirs.message));
  }
  if (verdict.kept) {
    print_row("profile", fmt::format("not beaten, so the store keeps {} ({} ms)", verdict.kept->best.config.text(" "),
                                     short_number(verdict.kept->best.outcome.time_ms)));
  }
}

std::string trials_text(const TuningResult& result) {
  std::string text = fmt::format("{} in {}", result.trials.size(), duration_text(result.seconds));
  const auto add = [&](const char* what, bool (*is_one)(const LoggedTrial&)) {
    if (const auto count = std::ranges::count_if(result.trials, is_one); count > 0)
      text += fmt::format(", {} {}", count, what);
  };
  add("reused", [](const LoggedTrial& trial) { return trial.reused; });
  add("cut short", [](const LoggedTrial& trial) { return trial.cut_short; });
  add("failed", [](const LoggedTrial& trial) { return trial.status != Status::ok; });
  add("while the device was throttled", [](const LoggedTrial& trial) { return trial.throttled; });
  return text + "\n" + result.why_it_stopped;
}

void print_failures(const TuneReport& report) {
  const std::vector<FailureGroup>& groups = report.result.failures;
  for (std::size_t i = 0; i < std::min(groups.size(), most_groups_shown); ++i) {
    const auto& [config, outcome] = groups[i].example;
    std::vector<std::string> lines = split(outcome.message, '\n');
    lines.resize(std::min(lines.size(), most_message_lines));
    lines.push_back(report.repeat ? report.repeat(config) : "as with " + config.text(" "));
    print_row(i == 0 ? "failures" : "", fmt::format("{} {}{}{}", groups[i].count, to_string(outcome.status),
                                                    outcome.message.empty() ? "" : ": ", join(lines, "\n  ")));
  }
  if (groups.size() > most_groups_shown)
    print_row("", fmt::format("and {} more causes", groups.size() - most_groups_shown));
}

std::vector<std::string> table_row(const TuningResult& result) {
  std::vector<std::string> row = {result.context.problem, result.context.device.name, result.context.size.text(),
                                  std::to_string(result.trials.size())};
  if (!result.verdict) {
    row.insert(row.end(), {"", "", "", "", "no configuration works"});
    return row;
  }
  const Profile& profile = result.verdict->chosen;
  const Outcome& best = profile.best.outcome;
  std::string rate;
  for (const char* metric : {"GB/s", "GFLOP/s"}) {
    if (const Value* value = best.metrics.find(metric)) rate = short_number(value->as_double()) + " " + metric;
  }
  std::vector<std::string> rivals;
  for (const auto& [name, trial] : result.verdict->rivals) {
    if (trial.outcome.ok()) rivals.push_back(fmt::format("{:.3g} of {}", trial.outcome.time_ms / best.time_ms, name));
  }
  const std::string speedup =
      profile.baseline ? fmt::format("{:.3g}", profile.baseline->outcome.time_ms / best.time_ms) : "";
  row.insert(row.end(), {short_number(best.time_ms), speedup, rate, join(rivals, ", "), profile.best.config.text()});
  return row;
}

}  // namespace

std::string measurement_text(const Outcome& outcome) {
  std::string text = short_number(outcome.time_ms) + " ms";
  if (outcome.samples_ms.size() >= 6) {
    const Interval interval = median_interval(outcome.samples_ms);
    // A recording may give a mean, which the median's interval says nothing of.
    if (outcome.time_ms == median(outcome.samples_ms))
      text += fmt::format(" (95% interval {} to {})", short_number(interval.low), short_number(interval.high));
  }
  for (const auto& [name, value] : outcome.metrics) {
    text += fmt::format(", {} {}", value.is_float() ? short_number(value.as_double()) : value.text(), name);
  }
  return outcome.throttled ? text + "; the device was throttled" : text;
}

void print_tune_summary(const TuneReport& report) {
  const TuningResult& result = report.result;
  const Context& context = result.context;
  const std::string where = report.device ? report.device->label() : "replayed";
  print_text(fmt::format("{} on {} ({}){}{}", context.problem, context.device.name, where,
                         context.size.empty() ? "" : " at ", context.size.text()));
  if (result.verdict) {
    print_verdict(report, *result.verdict);
  } else {
    print_row("best", "none: no configuration works");
  }
  print_row("trials", trials_text(result));
  print_failures(report);
}

void print_tune_table(const std::vector<TuneReport>& reports, const std::string& format) {
  Table table{.header = {"problem", "device", "size", "trials", "time_ms", "speedup", "rate", "library", "config"}};
  for (const TuneReport& report : reports) table.rows.push_back(table_row(report.result));
  print_table(table, format);
}

}  // namespace warpfit
