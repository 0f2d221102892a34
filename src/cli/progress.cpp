#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "cli/output.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

constexpr int most_failures_shown = 25;
constexpr std::size_t bar_width = 20;

// Logs are read at this width too.
std::size_t progress_width() { return notice_width().value_or(80); }

Configuration changes_from_default(const Configuration& config, const Progress& progress) {
  if (!progress.defaults) return config;
  Configuration changes;
  for (const auto& [name, value] : config) {
    const Value* usual = progress.defaults->find(name);
    if (usual == nullptr || *usual != value) changes.set(name, value);
  }
  return changes;
}

std::optional<double> seconds_left(const Progress& progress) {
  std::optional<double> left;
  if (const std::int64_t fresh = progress.done - progress.reused; progress.planned && fresh > 0) {
    left = progress.elapsed_s / static_cast<double>(fresh) * static_cast<double>(*progress.planned - progress.done);
  }
  if (progress.limit_s) left = std::min(left.value_or(*progress.limit_s), *progress.limit_s - progress.elapsed_s);
  return left ? std::optional(std::max(0.0, *left)) : std::nullopt;
}

std::string count_text(const Progress& progress) {
  return progress.planned ? fmt::format("{}/{}", progress.done, *progress.planned) : std::to_string(progress.done);
}

std::string status_text(const Progress& progress) {
  std::string text = count_text(progress) + " trials";
  if (progress.best_ms) text += fmt::format(", best {} ms", short_number(*progress.best_ms));
  text += fmt::format(", {} failed, ", progress.failed);
  const std::optional<double> left = seconds_left(progress);
  return text + (left ? duration_text(*left) + " left" : duration_text(progress.elapsed_s) + " so far");
}

// With no end in sight, a mark runs to and fro.
std::string bar(const Progress& progress) {
  std::string cells(bar_width, ' ');
  if (const std::optional<double> left = seconds_left(progress); left && progress.elapsed_s > 0) {
    std::fill_n(cells.begin(), std::lround(bar_width * progress.elapsed_s / (progress.elapsed_s + *left)), '#');
  } else {
    const auto step = static_cast<std::size_t>(progress.elapsed_s * 8) % (2 * bar_width - 2);
    cells[step < bar_width ? step : 2 * bar_width - 2 - step] = '#';
  }
  return "[" + cells + "] ";
}

}  // namespace

std::string duration_text(double seconds) {
  const std::int64_t whole = std::llround(std::min(seconds, 1e15));
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  return whole < 7200 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

ProgressPrinter::ProgressPrinter(std::string label, RepeatCommand repeat, bool alone)
    : label_(std::move(label)),
      repeat_(std::move(repeat)),
      needs_label_(!alone || !repeat_),
      uses_bar_(alone && isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

void ProgressPrinter::erase_bar() {
  if (std::exchange(bar_is_up_, false)) std::fputs("\r\033[K", stderr);
}

std::string ProgressPrinter::with_label(const std::string& text) const {
  return needs_label_ ? label_ + ": " + text : text;
}

void ProgressPrinter::say(const std::string& text) {
  erase_bar();
  notice_within(with_label(text), progress_width());
  since_shown_ = {};
}

void ProgressPrinter::on_progress(const Progress& progress) {
  if (since_shown_.seconds() < (uses_bar_ ? 0.1 : 10)) return;
  if (!uses_bar_) {
    say(status_text(progress));
    return;
  }
  const std::string line = bar(progress) + status_text(progress);
  std::fputs(("\r\033[K" + line.substr(0, progress_width() - 1) + "\r").c_str(), stderr);
  bar_is_up_ = true;
  since_shown_ = {};
}

void ProgressPrinter::on_trial(const Trial& trial, bool is_best, const Progress& progress) {
  const Outcome& outcome = trial.outcome;
  const Configuration changes = changes_from_default(trial.config, progress);
  if (is_best && !uses_bar_) {
    say(fmt::format("trial {}: best so far, {} ms with {}", count_text(progress), short_number(outcome.time_ms),
                    changes.empty() ? "the default" : changes.text(" ")));
  }
  if (outcome.ok() || !repeat_ || ++failures_shown_ > most_failures_shown) return;
  // In a log, a diagnostic stays on one line, where it can be searched for.
  erase_bar();
  notice(with_label(fmt::format("trial {}: {}: {}\n  {}", count_text(progress), to_string(outcome.status),
                                outcome.message.substr(0, outcome.message.find('\n')),
                                repeat_(changes.empty() ? trial.config : changes))));
  if (failures_shown_ == most_failures_shown) say("further failures are counted in the summary");
}

void ProgressPrinter::on_confirmation(const std::string& why_the_search_ended) {
  say("the search has ended: " + why_the_search_ended);
}

}  // namespace warpfit
