#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/common_options.hpp"
#include "cli/device_choice.hpp"
#include "cli/measurement_setup.hpp"
#include "cli/output.hpp"
#include "cli/store_options.hpp"
#include "core/text.hpp"
#include "measure/probe.hpp"
#include "system/signals.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

// A host shares its cores and caches with whatever else runs.
constexpr std::int64_t usual_gpu_percent = 10;
constexpr std::int64_t usual_host_percent = 50;
constexpr int tries_before_slower = 3;

struct Finding {
  std::string status;  // ok, wrong, stale, slower or skipped.
  std::string reason;
  std::optional<double> time_ms;
};

std::vector<std::string> changes_since(const Context& then, const Context& now) {
  std::vector<std::string> changes;
  if (then.fingerprint != now.fingerprint) changes.emplace_back("the source has changed");
  if (then.driver != now.driver) changes.push_back(fmt::format("the driver was {} and is {}", then.driver, now.driver));
  if (then.compiler != now.compiler)
    changes.push_back(fmt::format("the compiler was {} and is {}", then.compiler, now.compiler));
  return changes;
}

bool is_allowed(const Instance& instance, const Configuration& config) {
  const NamedValues scope = constants_of(instance).with(config);
  return instance.defaults.with(config) == config && config.size() == instance.defaults.size() &&
         std::ranges::all_of(instance.problem.space.constraints,
                             [&scope](const Expression& constraint) { return constraint.evaluate(scope).truthy(); });
}

