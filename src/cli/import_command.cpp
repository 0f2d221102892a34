#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "db/store.hpp"
#include "formats/recording.hpp"

namespace warpfit {
namespace {

// What the files hold of one problem, device and size.
struct Source {
  std::vector<std::string> files;
  int dropped = 0;
  int repeated = 0;
  Objective objective;
};

// Returns how many trials were replaced.
std::size_t overlay(std::vector<Trial>& trials, std::vector<Trial> later) {
  std::unordered_map<std::string, std::size_t> positions;
  for (const Trial& trial : trials) positions.emplace(trial.config.key(), positions.size());
  std::size_t replaced = 0;
  for (Trial& trial : later) {
    if (const auto found = positions.find(trial.config.key()); found == positions.end()) {
      trials.push_back(std::move(trial));
    } else {
      trials[found->second] = std::move(trial);
      ++replaced;
    }
  }
  return replaced;
}

// The best of these trials and of those imported earlier. Nothing here was confirmed, so there is no baseline.
std::optional<Profile> profile_of(const TrialSet& set, const Store& store, const Objective& objective) {
  std::unordered_map<std::string, Trial> earlier;
  store.for_each_trial(set.context, objective.is_time() ? Detail::brief : Detail::full,
                       [&](Trial&& trial) { earlier.emplace(trial.config.key(), std::move(trial)); });
  const Trial* best = nullptr;
  const auto consider = [&](const Trial& trial) {
    const auto rank = [&](const Trial& t) { return std::pair(objective.cost(t.outcome), t.config.key()); };
    const std::optional<double> cost = objective.cost(trial.outcome);
    if (!cost || (best != nullptr && cost > objective.cost(best->outcome))) return;
    if (best == nullptr || rank(trial) < rank(*best)) best = &trial;
  };
  for (const Trial& trial : set.trials) {
    if (!earlier.empty()) earlier.erase(trial.config.key());
    consider(trial);
  }
  const Trial* best_given = best;
  for (const auto& [key, trial] : earlier) consider(trial);
  if (best == nullptr) return std::nullopt;
  return Profile{.context = set.context,
                 .objective = objective.text(),
                 .best = best == best_given ? *best : store.trial(set.context, best->config).value_or(*best),
                 .trials = static_cast<std::int64_t>(set.trials.size() + earlier.size())};
}

class ImportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("FILE", "", files_,
                 "Kernel Tuner caches or results, T4 or KTT results, or Kernel Launcher wisdom; gzipped or not");
    options.require("FILE");
    options.text("--problem", "NAME", names_.problem, "Use this problem name in place of the one in the file");
    options.text("--device-name", "NAME", names_.device, "Use this device name in place of the one in the file");
    options.text("--size", "K=V,...", size_, "Use this size in place of the one in the file");
    options.text("--objective", "M", objective_,
                 "Also store the best by max:NAME or min:NAME. Default: what each file was tuned for");
    declare_db(options, db_);
    declare_format(options, format_);
  }

  int run() override {
    if (!size_.empty()) names_.size = parse_sizes({size_}).front();
    // Every file is read before the store is opened, so that a bad one changes nothing.
    for (const std::string& file : files_) read(file);
    Store store = Store::open_for_writing(db_, notice);
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      sets_[index].profile = profile_of(sets_[index].set, store, {});
      const Objective& objective = sources_[index].objective;
      if (objective.is_time()) continue;
      // A set with no trials carries the second profile.
      ImportedSet second{
          sets_[index].problem, {sets_[index].set.context}, profile_of(sets_[index].set, store, objective)};
      sets_.push_back(std::move(second));
    }
    const std::int64_t changed = store.import_sets(sets_);
    print();
    notice(changed == 0 ? fmt::format("{} already holds all of these trials", db_)
                        : fmt::format("stored {} trial{} in {}", changed, changed == 1 ? "" : "s", db_));
    return 0;
  }

 private:
  void read(const std::string& path) {
    RecordingFile file = read_named_recordings(path, names_);
    std::ranges::for_each(file.notices, notice);
    if (!objective_.empty()) file.objective = Objective::parse(objective_);
    const auto has_objective = [&](const Recording& recording) {
      return std::ranges::any_of(recording.trials,
                                 [&](const Trial& trial) { return file.objective.cost(trial.outcome).has_value(); });
    };
    if (!file.objective.is_time() && std::ranges::none_of(file.recordings, has_objective)) {
      throw InputError({path},
                       fmt::format("--objective names {}, and no entry has a value for it", file.objective.metric));
    }
    for (Recording& recording : file.recordings) {
      const Context& context = recording.context;
      const auto [found, is_new] =
          positions_.try_emplace({context.problem, context.device.name, context.size.key()}, sets_.size());
      if (is_new) {
        sets_.push_back({problem_record(recording), {context, std::move(recording.trials)}});
        sources_.emplace_back();
      } else if (const std::size_t replaced = overlay(sets_[found->second].set.trials, std::move(recording.trials))) {
        notice(fmt::format("{}: {} of its trials replace those of {}, which names the same problem, device and size",
                           path, replaced, sources_[found->second].files.back()));
      }
      Source& source = sources_[found->second];
      source.files.push_back(path);
      if (!file.objective.is_time()) source.objective = file.objective;
      source.dropped += std::exchange(file.dropped, 0);
      source.repeated += std::exchange(file.repeated, 0);
    }
  }

  void print() const {
    Json list = Json::array();
    Table table{.header = {"problem", "device", "size", "trials", "failed", "dropped", "best_ms"}};
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      const auto& [context, trials] = sets_[index].set;
      const std::optional<Profile>& profile = sets_[index].profile;
      const auto failed = std::ranges::count_if(trials, [](const Trial& trial) { return !trial.outcome.ok(); });
      const Source& source = sources_[index];
      table.rows.push_back({context.problem, context.device.name, context.size.text(), std::to_string(trials.size()),
                            std::to_string(failed), std::to_string(source.dropped),
                            profile ? short_number(profile->best.outcome.time_ms) : ""});
      list.push_back({{"problem", context.problem},
                      {"device", context.device.name},
                      {"size", json_of(context.size)},
                      {"files", source.files},
                      {"trials", trials.size()},
                      {"failed", failed},
                      {"dropped", source.dropped},
                      {"repeated", source.repeated},
                      {"best", nullptr}});
      if (profile)
        list.back()["best"] = {{"config", json_of(profile->best.config)}, {"time_ms", profile->best.outcome.time_ms}};
    }
    if (format_ == "json") {
      print_json(list);
    } else {
      print_table(table, format_);
    }
  }

  std::vector<std::string> files_;
  RecordingNames names_;
  std::string size_;
  std::string objective_;
  std::string db_;
  std::string format_;
  std::vector<ImportedSet> sets_;
  std::vector<Source> sources_;  // One for each set that has trials.
  std::map<std::vector<std::string>, std::size_t> positions_;
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<ImportCommand>(); }

}  // namespace warpfit
