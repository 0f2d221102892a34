#include <algorithm>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/tune_request.hpp"
#include "db/maintenance.hpp"
#include "measure/device_supervisor.hpp"
#include "system/signals.hpp"

namespace warpfit {
namespace {

class TuneCommand : public Command {
 public:
  void declare(Options& options) override {
    SearchSettings& search = request_.search;
    options.list("PROBLEM", "", request_.problems,
                 "Built-in names, problem files or T1 files. Default: every built-in");
    declare_db(options, request_.db);
    declare_sizes(options, request_.sizes);
    declare_settings(options, request_.settings);
    options.choice("--strategy", search.strategy, strategy_names(), "How to search. Default: auto");
    options.text("--objective", "M", objective_, "time (default), max:METRIC or min:METRIC");
    options.integer("--budget", search.budget, 1, "Configurations in all, stored ones included");
    options.duration("--time-limit", search.seconds, "Ends the search early; what was found is still confirmed");
    options.integer("--seed", seed_, 0, "Seed of the search");
    options.flag("--no-transfer", no_transfer_, "Ignore what the store knows from other devices and sizes");
    options.flag("--fill-gaps", search.fill_gaps, "Also measure the winners of other devices and sizes");
    options.flag("--retry-failed", search.retry_failed, "Try stored failures again");
    options.text("--shard", "I/N", shard_, "Search one of N parts of the space, as in a job array");
    request_.measure.declare(options);
    options.flag("--compile-only", compile_only_, "Fill the compile cache and measure nothing");
    options.text("--arch", "A", arch_, "With --compile-only: the architecture, such as sm_90");
    options.text("--replay", "FILE", replay_.path, "Take outcomes from a recording instead of a device");
    options.integer("--batch", batch_, 1, "With --replay: configurations proposed at a time");
    options.text("--problem", "NAME", replay_.problem, "With --replay: the recording's problem");
    options.text("--device-name", "NAME", replay_.device, "With --replay: the recording's device");
    declare_format(options, format_);
  }

  int run() override {
    settle_options();
    if (compile_only_) return compile_only(request_, arch_, format_);
    const std::unique_ptr<ClusterLink> link = shard_.empty() && replay_.path.empty() ? join_cluster() : nullptr;
    catch_interrupts();
    catch_termination();
    if (!link || link->rank() == 0) {
      if (const std::optional<std::string> reminder = spill_reminder(request_.db)) notice(*reminder);
    }
    std::vector<TuneReport> reports;
    bool all_done = true;
    try {
      if (!replay_.path.empty()) {
        tune_on_recording(request_, replay_, reports);
      } else {
        all_done = link ? tune_on_cluster(request_, *link, reports) : tune_on_devices(request_, reports);
      }
    } catch (const Interrupted&) {
      notice("every finished trial is stored, and the same command resumes");
      throw;
    } catch (const JobError&) {
      if (!reports.empty()) print(reports);
      throw;
    }
    if (link && link->rank() != 0) return 0;
    print(reports);
    return std::ranges::count_if(reports, report_failure) == 0 && all_done ? 0 : 1;
  }

 private:
  void settle_options() {
    SearchSettings& search = request_.search;
    search.objective = Objective::parse(objective_);
    search.seed = static_cast<std::uint64_t>(seed_.value_or(0));
    search.transfer = !no_transfer_;
    search.run_timeout_s = run_timeout_s(request_.measure.timeout_s, 0);
    search.compile_timeout_s = request_.measure.compile_settings().timeout_s;
    if (!shard_.empty()) search.shard = Shard::parse(shard_);
    replay_.batch = static_cast<std::size_t>(batch_.value_or(1));
    request_.measure.unguided = !search.is_guided();

    if (replay_.path.empty() && (batch_ || !replay_.problem.empty() || !replay_.device.empty())) {
      throw InputError("--batch, --problem and --device-name go with --replay");
    }
    if (!replay_.path.empty() && (compile_only_ || !request_.measure.device.empty())) {
      throw InputError("--replay uses no device; --device-name names the recording's");
    }
    if (!arch_.empty() && !compile_only_)
      throw InputError("--arch goes with --compile-only; to measure, give --device");
  }

  static bool report_failure(const TuneReport& report) {
    const TuningResult& result = report.result;
    // A shard can be empty, and a run that is told to finish may not have begun.
    if (result.verdict || (result.trials.empty() && !asked_to_finish())) return false;
    std::string text = asked_to_finish()
                           ? "error: told to finish before a trial of " + result.context.problem + " had succeeded"
                           : "error: no configuration of " + result.context.problem + " works";
    if (!result.failures.empty())
      text += "; the commonest failure:\n" + result.failures.front().example.outcome.message;
    notice(text);
    return true;
  }

  void print(const std::vector<TuneReport>& reports) const {
    if (format_ == "json") {
      print_tune_json(reports);
      return;
    }
    const bool is_suite = request_.problems.empty() && replay_.path.empty();
    for (const TuneReport& report : reports) {
      if (format_ == "csv" || is_suite) break;
      print_tune_summary(report);
      if (reports.size() > 1) print_text("");
    }
    if (format_ == "csv" || is_suite || reports.size() > 1) print_tune_table(reports, format_);
  }

  TuneRequest request_;
  ReplayRequest replay_;
  std::string objective_ = "time";
  std::string shard_;
  std::string arch_;
  std::string format_;
  std::optional<std::int64_t> seed_;
  std::optional<std::int64_t> batch_;
  bool no_transfer_ = false;
  bool compile_only_ = false;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace warpfit
