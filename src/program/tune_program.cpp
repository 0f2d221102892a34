#include "program/tune_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "problem_file/problem_file.hpp"
#include "program/program_folder.hpp"
#include "program/repeated_program.hpp"
#include "program/time_plan.hpp"
#include "program/verdicts.hpp"
#include "program/winner_trials.hpp"

namespace warpfit::program {
namespace {

// Passes a session's news on, and notes its result in the kernel's summary.
class KernelObserver : public SessionObserver {
 public:
  KernelObserver(SessionObserver& outer, KernelSummary& summary) : outer_(outer), summary_(summary) {}

  void on_notice(const std::string& text) override { outer_.on_notice(text); }
  std::unique_ptr<Observer> on_run(const TuningRun& run) override { return outer_.on_run(run); }

  void on_result(const TuningRun& run, TuningResult result) override {
    summary_.trials = std::ssize(result.trials);
    for (const FailureGroup& failures : result.failures) summary_.failed_trials += failures.count;
    if (result.decision) {
      note_winner(result.decision->to_store());
    } else if (result.failures.empty()) {
      summary_.reason = "no trial had ended when the search was stopped";
    } else {
      summary_.reason = "no configuration works: " + result.failures.front().example.outcome.message;
    }
    outer_.on_result(run, std::move(result));
  }

 private:
  void note_winner(const Profile& profile) {
    summary_.config = profile.best.config;
    if (!profile.baseline || !profile.baseline->outcome.ok()) return;
    summary_.defaults = profile.baseline->config;
    summary_.speedup = profile.baseline->outcome.time_ms / profile.best.outcome.time_ms;
  }

  SessionObserver& outer_;
  KernelSummary& summary_;
};

// A kernel that was captured, and waits for its search.
struct KernelToTune {
  std::size_t position = 0;  // In the listing, and so in the summary.
  capture::CapturedProblem problem;
};

class ProgramTuner {
 public:
  ProgramTuner(const ProgramRequest& request, SessionObserver& observer, const WorkerSettings& worker)
      : request_(request),
        observer_(observer),
        environment_{.worker = worker, .notice = [&observer](const std::string& text) { observer.on_notice(text); }},
        folder_(request.folder, request.command),
        program_(request.command, request.check, folder_.path()),
        verdicts_(folder_, request.tuning.db) {}

  ProgramSummary tune() && {
    // A file that is no store is refused before the program has run for minutes.
    if (std::filesystem::exists(request_.tuning.db)) Store::open_for_writing(request_.tuning.db, environment_.notice);

    environment_.notice(fmt::format("running {} to find its kernels", request_.command.front()));
    listing_ = program_.list_kernels(request_.output_to_stderr);
    const TimePlan plan(request_.tuning.search.seconds, listing_.wall_ms / 1000);
    const std::vector<std::size_t> chosen = choose_kernels(listing_.kernels, request_.choice);
    begin_summary(chosen);
    try_the_check();

    const std::vector<KernelToTune> captured = capture(chosen, plan);
    search(captured, plan.end_of_searches_s(clock_.seconds()));
    if (environment_.stop().asked_to_finish()) throw Interrupted();

    const JudgeSettings judging{.compares_output = request_.check.empty(), .seconds = plan.judging_s(clock_.seconds())};
    WinnerTrials trials(program_, listing_.kernels, environment_);
    summary_.speedup = trials.judge_stored_winners(folder_, request_.tuning.db, verdicts_, judging);
    for (std::size_t position = 0; position < listing_.kernels.size(); ++position)
      trials.describe(listing_.kernels[position], summary_.kernels[position]);
    // Kernels of several queues or ranks may run at once.
    summary_.kernel_share = std::min(1.0, total_time_ms(listing_.kernels) / summary_.speedup.before_ms);
    save_summary(folder_.path(), summary_);
    return std::move(summary_);
  }

 private:
  void begin_summary(const std::vector<std::size_t>& chosen) {
    const double total_ms = total_time_ms(listing_.kernels);
    summary_.command = request_.command;
    for (const capture::KernelUse& kernel : listing_.kernels) {
      const bool was_chosen = std::ranges::binary_search(chosen, summary_.kernels.size());
      summary_.kernels.push_back({.kernel = kernel.name,
                                  .share = total_ms > 0 ? kernel.time_ms / total_ms : 0,
                                  .was_chosen = was_chosen,
                                  .launches = kernel.launches,
                                  .reason = was_chosen ? "" : why_not_chosen(request_.choice)});
    }
  }

