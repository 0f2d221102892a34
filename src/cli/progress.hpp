// A run's progress on standard error: a bar on a terminal, plain lines in a log.
#pragma once

#include <functional>
#include <string>

#include "system/stopwatch.hpp"
#include "tune/search_loop.hpp"

namespace warpfit {

// The command line that repeats a trial; empty where there is none.
using RepeatCommand = std::function<std::string(const Configuration&)>;

class ProgressPrinter : public Observer {
 public:
  // Runs that share the terminal with others get plain lines, each under their `label`. So does a replay, which has no
  // `repeat` and no other announcement.
  ProgressPrinter(std::string label, RepeatCommand repeat, bool alone);
  ProgressPrinter(const ProgressPrinter&) = delete;
  ProgressPrinter& operator=(const ProgressPrinter&) = delete;
  ~ProgressPrinter() override { erase_bar(); }

  void on_progress(const Progress& progress) override;
  void on_trial(const Trial& trial, bool is_best, const Progress& progress) override;
  void on_confirmation(const std::string& why_the_search_ended) override;

 private:
  void say(const std::string& text);
  std::string with_label(const std::string& text) const;
  void erase_bar();

  std::string label_;
  RepeatCommand repeat_;
  bool needs_label_;
  bool uses_bar_;
  bool bar_is_up_ = false;
  int failures_shown_ = 0;
  Stopwatch since_shown_;
};

// "42 s" or "3 min 5 s".
std::string duration_text(double seconds);

}  // namespace warpfit
