#include "exports/header_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/constraints.hpp"
#include "core/delivery.hpp"
#include "core/text.hpp"
#include "db/rank.hpp"
#include "exports/cxx.hpp"
#include "exports/header_defaults.hpp"
#include "exports/provenance.hpp"

namespace warpfit {
namespace {

using RowRange = std::pair<std::size_t, std::size_t>;

template <class T>
std::size_t position_in(const std::vector<T>& sorted, const T& item) {
  return static_cast<std::size_t>(std::ranges::lower_bound(sorted, item) - sorted.begin());
}

template <class T>
void sort_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

// Appends runs of entries to a table, and gives an equal run the place of the first.
class SharedRuns {
 public:
  explicit SharedRuns(std::vector<std::string>& table) : table_(table) {}

  RowRange add(const std::vector<std::string>& run) {
    const auto [known, is_new] = starts_.try_emplace(run, table_.size());
    if (is_new) table_.insert(table_.end(), run.begin(), run.end());
    return {known->second, known->second + run.size()};
  }

 private:
  std::vector<std::string>& table_;
  std::map<std::vector<std::string>, std::size_t> starts_;
};

class TableMaker {
 public:
  TableMaker(const ExportedProblem& problem, const NamedValues& arguments)
      : problem_(problem),
        filter_(problem.request.filter),
        lookup_(*problem.lookup),
        arguments_(arguments),
        conditions_(lookup_.definition().constraints()) {
    const std::vector<Expression>& limits = lookup_.definition().launch_limits();
    conditions_.insert(conditions_.end(), limits.begin(), limits.end());
    const Size words = words_of(lookup_.record().default_size);
    for (const auto& [size, argument] : arguments) {
      if (words.find(size) == nullptr) numbers_.set(size, argument);
    }
    for (const Expression& constraint : conditions_) {
      for (const std::string& name : constraint.names())
        reads_target_ |= name == "device.units" || name == "device.arch";
    }
  }

  HeaderTables make() && {
    for (const bool on_cpu : {false, true}) tables_.sizes.push_back(size_initialiser(lookup_.full_size({}, on_cpu)));
    add_devices();
    collect_offers();
    for (const DeviceIdentity& target : targets_) add_target(target);
    return std::move(tables_);
  }

 private:
  // What the lookup could answer with, and what of its rank does not depend on the request.
  struct Offer {
    Answer answer;
    std::size_t trust_priority = 0;
    std::size_t last_priority = 0;
  };

  int target_index(const DeviceIdentity& target) {
    if (std::ranges::count(targets_, target) == 0) targets_.push_back(target);
    return static_cast<int>(std::ranges::find(targets_, target) - targets_.begin());
  }

  // An architecture that only a constraint or a default names needs a target of its own too.
  std::vector<DeviceIdentity> nameable_devices() const {
    std::vector<DeviceIdentity> devices = lookup_.stored().known_devices;
    std::ranges::stable_partition(devices,
                                  [&](const auto& one) { return std::ranges::count(lookup_.devices(), one) > 0; });
    for (const Expression& expression : expressions_of_default(lookup_.definition())) {
      for (const std::string& quoted : quoted_words(expression)) {
        for (const DeviceIdentity& device : matching_devices(quoted, devices)) {
          if (device == DeviceIdentity{.arch = quoted} && std::ranges::count(devices, device) == 0)
            devices.push_back(device);
        }
      }
    }
    // So does one that the export was made for, since its default may be its own.
    for (const Selection& selection : problem_.selections) {
      const DeviceIdentity& device = selection.device;
      const auto has_its_architecture = [&](const DeviceIdentity& known) { return same_architecture(known, device); };
      if (!device.arch.empty() && std::ranges::none_of(devices, has_its_architecture)) devices.push_back(device);
    }
    return devices;
  }

