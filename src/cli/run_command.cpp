#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "answers/run_choice.hpp"
#include "cli/common_options.hpp"
#include "cli/filter_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "cli/program_commands.hpp"
#include "cli/program_options.hpp"
#include "cli/tune_report.hpp"
#include "core/text.hpp"
#include "tune/device_choice.hpp"

namespace warpfit {
namespace {

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("PROBLEM", "", word_, "A built-in name, a problem file or a T1 file");
    declare_program(options, program_, folder_, "Run this program with its stored winners substituted");
    declare_db(options, db_);
    options.list("--size", "K=V,...", sizes_, "The size to run at");
    options.list("--set", "P=V", settings_, "A parameter's value; the rest keep their defaults. Default: the profile");
    declare_allow_stale(options, allow_stale_);
    declare_measure_options(options, measure_);
    options.flag("--sanitize", measure_.sanitize, "On the cpu device, find out-of-bounds accesses and their lines");
    options.flag("--energy", energy_, "Also measure the energy of a run");
    declare_format(options, format_);
  }

  int run() override {
    if (!program_.empty()) return run_program();
    if (word_.empty()) throw InputError("run takes a PROBLEM, or a program after --");
    if (!folder_.empty()) throw InputError("--dir goes with a program after --");
    const Problem problem = load_runnable_problem(word_);
    const std::vector<Size> sizes = parse_sizes(sizes_);
    if (sizes.size() > 1) throw InputError("run takes one --size");
    const Configuration pinned = pinned_values(problem, settings_);
    measure_.show_output = true;
    if (measure_.sanitize && measure_.device.empty()) measure_.device = "cpu";
    // Checked code is too slow for its times to mean anything.
    if (measure_.sanitize && !measure_.samples) measure_.samples = 1;
    const Environment environment = interruptible_environment();

    const MeasurementSetup setup(problem, {choose_device(measure_.device, problem, environment)}, sizes.front(),
                                 measure_, environment);
    Trial trial{settings_.empty() ? stored_choice(setup) : pinned_configuration(setup.instance, pinned)};
    if (const Expression* constraint = broken_constraint(setup.instance, trial.config)) {
      throw InputError(constraint->place(),
                       fmt::format("{} breaks the constraint '{}'", trial.config.text(" "), constraint->text()));
    }
    trial.outcome = evaluate(*setup.evaluator, trial.config, environment.stop());
    metrics_of(setup.instance).add_to(trial.outcome, trial.config);
    if (trial.outcome.ok() && !measure_.sanitize) add_meters(trial, setup, environment.stop());
    print(setup.context, trial);
    if (!trial.outcome.ok()) notice(fmt::format("{}: {}", to_string(trial.outcome.status), trial.outcome.message));
    return trial.outcome.ok() ? 0 : 1;
  }

 private:
  int run_program() const {
    if (!word_.empty()) throw InputError(fmt::format("run takes the problem '{}' or a program, not both", word_));
    const bool chooses_configuration = !sizes_.empty() || !settings_.empty() || allow_stale_;
    if (chooses_configuration || measure_.sanitize || energy_)
      throw InputError("--size, --set, --allow-stale, --sanitize and --energy go with a PROBLEM, not with a program");
    return run_whole_program(program_, folder_, db_);
  }

  void add_meters(Trial& trial, const MeasurementSetup& setup, const StopToken& stop) const {
    const Meters asked = energy_ ? Meters{energy_meter} : Meters();
    try {
      add_metered_metrics({&trial}, asked, metrics_of(setup.instance), *setup.evaluator, {.of_default = trial.outcome},
                          stop);
    } catch (const JobError& error) {
      notice(std::string("warning: ") + error.what());
    }
  }

  Configuration stored_choice(const MeasurementSetup& setup) const {
    const Context& context = setup.context;
    const Request request{.size = context.size,
                          .driver = context.driver,
                          .compiler = measure_.sanitize ? "" : context.compiler,
                          .allow_stale = allow_stale_};
    return stored_configuration(db_, setup.instance, request, notice);
  }

  void print(const Context& context, const Trial& trial) const {
    const Outcome& outcome = trial.outcome;
    const std::string status(to_string(outcome.status));
    if (format_ == "json") {
      print_json({{"problem", context.problem},
                  {"device", context.device.name},
                  {"size", json_of(context.size)},
                  {"config", json_of(trial.config)},
                  {"status", status},
                  {"time_ms", outcome.ok() ? Json(outcome.time_ms) : Json()},
                  {"samples_ms", outcome.samples_ms},
                  {"metrics", json_of(outcome.metrics)},
                  {"timing", context.timing},
                  {"throttled", outcome.throttled},
                  {"message", outcome.message}});
    } else if (format_ == "csv") {
      print_table({{"problem", "device", "size", "config", "status", "time_ms"},
                   {{context.problem, context.device.name, context.size.text(), trial.config.text(), status,
                     outcome.ok() ? Value(outcome.time_ms).text() : ""}}},
                  format_);
    } else {
      print_text(fmt::format("{} on {} with {}: {}{}{}", context.problem, context.device.name, trial.config.text(" "),
                             status, outcome.ok() ? ", " + measurement_text(outcome) : "",
                             outcome.ok() && context.is_emulated() ? " (an emulator's time)" : ""));
    }
  }

  std::string word_;
  std::vector<std::string> program_;
  std::string folder_;
  std::string db_;
  std::string format_;
  std::vector<std::string> sizes_;
  std::vector<std::string> settings_;
  bool allow_stale_ = false;
  MeasureOptions measure_;
  bool energy_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace warpfit
