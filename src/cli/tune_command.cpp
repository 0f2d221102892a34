#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "backends/registry.hpp"
#include "cli/common_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "cli/program_commands.hpp"
#include "cli/program_options.hpp"
#include "cli/tune_report.hpp"
#include "db/maintenance.hpp"
#include "measure/compile_choice.hpp"
#include "system/signals.hpp"
#include "tune/compile_only.hpp"
#include "tune/device_choice.hpp"
#include "tune/replay.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

// Prints each run's progress, and keeps its result for the end.
class SessionPrinter : public SessionObserver {
 public:
  explicit SessionPrinter(const MeasureOptions& options) : options_(options) {}

  void on_notice(const std::string& text) override { notice(text); }

  std::unique_ptr<Observer> on_run(const TuningRun& run) override {
    const Context& context = run.context;
    if (!run.device) {
      return std::make_unique<ProgressPrinter>(fmt::format("{} replayed from {}", context.problem, context.device.name),
                                               RepeatCommand(), run.alone);
    }
    notice(fmt::format("tuning {} on {}{}{}", context.problem, context.device.name, context.size.empty() ? "" : " at ",
                       context.size.text()));
    return std::make_unique<ProgressPrinter>(fmt::format("{} on {}", context.problem, run.device->label()),
                                             repeat_command(run), run.alone);
  }

  void on_result(const TuningRun& run, TuningResult result) override {
    reports_.push_back({.result = std::move(result), .device = run.device, .repeat = repeat_command(run)});
    if (run.task == nullptr) return;
    reports_.back().guesses = run.task->problem.guesses;
    reports_.back().unconfirmed_launch = run.task->problem.unconfirmed_launch;
  }

  const std::vector<TuneReport>& reports() const { return reports_; }

 private:
  RepeatCommand repeat_command(const TuningRun& run) const {
    if (!run.device) return {};
    return [word = run.task->word, overrides = run.task->overrides, device = *run.device, options = options_](
               const Configuration& config) { return run_command_line(word, device, overrides, options, config); };
  }

  const MeasureOptions& options_;
  std::vector<TuneReport> reports_;
};

class TuneCommand : public Command {
 public:
  void declare(Options& options) override {
    SearchSettings& search = request_.search;
    options.list("PROBLEM", "", words_, "Built-in names, problem files or T1 files. Default: every built-in");
    declare_db(options, request_.db);
    declare_sizes(options, sizes_);
    declare_settings(options, settings_);
    options.choice("--strategy", search.strategy, strategy_names(), "How to search. Default: auto");
    options.text("--objective", "M", objective_, "time (default), max:METRIC or min:METRIC");
    options.text("--max-slowdown", "RATIO", max_slowdown_,
                 "With another objective than time: 1.05 allows a winner 5% slower than the fastest");
    options.flag("--energy", energy_,
                 "Also measure the energy of the winner and the default. Implied by a metric that needs it");
    options.integer("--budget", search.budget, 1, "Stop after N configurations, counting those already in the store");
    options.duration("--time-limit", search.seconds, "Ends the search early; what was found is still confirmed");
    options.integer("--seed", seed_, 0, "Seed of the search");
    options.flag("--no-transfer", no_transfer_, "Ignore what the store knows from other devices and sizes");
    options.flag("--fill-gaps", search.fill_gaps, "Also measure the winners of other devices and sizes");
    options.flag("--retry-failed", search.retry.failed, "Try stored failures again");
    options.flag("--keep-going", search.keep_going, "Search on even if all but the default fail in the same way");
    options.text("--shard", "I/N", shard_, "Search one of N parts of the space, as in a job array");
    declare_program_tuning(options, program_);
    declare_measure_options(options, request_.measure);
    options.flag("--compile-only", compile_only_, "Fill the compile cache and measure nothing");
    options.text("--arch", "A", arch_, "With --compile-only: the architecture, such as sm_90");
    options.text("--replay", "FILE", replay_.path, "Take outcomes from a recording instead of a device");
    options.integer("--batch", batch_, 1, "With --replay: configurations proposed at a time");
    options.text("--problem", "NAME", replay_.names.problem, "With --replay: the recording's problem");
    options.text("--device-name", "NAME", replay_.names.device, "With --replay: the recording's device");
    declare_format(options, format_);
  }