// Slower means that even the quickest new sample is, since noise only ever adds time.
Finding measure_again(const MeasurementSetup& setup, const Profile& profile, double allowance) {
  std::vector<Configuration> configs = {profile.best.config};
  if (profile.objective == "time" && profile.significant && !(profile.best.config == setup.instance.defaults))
    configs.push_back(setup.instance.defaults);
  Finding finding;
  for (int tries = 0; tries < tries_before_slower && finding.status != "ok"; ++tries) {
    const Comparison comparison = setup.evaluator->compare(configs, {}, {});
    const Outcome& now = comparison.variants.front().outcome;
    const Outcome& usual = comparison.variants.back().outcome;
    if (!now.ok()) return {"wrong", fmt::format("{}: {}", to_string(now.status), split(now.message, '\n').front())};
    const double quickest_ms = std::ranges::min(now.samples_ms);
    finding = {"slower", "", now.time_ms};
    if (quickest_ms > allowance * profile.best.outcome.time_ms) {
      finding.reason =
          fmt::format("it takes {:.3g} times as long as it did", now.time_ms / profile.best.outcome.time_ms);
    } else if (usual.ok() && quickest_ms > allowance * usual.time_ms) {
      finding.reason = fmt::format("the default configuration now takes only {} ms", short_number(usual.time_ms));
    } else {
      finding.status = "ok";
    }
  }
  return finding;
}

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", words_, "Names or files. Default: every problem in the store");
    declare_db(options, db_);
    options.list("--size", "K=V,...", sizes_, "Only the profiles at this size. Repeatable");
    options.integer("--tolerance", percent_, 0,
                    "Percent slower that still passes. Default: 10, or 50 on the host's clock");
    measure_.declare(options);
    declare_format(options, format_);
  }

  int run() override {
    const Store store = Store::open_for_reading(db_);
    catch_interrupts();
    for (const std::string& name : stored_problems(store, words_)) {
      const Lookup lookup = store.lookup(name);
      if (!lookup.stored().measured) continue;
      const Problem problem = load_runnable_problem(file_for(name, lookup.record()));
      for (const Profile& profile : lookup.profiles()) {
        if (profile.context.origin != Origin::measured) continue;
        for (const Size& overrides : parse_sizes(sizes_)) {
          if (!is_selected(profile, size_to_look_up(lookup, overrides), lookup)) continue;
          add(profile, examine(problem, profile, overrides));
          break;
        }
      }
    }
    if (format_ == "json") {
      print_json(list_);
    } else {
      print_table(table_, format_);
    }
    if (checked_ == 0)
      throw JobError(fmt::format("{} has no measured profile that can be checked on this machine", db_));
    return failed_ > 0 ? 1 : 0;
  }

 private:
  // A file that the user names takes the place of the one that was tuned, as in another checkout.
  std::string file_for(const std::string& name, const ProblemRecord& record) const {
    const auto given = std::ranges::find_if(
        words_, [&name](const std::string& word) { return word != name && problem_name(word) == name; });
    return given != words_.end() ? *given : record.location;
  }

  bool is_selected(const Profile& profile, const Size& asked, const Lookup& lookup) const {
    lookup.full_size(asked);
    const ProfileFilter filter{.timing = measure_.timing, .compiler = lower_case(measure_.compiler)};
    return filter.allows(profile.context) && profile.context.size.with(asked) == profile.context.size;
  }

  std::optional<DeviceInfo> device_for(const Problem& problem, const DeviceIdentity& identity) {
    const std::string key = measure_.device.empty() ? identity.backend : problem.name;
    auto [known, is_new] = devices_.try_emplace(key);
    if (is_new)
      known->second =
          measure_.device.empty() ? probe_backend(identity.backend).devices : choose_devices(measure_.device, problem);
    const auto device = std::ranges::find(known->second, identity, &DeviceInfo::identity);
    return device == known->second.end() ? std::nullopt : std::optional(*device);
  }

  Finding examine(const Problem& problem, const Profile& profile, const Size& overrides) {
    const Context& then = profile.context;
    const std::optional<DeviceInfo> device = device_for(problem, then.device);
    if (!device) return {"skipped", "its device is not here"};
    if (problem.size.with(then.size).size() != problem.size.size()) return {"stale", "the problem has other sizes now"};
    MeasureOptions options = measure_;
    options.timing = then.timing;
    options.compiler = compiler_kind(then.compiler) == "nvcc" ? "nvcc" : "";
    std::optional<MeasurementSetup> setup;
    try {
      setup.emplace(problem, std::vector{*device}, then.size.with(overrides), options);
    } catch (const InputError& error) {
      // A size that names a file is stored by its content, and only --size can say where that file is.
      const bool needs_file = std::holds_alternative<FamilySpec>(problem.body) && overrides.empty();
      if (!needs_file) throw;
      return {"skipped", error.what()};
    }
    if (!is_allowed(setup->instance, profile.best.config))
      return {"stale", "the problem no longer allows its configuration"};

    const std::int64_t percent = percent_.value_or(setup->times_host() ? usual_host_percent : usual_gpu_percent);
    Finding finding;
    try {
      finding = measure_again(*setup, profile, 1 + static_cast<double>(percent) / 100);
    } catch (const JobError& error) {
      finding = {"wrong", error.what()};
    }
    std::vector<std::string> reasons = changes_since(then, setup->context);
    if (!reasons.empty() && finding.status != "wrong") finding.status = "stale";
    if (!finding.reason.empty()) reasons.push_back(finding.reason);
    finding.reason = join(reasons, "; ");
    return finding;
  }

  void add(const Profile& profile, const Finding& finding) {
    const Context& context = profile.context;
    checked_ += finding.status == "skipped" ? 0 : 1;
    failed_ += finding.status == "skipped" || finding.status == "ok" ? 0 : 1;
    list_.push_back({{"problem", context.problem},
                     {"device", context.device.name},
                     {"size", json_of(context.size)},
                     {"config", json_of(profile.best.config)},
                     {"status", finding.status},
                     {"stored_ms", profile.best.outcome.time_ms},
                     {"time_ms", finding.time_ms ? Json(*finding.time_ms) : Json()},
                     {"reason", finding.reason}});
    table_.rows.push_back({context.problem, context.device.name, context.size.text(), finding.status,
                           short_number(profile.best.outcome.time_ms),
                           finding.time_ms ? short_number(*finding.time_ms) : "", finding.reason});
  }

  std::vector<std::string> words_;
  std::vector<std::string> sizes_;
  std::string db_;
  std::string format_;
  std::optional<std::int64_t> percent_;
  MeasureOptions measure_;

  std::map<std::string, std::vector<DeviceInfo>> devices_;
  Json list_ = Json::array();
  Table table_{.header = {"problem", "device", "size", "status", "stored_ms", "time_ms", "reason"}};
  int checked_ = 0;
  int failed_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace warpfit
