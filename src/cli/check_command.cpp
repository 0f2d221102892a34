#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "answers/current_lookup.hpp"
#include "cli/common_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
#include "measure/probe.hpp"
#include "tune/device_choice.hpp"
#include "tune/regression_check.hpp"

namespace warpfit {
namespace {

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", words_, "Names or files. Default: every problem in the store");
    declare_db(options, db_);
    options.list("--size", "K=V,...", sizes_, "Only the profiles at this size. Repeatable");
    options.integer("--tolerance", percent_, 0,
                    "Percent slower that still passes. Default: 10, or 50 on the host's clock");
    options.text("--device", "D", measure_.device, "Check the profiles of these devices, such as cuda:1 or all");
    options.text("--compiler", "NAME", measure_.compiler, "Only the profiles that were built with this compiler");
    options.choice("--timing", measure_.timing, {"cold", "warm"}, "Only the profiles that were timed in this way");
    declare_measure_limits(options, measure_);
    declare_format(options, format_);
  }

  int run() override {
    const Store store = Store::open_for_reading(db_);
    environment_ = interruptible_environment();
    for (const std::string& name : stored_problems(store, words_)) {
      const Lookup stored = store.lookup(name);
      // warpfit cannot run again what another tuner, or a program that tuned itself, has timed.
      const auto can_check = [](const Profile& profile) { return is_verified(profile.context); };
      if (!stored.stored().measured || std::ranges::none_of(stored.profiles(), can_check)) continue;
      // A file that the user names takes the place of the one that was tuned, as in another checkout.
      const Problem problem = load_runnable_problem(file_among(words_, name).value_or(stored.record().location));
      const Lookup lookup = current_lookup(store, problem, {.notice = notice});
      for (const Profile& profile : lookup.profiles()) {
        if (!can_check(profile)) continue;
        for (const Size& overrides : parse_sizes(sizes_)) {
          if (!is_selected(profile, size_to_look_up(lookup, overrides), lookup)) continue;
          add(profile, examine(problem, lookup, profile, overrides));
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
  bool is_selected(const Profile& profile, const Size& asked, const Lookup& lookup) const {
    lookup.full_size(asked);
    const ProfileFilter filter{.timing = measure_.timing, .compiler = measure_.compiler};
    return filter.allows(profile.context) && has_values(profile.context.size, asked);
  }

  std::optional<DeviceInfo> device_for(const Problem& problem, const DeviceIdentity& identity) {
    const std::string key = measure_.device.empty() ? identity.backend : problem.name;
    auto [known, is_new] = devices_.try_emplace(key);
    if (is_new)
      known->second = measure_.device.empty() ? probe_backend(identity.backend, environment_.worker).devices
                                              : choose_devices(measure_.device, problem, environment_);
    const auto device = std::ranges::find(known->second, identity, &DeviceInfo::identity);
    return device == known->second.end() ? std::nullopt : std::optional(*device);
  }

  Finding examine(const Problem& problem, const Lookup& lookup, const Profile& profile, const Size& overrides) {
    const std::optional<DeviceInfo> device = device_for(problem, profile.context.device);
    if (!device) return {CheckStatus::skipped, "its device is not here"};
    const CheckSettings settings{.overrides = overrides, .tolerance_percent = percent_, .measure = measure_};
    return check_profile(problem, lookup, profile, *device, settings, environment_);
  }

  void add(const Profile& profile, const Finding& finding) {
    const Context& context = profile.context;
    const std::string status(to_string(finding.status));
    checked_ += finding.status == CheckStatus::skipped ? 0 : 1;
    failed_ += finding.status == CheckStatus::skipped || finding.status == CheckStatus::ok ? 0 : 1;
    list_.push_back({{"problem", context.problem},
                     {"device", context.device.name},
                     {"size", json_of(context.size)},
                     {"config", json_of(profile.best.config)},
                     {"status", status},
                     {"stored_ms", profile.best.outcome.time_ms},
                     {"time_ms", finding.time_ms ? Json(*finding.time_ms) : Json()},
                     {"reason", finding.reason}});
    table_.rows.push_back({context.problem, context.device.name, context.size.text(), status,
                           short_number(profile.best.outcome.time_ms),
                           finding.time_ms ? short_number(*finding.time_ms) : "", finding.reason});
  }

  std::vector<std::string> words_;
  std::vector<std::string> sizes_;
  std::string db_;
  std::string format_;
  std::optional<std::int64_t> percent_;
  MeasureOptions measure_;

  Environment environment_;
  std::map<std::string, std::vector<DeviceInfo>> devices_;
  Json list_ = Json::array();
  Table table_{.header = {"problem", "device", "size", "status", "stored_ms", "time_ms", "reason"}};
  int checked_ = 0;
  int failed_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace warpfit
