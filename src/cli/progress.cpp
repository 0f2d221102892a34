#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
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
      uses_bar_(alone && isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

void ProgressPrinter::erase_bar() {
  if (std::exchange(bar_is_up_, false)) std::fputs("\r\033[K", stderr);
}

void ProgressPrinter::say(const std::string& text) {
  erase_bar();
  notice(label_ + ": " + text);
  since_shown_ = {};
}

void ProgressPrinter::on_progress(const Progress& progress) {
  if (since_shown_.seconds() < (uses_bar_ ? 0.1 : 10)) return;
  if (!uses_bar_) {
    say(status_text(progress));
    return;
  }
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::string line = bar(progress) + status_text(progress);
  std::fputs(("\r\033[K" + line.substr(0, window.ws_col > 0 ? window.ws_col - 1U : 79U) + "\r").c_str(), stderr);
  bar_is_up_ = true;
  since_shown_ = {};
}

void ProgressPrinter::on_trial(const Trial& trial, bool is_best, const Progress& progress) {
  const Outcome& outcome = trial.outcome;
  if (is_best && !uses_bar_) {
    say(fmt::format("trial {}: best so far, {} ms with {}", count_text(progress), short_number(outcome.time_ms),
                    trial.config.text(" ")));
  }
  if (outcome.ok() || !repeat_ || ++failures_shown_ > most_failures_shown) return;
  say(fmt::format("trial {}: {}: {}\n  {}", count_text(progress), to_string(outcome.status),
                  outcome.message.substr(0, outcome.message.find('\n')), repeat_(trial.config)));
  if (failures_shown_ == most_failures_shown) say("further failures are counted in the summary");
}

void ProgressPrinter::on_confirmation(const std::string& why_the_search_ended) {
  say("the search has ended: " + why_the_search_ended);
}

}  // namespace warpfit