  void add_devices() {
    // In the order of any_gpu, any_cpu, other_architecture and other_cpu in header_lookup.inc.
    targets_ = {{}, {.is_cpu = true}, {.arch = "unknown"}, matching_devices("cpu", {}).front()};
    const std::vector<DeviceIdentity> devices = nameable_devices();
    for (const DeviceIdentity& device : devices) {
      const auto first_with = [&](auto is_same) {
        return std::ranges::find_if(devices,
                                    [&](const auto& other) { return &other == &device || is_same(other, device); });
      };
      const DeviceIdentity architecture{.arch = first_with(same_architecture)->arch, .is_cpu = device.is_cpu};
      const int own_target = target_index(lookup_.identify(device));
      tables_.devices.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}", cxx::string_literal(device.name),
                                            cxx::string_literal(device.arch), cxx::string_literal(device.backend),
                                            device.is_cpu, std::ranges::count(lookup_.devices(), device) > 0,
                                            device.units, first_with(same_name) - devices.begin(), own_target,
                                            device.arch.empty() ? -1 : target_index(architecture)));
    }
  }

  // The objections that do not depend on the device or the size. A header can deliver no edit of the source either.
  bool may_answer_anywhere(const Answer& answer) const {
    if (answer.failure != nullptr) return false;
    if (answer.staleness.problem_changed() && !problem_.request.allow_stale) return false;
    return values_needing_patch(lookup_.record(), answer.config).empty();
  }

  void collect_offers() {
    std::vector<TrustRank> trusts;
    std::vector<std::pair<int, const Profile*>> lasts;
    for (const Profile& profile : lookup_.profiles()) {
      if (!filter_.allows(profile)) continue;
      trusts.push_back(trust_rank(profile, lookup_.definition(), {}));
      lasts.emplace_back(mode_rank(profile.context), &profile);
    }
    sort_distinct(trusts);
    sort_distinct(lasts);
    offers_.resize(lookup_.devices().size());
    for (const Profile& profile : lookup_.profiles()) {
      Answer answer = lookup_.describe(profile);
      if (!filter_.allows(profile) || !may_answer_anywhere(answer)) continue;
      const auto device = std::ranges::find(lookup_.devices(), profile.context.device) - lookup_.devices().begin();
      offers_[static_cast<std::size_t>(device)].push_back(
          {std::move(answer), position_in(trusts, trust_rank(profile, lookup_.definition(), {})),
           position_in(lasts, {mode_rank(profile.context), &profile})});
    }
  }

  void add_target(const DeviceIdentity& target) {
    const std::vector<DeviceIdentity>& devices = lookup_.devices();
    std::vector<DeviceRank> ranks;
    for (const DeviceIdentity& device : devices) ranks.push_back(device_rank(target, device));
    std::vector<DeviceRank> order = ranks;
    sort_distinct(order);

    const std::size_t first_group = tables_.groups.size();
    const auto add_group = [&](const char* match, std::size_t priority, RowRange rows) {
      if (rows.first == rows.second) return;
      tables_.groups.push_back(fmt::format("{{Match::{}, {}, {}, {}}}", match, priority, rows.first, rows.second));
    };
    for (std::size_t i = 0; i < devices.size(); ++i) {
      if (ranks[i].kinship == Kinship::unrelated) continue;
      add_group(ranks[i].kinship == Kinship::same_architecture ? "same_architecture" : "exact",
                position_in(order, ranks[i]), profile_rows(i, target));
    }
    add_group("portable", 0, portable_rows(target));
    add_group("defaults", 0, rows_of_default(target));
    tables_.targets.push_back(fmt::format("{{{}, {}, {}}}", target.is_cpu, first_group, tables_.groups.size()));
  }

  RowRange profile_rows(std::size_t device, const DeviceIdentity& target) {
    const auto known = rows_of_device_.find(device);
    if (known != rows_of_device_.end() && !reads_target_) return known->second;
    std::vector<HeaderTables::Row> rows;
    for (const Offer& offer : offers_[device]) {
      const Profile& profile = *offer.answer.profile;
      const Context& context = profile.context;
      const auto condition = condition_of(offer.answer, context.size, {device_scope(profile.device_facts, target)});
      if (!condition) continue;
      rows.push_back(row_of(offer, context.size, *condition, context.place() + ": " + evidence_of(profile)));
    }
    return rows_of_device_[device] = add_rows(rows);
  }

  RowRange portable_rows(const DeviceIdentity& target) {
    if (const auto known = portable_rows_.find(target.is_cpu); known != portable_rows_.end() && !reads_target_) {
      return known->second;
    }
    std::vector<NamedValues> limits = lookup_.stored_device_facts(target.is_cpu);
    for (NamedValues& facts : limits) facts = device_scope(facts, target);
    std::vector<HeaderTables::Row> rows;
    std::vector<Size> settled;
    for (const Fallback& fallback : lookup_.stored().fallbacks) {
      if (!filter_.allows_fallbacks() || fallback.is_cpu != target.is_cpu) continue;
      // A row after one that fits every size with these words would never be chosen.
      if (std::ranges::count(settled, fallback.words) > 0) continue;
      const Offer offer{.answer = lookup_.describe(fallback), .last_priority = rows.size()};
      if (!may_answer_anywhere(offer.answer) || !lookup_.definition().unlisted_values(fallback.config).empty())
        continue;
      const auto condition = condition_of(offer.answer, fallback.words, limits);
      if (!condition) continue;
      rows.push_back(row_of(offer, fallback.words, *condition, "Portable: " + evidence_of(fallback)));
      const bool fits_every_size = condition->tests.empty() && !offer.answer.size_limit;
      if (fits_every_size && failures_of(offer.answer).empty()) settled.push_back(fallback.words);
    }
    return portable_rows_[target.is_cpu] = add_rows(rows);
  }

  RowRange rows_of_default(const DeviceIdentity& target) {
    std::vector<HeaderTables::Row> rows;
    for (const DefaultRow& row : default_rows(problem_, target, numbers_)) {
      rows.push_back(row_of({.answer = {.config = row.config}}, row.words, row.condition, "A default."));
    }
    return add_rows(rows);
  }

  // When the constraints and the launch's limits hold with each of these device facts; nothing if they never do.
  std::optional<cxx::Condition> condition_of(const Answer& answer, const Size& stored_size,
                                             const std::vector<NamedValues>& limits) {
    const Size size = lookup_.record().default_size.with(stored_size);
    cxx::Condition condition;
    for (const Expression& constraint : conditions_) {
      const auto reads = [&](const auto& test) { return std::ranges::any_of(constraint.names(), test); };
      const bool reads_number = reads([&](const std::string& name) { return numbers_.find(name) != nullptr; });
      for (const NamedValues& facts : limits) {
        const NamedValues scope = size.with(answer.config).with(facts);
        if (!can_judge(constraint, scope)) continue;
        if (!reads_number || !condition.add(constraint, scope, numbers_)) {
          if (reads_number && !holds_at_own_size_only(constraint, answer, size, condition)) return std::nullopt;
          if (broken_constraint({constraint}, scope) != nullptr) return std::nullopt;
        }
        if (!reads([](const std::string& name) { return name.starts_with("device."); })) break;
      }
    }
    return condition;
  }

  // For a constraint that C++ cannot spell. A portable configuration has no size of its own, so it is left out.
  bool holds_at_own_size_only(const Expression& constraint, const Answer& answer, const Size& size,
                              cxx::Condition& condition) {
    if (std::ranges::count(tables_.untranslated_constraints, constraint.text()) == 0) {
      tables_.untranslated_constraints.push_back(constraint.text());
    }
    for (const std::string& name : constraint.names()) {
      const Value* argument = numbers_.find(name);
      if (argument == nullptr || !size.at(name).is_number()) continue;
      condition.tests.push_back(
          fmt::format("double({}) == {}", argument->as_string(), condition.constant(size.at(name).as_double())));
    }
    return answer.profile != nullptr;
  }

  std::vector<std::string> failures_of(const Answer& answer) {
    std::vector<std::string> entries;
    for (const KnownFailure* failure : lookup_.failures_against(answer)) {
      const std::size_t size = size_index(failure->context.size);
      for (std::size_t target = 0; target < targets_.size(); ++target) {
        if (could_be(targets_[target], failure->context.device))
          entries.push_back(fmt::format("{{{}, {}}}", target, size));
      }
    }
    sort_distinct(entries);
    return entries;
  }

  // The two members of a row that say where it may answer.
  std::string allowed_spots(const Answer& answer) {
    if (!answer.size_limit) return "-1, -1";
    std::vector<std::string> entries;
    for (const Size& size : answer.size_limit->sizes) entries.push_back(fmt::format("{{-1, {}}}", size_index(size)));
    const RowRange spots = spot_runs_.add(entries);
    return fmt::format("{}, {}", spots.first, spots.second);
  }

  HeaderTables::Row row_of(const Offer& offer, const Size& size, const cxx::Condition& condition, std::string note) {
    const Answer& answer = offer.answer;
    const std::size_t size_number = size_index(size);
    const int form = condition.tests.empty() ? -1 : static_cast<int>(forms_.add({join(condition.tests, " && ")}).first);
    const RowRange failures = spot_runs_.add(failures_of(answer));
    const std::string allowed = allowed_spots(answer);
    if (answer.size_limit) note += "; only at the sizes where it was verified";
    if (answer.is_stale()) note += "; stale: " + answer.staleness.text();
    return {fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}", configuration_index(answer.config), size_number,
                        offer.trust_priority, offer.last_priority, form, constant_runs_.add(condition.constants).first,
                        failures.first, failures.second, allowed),
            std::move(note)};
  }

  RowRange add_rows(const std::vector<HeaderTables::Row>& rows) {
    std::string key;
    for (const HeaderTables::Row& row : rows) key += row.initialiser;
    const auto [known, is_new] = row_runs_.try_emplace(key, tables_.rows.size());
    if (is_new) tables_.rows.insert(tables_.rows.end(), rows.begin(), rows.end());
    return {known->second, known->second + rows.size()};
  }

  std::size_t configuration_index(const Configuration& config) {
    const auto [known, is_new] = configuration_indices_.try_emplace(config.key(), tables_.configurations.size());
    if (is_new) tables_.configurations.push_back(config);
    return known->second;
  }

  std::size_t size_index(const Size& size) { return size_runs_.add({size_initialiser(size)}).first; }

  std::string size_initialiser(const Size& size) {
    std::string text;
    std::size_t shared = 0;
    for (const auto& [name, argument] : arguments_) {
      const Value* value = size.find(name);
      shared += value != nullptr ? 1 : 0;
      if (value == nullptr) {
        text += "{support::Kind::absent, 0, 0}, ";
      } else if (numbers_.find(name) == nullptr || value->is_string() || value->is_bool()) {
        text += fmt::format("{{support::Kind::word, {}, 0}}, ", word_runs_.add({value->text()}).first);
      } else {
        const double number = value->as_double();
        text += fmt::format("{{support::Kind::number, {}, {}}}, ", cxx::literal(number),
                            cxx::literal(number == 0 ? 0.0 : std::log(std::abs(number))));
      }
    }
    return text + fmt::format("{{support::Kind::number, {}, 0}}", size.size() - shared);
  }

  const ExportedProblem& problem_;
  const ProfileFilter& filter_;
  const Lookup& lookup_;
  const NamedValues& arguments_;
  std::vector<Expression> conditions_;  // The constraints, and the limits of the launches.
  NamedValues numbers_;
  bool reads_target_ = false;  // A constraint reads a fact that the request gives, so rows differ by target.
  std::vector<DeviceIdentity> targets_;
  std::vector<std::vector<Offer>> offers_;  // For each of the lookup's devices.

  HeaderTables tables_;
  SharedRuns forms_{tables_.constraint_forms};
  SharedRuns constant_runs_{tables_.constants};
  SharedRuns spot_runs_{tables_.spots};
  SharedRuns size_runs_{tables_.sizes};
  SharedRuns word_runs_{tables_.words};
  std::map<std::string, std::size_t> row_runs_;
  std::map<std::string, std::size_t> configuration_indices_;
  std::map<std::size_t, RowRange> rows_of_device_;
  std::map<bool, RowRange> portable_rows_;
};

}  // namespace

HeaderTables header_tables(const ExportedProblem& problem, const NamedValues& arguments) {
  return TableMaker(problem, arguments).make();
}

}  // namespace warpfit
