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
  const std::string indent(label_width + 3, ' ');
  const std::optional<std::size_t> width = output_width();
  std::vector<std::string> lines;
  for (const std::string& line : split(text, '\n')) {
    const bool is_command = trim(line).starts_with("warpfit ");
    const std::vector<std::string> pieces =
        width && !is_command ? wrapped(line, *width - indent.size()) : std::vector{line};
    lines.insert(lines.end(), pieces.begin(), pieces.end());
  }
  print_text(fmt::format("  {:<{}} {}", label, label_width, join(lines, "\n" + indent)));
}

std::string short_percent(double share) {
  return fmt::format(fmt::runtime(share < 1 ? "{:.3g}" : "{:.0f}"), 100 * share);
}

std::string interval_text(const std::optional<Interval>& interval) {
  return interval ? fmt::format(", 95% interval {:.3g} to {:.3g}", interval->low, interval->high) : "";
}

// An interval needs six samples. A recording may give a mean, of which the median's interval says nothing.
std::string median_interval_text(const std::vector<double>& samples, double value) {
  if (std::ssize(samples) < least_final_rounds || value != median(samples)) return "";
  const Interval interval = median_interval(samples);
  return fmt::format(" (95% interval {} to {})", short_number(interval.low), short_number(interval.high));
}

// A count that never varies needs no interval.
std::string metric_interval_text(const Outcome& outcome, const std::string& metric, double value) {
  const std::vector<double>& samples = outcome.samples_of(metric);
  const bool varies = std::ranges::adjacent_find(samples, std::not_equal_to()) != samples.end();
  return varies ? median_interval_text(samples, value) : "";
}

std::vector<std::string> shares_of_limits(const TuneReport& report, const Decision& decision) {
  std::vector<std::string> shares;
  if (!report.device) return shares;
  bool is_over_a_limit = false;
  const auto add = [&](const char* metric, double limit, const char* of_what) {
    const Value* rate = decision.chosen.best.outcome.metrics.find(metric);
    if (rate == nullptr || limit <= 0) return;
    is_over_a_limit |= rate->as_double() > limit;
    shares.push_back(fmt::format("{}% of {} ({} {})", short_percent(rate->as_double() / limit), of_what,
                                 short_number(limit), metric));
  };
  const Value* precision = report.result.context.size.find("precision");
  const bool doubles = precision != nullptr && *precision == Value("f64");
  add("GFLOP/s", doubles ? report.device->peak_f64_gflops : report.device->peak_f32_gflops, "the device's peak");
  add("GB/s", report.result.side.copy_gb_per_s.value_or(0), "a plain copy");
  add("GB/s", report.device->peak_gb_per_s, "the device's peak");
  if (is_over_a_limit)
    shares.back() +=
        "\nover 100% is possible where caches serve the data, where a kernel mostly reads, or where the metric\ncounts "
        "work that the kernel avoids";
  return shares;
}

std::string speedup_text(const Profile& profile, const Trial& baseline) {
  if (profile.best.config == baseline.config) return "none: nothing beat the default beyond noise, so it is kept";
  std::string text =
      fmt::format("{:.3g}x over the default ({} ms)", baseline.outcome.time_ms / profile.best.outcome.time_ms,
                  short_number(baseline.outcome.time_ms));
  text += interval_text(profile.speedup_interval);
  if (profile.significant) return text;
  return text + (profile.objective == "time" ? "; it does not beat the default beyond noise"
                                             : "; by the objective it does not beat the default beyond noise");
}

std::string objective_text(const Profile& profile) {
  const std::string metric = Objective::parse(profile.objective).metric;
  const auto value_in = [&metric](const Outcome& outcome) {
    const Value* value = outcome.metrics.find(metric);
    const double number = value != nullptr ? value->as_double() : outcome.time_ms;
    return short_number(number) + metric_interval_text(outcome, metric, number);
  };
  const std::string text = fmt::format("{} is {}", profile.objective, value_in(profile.best.outcome));
  return profile.baseline ? text + ", and the default's is " + value_in(profile.baseline->outcome) : text;
}

// Each is set against times from its own rounds, which may differ a little from those of the confirmation.
void print_side_measurements(const SideMeasurements& side) {
  for (const auto& [label, trial] : side.baselines) {
    const double ms = trial.outcome.time_ms;
    const std::string gain = side.default_ms ? fmt::format(", {:.3g}x over the default ({} ms beside it)",
                                                           *side.default_ms / ms, short_number(*side.default_ms))
                                             : "";
    print_row("compare", fmt::format("{}: {} ms{}", label, short_number(ms), gain));
  }
  for (const auto& [name, trial] : side.rivals) {
    const Outcome& theirs = trial.outcome;
    print_row("library",
              theirs.ok() ? fmt::format("{} takes {} ms, so the tuned kernel ({} ms beside it) has {:.3g} of its speed",
                                        name, short_number(theirs.time_ms), short_number(side.winner_ms),
                                        theirs.time_ms / side.winner_ms)
                          : fmt::format("{} is left out: {}", name, theirs.message));
  }
}