  int run() override {
    settle_options();
    if (!program_.command.empty()) return tune_program();
    if (has_program_options(program_))
      throw InputError(
          "--dir, --top, --kernel, --check, --parameter and the options of a source go with a program after --");
    if (compile_only_) return compile_only();
    const std::unique_ptr<ClusterLink> link = shard_.empty() && replay_.path.empty() ? join_cluster() : nullptr;
    const bool is_leader = !link || link->rank() == 0;
    catch_termination();
    const WorkerSettings worker{.stop = catch_interrupts()};
    if (const auto reminder = is_leader ? spill_reminder(request_.db) : std::nullopt) notice(*reminder);
    SessionPrinter printer(request_.measure);
    bool all_done = true;
    try {
      if (replay_.path.empty()) {
        Session session(request_, printer, worker);
        all_done = link ? session.tune_on_cluster(*link, [this] { return tasks(); }) : session.tune_on_devices(tasks());
      } else {
        tune_on_recording(replay_request(), request_.search, request_.db, printer, worker.stop);
      }
    } catch (const Interrupted&) {
      notice("every finished trial is stored, and the same command resumes");
      throw;
    } catch (const JobError&) {
      if (!printer.reports().empty()) print(printer.reports());
      throw;
    }
    if (!is_leader) return 0;
    print(printer.reports());
    return std::ranges::count_if(printer.reports(), report_failure) == 0 && all_done ? 0 : 1;
  }

 private:
  void settle_options() {
    SearchSettings& search = request_.search;
    search.objective = Objective::parse(objective_);
    search.seed = static_cast<std::uint64_t>(seed_.value_or(0));
    search.transfer = !no_transfer_;
    if (energy_) search.meters = {energy_meter};
    if (!shard_.empty()) search.shard = Shard::parse(shard_);
    if (!max_slowdown_.empty()) search.max_slowdown = parse_max_slowdown(max_slowdown_, search.objective);
    request_.is_suite = words_.empty() && replay_.path.empty() && program_.command.empty();

    if (replay_.path.empty() && (batch_ || !replay_.names.problem.empty() || !replay_.names.device.empty()))
      throw InputError("--batch, --problem and --device-name go with --replay");
    if (!replay_.path.empty() && (compile_only_ || !request_.measure.device.empty()))
      throw InputError("--replay uses no device; --device-name names the recording's");
    if (!arch_.empty() && !compile_only_)
      throw InputError("--arch goes with --compile-only; to measure, give --device");
  }

  int tune_program() {
    if (!words_.empty())
      throw InputError(fmt::format("tune takes the problem '{}' or a program, not both", words_.front()));
    const bool narrows_a_problem = !sizes_.empty() || !settings_.empty() || !shard_.empty();
    const bool measures_no_time = compile_only_ || !replay_.path.empty() || !request_.search.objective.is_time();
    if (narrows_a_problem || measures_no_time) {
      throw InputError(
          "--size, --set, --shard, --objective, --compile-only and --replay do not go with a program; use "
          "them on one of its captured problems");
    }
    program_.tuning = request_;
    SessionPrinter printer(request_.measure);
    return tune_whole_program(program_, printer, format_);
  }

  static double parse_max_slowdown(const std::string& text, const Objective& objective) {
    const Value ratio = Value::parse(text);
    if (ratio.is_string() || ratio.is_bool() || !(ratio.as_double() >= 1)) {
      throw InputError(fmt::format(
          "--max-slowdown takes a ratio of at least 1, such as 1.05 for 5% slower than the fastest, not '{}'", text));
    }
    if (objective.is_time())
      throw InputError("--max-slowdown goes with an objective other than time, such as --objective min:energy_j");
    return ratio.as_double();
  }

  std::vector<Task> tasks() const {
    std::vector<Task> problems;
    for (const std::string& word : request_.is_suite ? builtin_names() : words_)
      problems.push_back({.word = word, .problem = load_runnable_problem(word)});
    return plan_tasks(problems, parse_sizes(sizes_), settings_, request_.search.objective);
  }

