#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/common_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "cli/store_options.hpp"
#include "cli/tune_report.hpp"
#include "core/text.hpp"
#include "db/store.hpp"
#include "tune/device_choice.hpp"

namespace warpfit {
namespace {

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("PROBLEM", "", word_, "A built-in name, a problem file or a T1 file");
    options.require("PROBLEM");
    declare_db(options, db_);
    declare_sizes(options, sizes_);
    options.list("--set", "P=V", settings_, "A parameter's value; the rest keep their defaults. Default: the profile");
    declare_measure_options(options, measure_);
    options.flag("--sanitize", measure_.sanitize, "On the cpu device, find out-of-bounds accesses and their lines");
    options.flag("--energy", energy_, "Also measure the energy of a run");
    declare_format(options, format_);
  }

  int run() override {
    const Problem problem = load_runnable_problem(word_);
    const std::vector<Size> sizes = parse_sizes(sizes_);
    if (sizes.size() > 1) throw InputError("run takes one --size");
    const Configuration pinned = pinned_values(problem);
    measure_.show_output = true;
    if (measure_.sanitize && measure_.device.empty()) measure_.device = "cpu";
    // Checked code is too slow for its times to mean anything.
    if (measure_.sanitize && !measure_.samples) measure_.samples = 1;
    const Environment environment = interruptible_environment();

    const MeasurementSetup setup(problem, {choose_device(measure_.device, problem, environment)}, sizes.front(),
                                 measure_, environment);
    Trial trial{settings_.empty() ? stored_configuration(setup) : pinned_configuration(setup.instance, pinned)};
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
  void add_meters(Trial& trial, const MeasurementSetup& setup, const StopToken& stop) const {
    const Meters asked = energy_ ? Meters{energy_meter} : Meters();
    try {
      add_metered_metrics({&trial}, asked, metrics_of(setup.instance), *setup.evaluator, {.of_default = trial.outcome},
                          stop);
    } catch (const JobError& error) {
      notice(std::string("warning: ") + error.what());
    }
  }

  Configuration pinned_values(const Problem& problem) const {
    Configuration pinned;
    for (const std::string& setting : settings_) {
      const SpaceSpec narrow = narrowed(problem.space, {setting});
      const auto parameter = std::ranges::find(narrow.parameters, trim(split(setting, '=').front()), &Parameter::name);
      if (parameter->values.size() > 1)
        throw InputError("run takes one value for " + parameter->name + "; `warpfit tune` tries several");
      pinned.set(parameter->name, parameter->values.front());
    }
    return pinned;
  }

  // It outlives its Lookup, so its pointers must not be followed.
  Answer stored_answer(const MeasurementSetup& setup) const {
    if (!std::filesystem::exists(db_)) return {};
    const Context& context = setup.context;
    const Lookup lookup = held_lookup(Store::open_for_reading(db_), setup.instance.problem);
    try {
      return lookup.find({.device = context.device,
                          .size = context.size,
                          .device_facts = setup.instance.device.facts(),
                          .driver = context.driver,
                          .compiler = measure_.sanitize ? "" : context.compiler,
                          .fingerprint = context.fingerprint});
    } catch (const InputError&) {
      return {};  // The store does not know the problem, or not with these sizes.
    }
  }

  Configuration stored_configuration(const MeasurementSetup& setup) const {
    Configuration config = setup.instance.defaults;
    const Answer answer = stored_answer(setup);
    if (answer.match == MatchKind::defaults) {
      notice(fmt::format("{} has no profile for this device and size, so the default configuration runs", db_));
      if (answer.failure != nullptr) notice("warning: " + answer.reason);
      return config;
    }
    notice(fmt::format("running the stored profile (match: {}{})", to_string(answer.match),
                       answer.stale ? ", stale" : ""));
    if (answer.stale) notice("it is stale, because " + answer.stale_reason);
    // A recording may have parameters that the problem lacks.
    for (const auto& [name, value] : answer.config) {
      if (config.find(name) != nullptr) config.set(name, value);
    }
    return config;
  }

  // The default at this size and on this device may differ from the file's own, and the pins may fit only the latter.
  static Configuration pinned_configuration(const Instance& instance, const Configuration& pinned) {
    const Configuration here = instance.defaults.with(pinned);
    const Configuration in_file = instance.problem.space.defaults().with(pinned);
    return broken_constraint(instance, here) != nullptr && broken_constraint(instance, in_file) == nullptr ? in_file
                                                                                                           : here;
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
                             outcome.ok() && mentions(context.compiler, "emulator") ? " (an emulator's time)" : ""));
    }
  }

  std::string word_;
  std::string db_;
  std::string format_;
  std::vector<std::string> sizes_;
  std::vector<std::string> settings_;
  MeasureOptions measure_;
  bool energy_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace warpfit