  // A check that can never pass should be found now, and not after the searches.
  void try_the_check() const {
    if (request_.check.empty()) return;
    if (const std::optional<Outcome> failure = program_.run_plain().failure)
      throw JobError("before anything was tuned, " + failure->message);
  }

  std::vector<KernelToTune> capture(const std::vector<std::size_t>& chosen, const TimePlan& plan) {
    std::vector<capture::KernelUse> kernels;
    double share = 0;
    for (const std::size_t position : chosen) {
      kernels.push_back(listing_.kernels[position]);
      share += summary_.kernels[position].share;
    }
    environment_.notice(fmt::format("capturing {} of {} kernels, with {:.0f}% of their time, into {}", chosen.size(),
                                    listing_.kernels.size(), 100 * share, folder_.path().string()));
    capture::CaptureOptions options = request_.capture;
    if (const std::optional<double> end_s = plan.end_of_capture_s()) {
      const std::chrono::duration<double> left(*end_s - clock_.seconds());
      options.deadline = std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::milliseconds>(left);
    }
    const capture::ProgramCapture result =
        capture::capture_kernels(program_.quiet_run(), kernels, folder_.path(), options, environment_);
    if (result.end && result.end->was_interrupted) throw Interrupted();

    std::vector<KernelToTune> captured;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      const capture::CapturedKernel& kernel = result.kernels[index];
      for (const std::string& text : kernel.notices) environment_.notice(fmt::format("{}: {}", kernel.name, text));
      if (kernel.problem) {
        captured.push_back({chosen[index], *kernel.problem});
      } else {
        summary_.kernels[chosen[index]].reason = kernel.why_none;
      }
    }
    return captured;
  }

  // A kernel can save at most its own time, so that is its claim. What one search leaves goes to those after it.
  void search(const std::vector<KernelToTune>& kernels, double end_s) {
    const auto claim = [this](const KernelToTune& kernel) {
      constexpr double least_claim = 0.01;
      return std::max(least_claim, summary_.kernels[kernel.position].share);
    };
    double claims_left = 0;
    for (const KernelToTune& kernel : kernels) claims_left += claim(kernel);
    for (const KernelToTune& kernel : kernels) {
      if (environment_.stop().asked_to_finish()) return;
      const double left_s = std::max(0.0, end_s - clock_.seconds());
      search_one(kernel.problem, left_s * claim(kernel) / claims_left, summary_.kernels[kernel.position]);
      claims_left -= claim(kernel);
    }
  }

  // The search stores its winner at once, and this command may never get as far as trying it in the program.
  void await_verdicts(const Problem& problem) {
    const auto* kernel = std::get_if<KernelSpec>(&problem.body);
    if (kernel == nullptr || !kernel->capture) return;
    for (const SeenLaunch& launch : kernel->capture->launches) verdicts_.await(launch);
    verdicts_.save();
  }

  void search_one(const capture::CapturedProblem& captured, double seconds, KernelSummary& summary) try {
    summary.file = captured.path;
    const Problem problem = read_problem_file(captured.path);
    summary.problem = problem.name;
    await_verdicts(problem);
    TuneRequest request = request_.tuning;
    request.search.seconds = seconds;
    if (request.measure.device.empty()) request.measure.device = captured.device.label();
    KernelObserver observer(observer_, summary);
    Session(request, observer, environment_.worker)
        .tune_on_devices(
            plan_tasks({{.word = captured.path, .problem = problem}}, {captured.size}, {}, request.search.objective));
  } catch (const InputError& error) {
    summary.reason = error.what();
  } catch (const JobError& error) {
    summary.reason = error.what();
  }

  const ProgramRequest& request_;
  SessionObserver& observer_;
  Environment environment_;
  Stopwatch clock_;
  ProgramFolder folder_;
  RepeatedProgram program_;
  Verdicts verdicts_;
  KernelListing listing_;
  ProgramSummary summary_;
};

}  // namespace

ProgramSummary tune_program(const ProgramRequest& request, SessionObserver& observer, const WorkerSettings& worker) {
  return ProgramTuner(request, observer, worker).tune();
}

}  // namespace warpfit::program