  ReplayRequest replay_request() const {
    if (words_.size() > 1 || sizes_.size() > 1) throw InputError("--replay takes one PROBLEM and one --size at most");
    ReplayRequest replay = replay_;
    replay.names.size = parse_sizes(sizes_).front();
    replay.settings = settings_;
    replay.batch = static_cast<std::size_t>(batch_.value_or(1));
    if (words_.empty()) return replay;
    const Problem problem = load_problem(words_.front());
    replay.defaults = problem.space.defaults();
    if (replay.names.problem.empty()) replay.names.problem = problem.name;
    return replay;
  }

  int compile_only() const {
    const Environment environment{.notice = notice};
    std::vector<CompileReport> reports;
    for (const Task& task : tasks()) {
      const DeviceInfo target = arch_.empty() ? choose_device(request_.measure.device, task.problem, environment)
                                              : architecture_named(make_backends(), arch_);
      const Instance instance = make_instance(task.problem, target, task.overrides);
      notice(fmt::format("compiling {} for {}", task.problem.name, target.identity.arch));
      reports.push_back({.problem = task.problem.name,
                         .arch = target.identity.arch,
                         .size = instance.size,
                         .count = fill_compile_cache(request_, task, instance, environment)});
    }
    print_compile_reports(reports, format_);
    return std::ranges::all_of(reports, [](const CompileReport& report) { return report.count.built > 0; }) ? 0 : 1;
  }

  static bool report_failure(const TuneReport& report) {
    const TuningResult& result = report.result;
    // A shard can be empty.
    if (result.decision || (result.trials.empty() && !result.told_to_finish)) return false;
    std::string text = result.told_to_finish
                           ? "error: told to finish before a trial of " + result.context.problem + " had succeeded"
                           : "error: no configuration of " + result.context.problem + " works";
    if (!result.failures.empty()) {
      const Outcome& commonest = result.failures.front().example.outcome;
      text += "; the commonest failure:\n" + commonest.message;
      // Switching to nvcc is only suggested, because its emulated lock step would also hide a missing __syncwarp.
      if (commonest.status == Status::wrong_result && compiler_option_for(result.context.compiler) == "host") {
        text +=
            "\nThe host compiler's variants never run a warp in lock step. If the kernel relies on that, as older "
            "reductions through volatile shared memory do, add --compiler nvcc.";
      }
    }
    notice(text);
    return true;
  }

  void print(const std::vector<TuneReport>& reports) const {
    if (format_ == "json") {
      print_tune_json(reports);
    } else {
      print_tables(reports);
    }
    // Warnings come last, where a terminal keeps them in view.
    std::fflush(stdout);
    for (const TuneReport& report : reports) {
      for (const std::string& warning : report.result.warnings) notice("warning: " + warning);
    }
  }

  void print_tables(const std::vector<TuneReport>& reports) const {
    const bool only_table = format_ == "csv" || request_.is_suite;
    for (const TuneReport& report : reports) {
      if (only_table) break;
      print_tune_summary(report);
      if (reports.size() > 1) print_text("");
    }
    if (only_table || reports.size() > 1) print_tune_table(reports, format_);
    for (const TuneReport& report : reports) {
      const bool has_guesses = !report.guesses.empty() || !report.unconfirmed_launch.empty();
      if (only_table && has_guesses)
        notice(fmt::format("warning: {} still has guesses that are marked FILL IN", report.result.context.problem));
    }
  }

  TuneRequest request_;
  program::ProgramRequest program_;
  ReplayRequest replay_;
  std::vector<std::string> words_;
  std::vector<std::string> sizes_;
  std::vector<std::string> settings_;
  std::string objective_ = "time";
  std::string max_slowdown_;
  std::string shard_;
  std::string arch_;
  std::string format_;
  std::optional<std::int64_t> seed_;
  std::optional<std::int64_t> batch_;
  bool energy_ = false;
  bool no_transfer_ = false;
  bool compile_only_ = false;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace warpfit