void print_decision(const TuneReport& report, const Decision& decision) {
  const Profile& profile = decision.chosen;
  print_row("best", profile.best.config.text(" "));
  if (profile.objective != "time") print_row("objective", objective_text(profile));
  print_row("time", measurement_text(profile.best.outcome));
  if (const auto shares = shares_of_limits(report, decision); !shares.empty()) print_row("limit", join(shares, ", "));
  if (profile.baseline) print_row("speed-up", speedup_text(profile, *profile.baseline));
  if (const auto& slowdown = decision.slowdown) {
    const Trial& fastest = slowdown->fastest;
    print_row("slowdown", fastest.config == profile.best.config
                              ? "none: it is also the fastest"
                              : fmt::format("{:.3g}x the time of the fastest ({} ms){}\nthe fastest is {}",
                                            slowdown->ratio, short_number(fastest.outcome.time_ms),
                                            interval_text(slowdown->interval), fastest.config.text(" ")));
  }
  print_side_measurements(report.result.side);
  if (decision.kept) {
    print_row("profile", fmt::format("not beaten, so the store keeps {} ({} ms)", decision.kept->best.config.text(" "),
                                     short_number(decision.kept->best.outcome.time_ms)));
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

void print_guesses(const TuneReport& report) {
  if (!report.unconfirmed_launch.empty()) {
    print_row("launch", fmt::format("not confirmed, so this result is not exported: {}", report.unconfirmed_launch));
  }
  if (report.guesses.empty()) return;
  print_row("guesses", "the result rests on these FILL IN marks\n" + join(report.guesses, "\n"));
}

std::string why_no_winner(const TuningResult& result) {
  if (result.told_to_finish) return "told to finish before any trial had succeeded";
  return result.trials.empty() ? "there was nothing to try" : "no configuration works";
}

std::vector<std::string> table_row(const TuningResult& result) {
  std::vector<std::string> row = {result.context.problem, result.context.device.name, result.context.size.text(),
                                  std::to_string(result.trials.size())};
  if (!result.decision) {
    row.insert(row.end(), {"", "", "", "", why_no_winner(result)});
    return row;
  }
  const Profile& profile = result.decision->chosen;
  const Outcome& best = profile.best.outcome;
  std::string rate;
  for (const char* metric : {"GB/s", "GFLOP/s"}) {
    if (const Value* value = best.metrics.find(metric)) rate = short_number(value->as_double()) + " " + metric;
  }
  std::vector<std::string> rivals;
  for (const auto& [name, trial] : result.side.rivals) {
    if (trial.outcome.ok())
      rivals.push_back(fmt::format("{:.3g} of {}", trial.outcome.time_ms / result.side.winner_ms, name));
  }
  const std::string speedup =
      profile.baseline ? fmt::format("{:.3g}", profile.baseline->outcome.time_ms / best.time_ms) : "";
  row.insert(row.end(), {short_number(best.time_ms), speedup, rate, join(rivals, ", "), profile.best.config.text()});
  return row;
}

}  // namespace

std::string measurement_text(const Outcome& outcome) {
  std::string text = short_number(outcome.time_ms) + " ms" + median_interval_text(outcome.samples_ms, outcome.time_ms);
  for (const auto& [name, value] : outcome.metrics) {
    text += fmt::format(", {} {}", value.is_float() ? short_number(value.as_double()) : value.text(), name);
    if (value.is_number()) text += metric_interval_text(outcome, name, value.as_double());
  }
  return outcome.throttled ? text + "; the device was throttled" : text;
}

void print_tune_summary(const TuneReport& report) {
  const TuningResult& result = report.result;
  const Context& context = result.context;
  const std::string where = report.device ? report.device->label() : "replayed";
  const std::string title = fmt::format("{} on {} ({}){}{}", context.problem, context.device.name, where,
                                        context.size.empty() ? "" : " at ", context.size.text());
  print_text(join(wrapped(title, output_width().value_or(title.size())), "\n"));
  if (result.decision) {
    print_decision(report, *result.decision);
  } else {
    print_row("best", "none: " + why_no_winner(result));
  }
  if (context.compiler.find("PTX emulator") != std::string::npos)
    print_row("note", "these are the PTX emulator's times, which say nothing of a GPU's");
  print_row("trials", trials_text(result));
  print_failures(report);
  print_guesses(report);
}

void print_tune_table(const std::vector<TuneReport>& reports, const std::string& format) {
  Table table{.header = {"problem", "device", "size", "trials", "time_ms", "speedup", "rate", "library", "config"}};
  for (const TuneReport& report : reports) table.rows.push_back(table_row(report.result));
  print_table(table, format);
}

}  // namespace warpfit
