#include "program/repeated_program.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "capture/unseen_launches.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "system/stop_token.hpp"

namespace warpfit::program {
namespace {

// A file that holds our standard input, for each run to read from its start.
std::string repeatable_input(const TemporaryFolder& scratch) {
  // Job launchers and editors leave a pipe open that nothing will ever write to.
  constexpr int longest_wait_ms = 1000;
  const std::filesystem::file_status input = std::filesystem::status("/dev/stdin");
  if (std::filesystem::is_regular_file(input)) return fmt::format("/proc/{}/fd/{}", getpid(), STDIN_FILENO);
  pollfd pipe{.fd = STDIN_FILENO, .events = POLLIN};
  if (!std::filesystem::is_fifo(input) || poll(&pipe, 1, longest_wait_ms) <= 0) return "/dev/null";
  const std::string copy = scratch / "input";
  write_file_atomically(copy, read_file("/dev/stdin"));
  return copy;
}

void throw_if_stopped(const capture::ProgramEnd& end) {
  if (end.was_interrupted) throw Interrupted();
}

// The end of a failed run's output usually says what went wrong.
std::string last_words(std::string_view output) {
  constexpr std::size_t longest_quotation = 200;
  const std::string_view text = trim(output);
  if (text.empty()) return "";
  return fmt::format(", after printing \"{:.{}}\"", text.substr(text.rfind('\n') + 1), longest_quotation);
}

}  // namespace

RepeatedProgram::RepeatedProgram(std::vector<std::string> command, std::string check, std::filesystem::path folder)
    : command_(std::move(command)),
      check_(std::move(check)),
      folder_(std::move(folder)),
      input_file_(repeatable_input(scratch_)) {}

KernelListing RepeatedProgram::list_kernels(bool output_to_stderr) {
  using Output = capture::ProgramRun::Output;
  const capture::SpoolFolder spool(folder_);
  const capture::ProgramEnd end =
      capture::run_listing({.command = command_,
                            .output = output_to_stderr ? Output::to_stderr : Output::inherited,
                            .input_file = input_file_},
                           spool);
  throw_if_stopped(end);
  if (end.exit.code != 0)
    throw JobError(fmt::format("{} ended with {} before anything was tuned", command_.front(), end.exit.text()));
  KernelListing listing{.kernels = spool.kernels(), .wall_ms = end.wall_ms};
  if (listing.kernels.empty()) throw JobError(capture::why_no_launch_was_seen(spool));
  listing_ms_ = end.wall_ms;
  for (const capture::KernelUse& kernel : listing.kernels) launches_ += kernel.launches;
  return listing;
}

capture::ProgramRun RepeatedProgram::quiet_run() const {
  return {.command = command_,
          .output = capture::ProgramRun::Output::to_file,
          .output_file = output_file(),
          .input_file = input_file_};
}

FinishedRun RepeatedProgram::run_plain() const { return examine(capture::run_plain(quiet_run())); }

// A wrong result can keep a solver from ever converging. The allowance is for a driver that compiles the winners.
capture::ProgramRun RepeatedProgram::watched_run() const {
  constexpr double slowest_ratio = 10;
  constexpr double allowance_s = 60;
  capture::ProgramRun run = quiet_run();
  run.timeout_s = slowest_ratio * listing_ms_ / 1000 + allowance_s;
  return run;
}

FinishedRun RepeatedProgram::run_delayed(const std::vector<capture::BundleRow>& rows) const {
  // Winners can save no more than the program's whole time, so a clock that sees their gain sees this delay too.
  const double delay_ms = listing_ms_ / static_cast<double>(launches_);
  const capture::SpoolFolder spool(folder_);
  if (rows.empty()) return examine(capture::run_delayed(quiet_run(), spool, delay_ms));
  return examine(capture::run_substituted(watched_run(), spool, rows, delay_ms));
}

SubstitutedRun RepeatedProgram::run_substituted(const std::vector<capture::BundleRow>& rows) const {
  const capture::SpoolFolder spool(folder_);
  FinishedRun finished = examine(capture::run_substituted(watched_run(), spool, rows));
  return {.run = std::move(finished), .substitutions = spool.substitutions()};
}

FinishedRun RepeatedProgram::examine(const capture::ProgramEnd& end) const {
  throw_if_stopped(end);
  const std::string output = read_file(output_file());
  FinishedRun run{.wall_ms = end.wall_ms};
  for (std::string& line : split(output, '\n')) run.lines.insert(std::move(line));
  if (end.timed_out) {
    run.failure =
        Outcome::failure(Status::timeout, fmt::format("the program had not ended after {:.0f} s", end.wall_ms / 1000));
  } else if (end.exit.code != 0) {
    run.failure = Outcome::failure(end.exit.signal != 0 ? Status::crash : Status::wrong_result,
                                   fmt::format("the program ended with {}{}", end.exit.text(), last_words(output)));
  } else {
    run.failure = failure_of_check();
  }
  return run;
}

std::optional<Outcome> RepeatedProgram::failure_of_check() const {
  if (check_.empty()) return std::nullopt;
  const std::string said = scratch_ / "check";
  const capture::ProgramEnd end = capture::run_plain({.command = {"/bin/sh", "-c", check_},
                                                      .output = capture::ProgramRun::Output::to_file,
                                                      .output_file = said,
                                                      .input_file = output_file()});
  throw_if_stopped(end);
  if (end.exit.code == 0) return std::nullopt;
  return Outcome::failure(Status::wrong_result,
                          fmt::format("--check ended with {}{}", end.exit.text(), last_words(read_file(said))));
}

}  // namespace warpfit::program
