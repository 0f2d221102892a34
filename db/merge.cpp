#include "db/merge.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <tuple>

#include "core/objective.hpp"
#include "db/encoding.hpp"
#include "db/staleness.hpp"
#include "db/writes.hpp"
#include "system/hash.hpp"

namespace warpfit::db {
namespace {

// Of each file, the record that was seen last stands. Returns how many were new to the target.
std::int64_t merge_records(Database& target, Database& source, const std::string& problem) {
  const auto version_of = [](const ProblemRow& row) {
    const ProblemRecord& record = row.record;
    return std::tuple(row.seen_us, record.fingerprint, record.program_version, record.defaults.key(),
                      record.constraints);
  };
  const std::vector<ProblemRow> present = read_problem_rows(target, problem);
  std::int64_t count = 0;
  for (const ProblemRow& offered : read_problem_rows(source, problem)) {
    const auto is_as_late = [&](const ProblemRow& row) {
      const bool is_same_file = row.kind == offered.kind && row.record.location == offered.record.location;
      return is_same_file && version_of(row) >= version_of(offered);
    };
    if (std::ranges::any_of(present, is_as_late)) continue;
    write_problem_row(target, offered);
    ++count;
  }
  return count;
}

// A context in the target, and an objective. The target keeps one profile for each.
using Slot = std::pair<std::int64_t, std::string>;

std::int64_t hash_of_config(std::string_view config) {
  constexpr std::size_t digits = 15;  // The most that a signed 64-bit integer always holds.
  return std::stoll(Hasher().add(config).hex().substr(0, digits), nullptr, 16);
}

// A search confirms its winner against the best that its store knows, so a profile has beaten every earlier profile
// of a configuration that had been tried there. Merging trials hides what had been tried where, so this is written
// down first. Each entry only ever rises, which makes the order of merges irrelevant.
class Outranked {
 public:
  explicit Outranked(Database& target) : target_(target) {}

  // `owner` is the store that holds the profile.
  void add_beaten_by(const ProfileRow& row, Database& owner) {
    const Profile& profile = row.profile;
    const Slot slot(write_context(target_, profile.context), profile.objective);
    const std::int64_t own = hash_of_config(encode_sorted(profile.best.config));
    // A profile that came from an earlier merge has its own entry, and its store now has trials that it never saw.
    if (until_us(owner, {find_context(owner, profile.context).value(), profile.objective}, own) >= row.chosen_us)
      return;
    std::vector<std::int64_t> beaten{own};
    Statement tried = owner.prepare(
        "SELECT config FROM trial JOIN configuration k ON k.id = trial.configuration "
        "WHERE context = ? AND tried_us <= ?");
    for (tried.bind(find_context(owner, profile.context), row.chosen_us); tried.step();) {
      beaten.push_back(hash_of_config(tried.text()));
    }
    for (const std::int64_t config : beaten) raise(slot, config, row.chosen_us);
  }

  void add_all_of(Database& source, const ContextRow& context) {
    const std::int64_t id = write_context(target_, context.context);
    Statement row = source.prepare("SELECT objective, config_hash, until_us FROM outranked WHERE context = ?");
    for (row.bind(context.id); row.step();) {
      const Slot slot(id, row.text());
      const std::int64_t config = row.integer();
      raise(slot, config, row.integer());
    }
  }

  bool contains(const Slot& slot, const ProfileRow& row) const {
    return row.chosen_us < until_us(target_, slot, hash_of_config(encode_sorted(row.profile.best.config)));
  }

 private:
  static std::int64_t until_us(Database& database, const Slot& slot, std::int64_t config) {
    Statement row =
        database.prepare("SELECT until_us FROM outranked WHERE (context, objective, config_hash) = (?, ?, ?)");
    return row.bind(slot.first, slot.second, config).step() ? row.integer() : -1;
  }

  void raise(const Slot& slot, std::int64_t config, std::int64_t until_us) {
    target_
        .prepare(
            "INSERT INTO outranked VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET until_us = excluded.until_us "
            "WHERE excluded.until_us > until_us")
        .bind(slot.first, slot.second, config, until_us)
        .run();
  }

  Database& target_;
};

// Orders profiles that were never compared, such as those of shards: the best first. One whose configuration has
// failed, by the merged trials, comes last however fast it was, and before it one that the merged trials put past its
// --max-slowdown. Equal merit means the same profile.
auto merit_of(Database& target, const ProfileRow& row) {
  Profile profile = row.profile;
  if (profile.max_slowdown) profile.fastest_now_ms = read_fastest_time(target, profile.context);
  const std::optional<Trial> trial = read_trial(target, profile.context, profile.best.config);
  const std::optional<double> cost = Objective::parse(profile.objective).cost(profile.best.outcome);
  return std::tuple(trial && !trial->outcome.ok(), is_past_its_slowdown(profile),
                    cost.value_or(std::numeric_limits<double>::infinity()), -profile.trials, row.chosen_us,
                    encode_sorted(profile.best.config));
}

std::vector<ProfileRow> profiles_and_runners_up(Database& database, const StoredProblem& problem) {
  std::vector<ProfileRow> rows = read_profiles(database, problem, ProfileSet::all);
  std::ranges::move(read_profiles(database, problem, ProfileSet::runners_up), std::back_inserter(rows));
  return rows;
}

// The losers stay as runners-up, because a later merge may show that the winner failed or has been replaced.
// Returns whether the slot changed.
bool settle_slot(Database& target, const Slot& slot, const std::vector<const ProfileRow*>& present,
                 const std::vector<const ProfileRow*>& offered) {
  using Merit = decltype(merit_of(target, ProfileRow()));
  const Outranked outranked(target);
  std::map<Merit, const ProfileRow*> ranked;
  for (const auto* rows : {&present, &offered}) {
    for (const ProfileRow* row : *rows) {
      if (!outranked.contains(slot, *row)) ranked.emplace(merit_of(target, *row), row);
    }
  }
  const auto is_present = [&](const auto& entry) { return std::ranges::count(present, entry.second) > 0; };
  if (ranked.size() == present.size() && std::ranges::all_of(ranked, is_present) &&
      (ranked.empty() || ranked.begin()->second == present.front())) {
    return false;
  }

  delete_profile(target, slot.first, slot.second);
  delete_runners_up(target, slot.first, slot.second);
  for (const auto& [merit, row] : ranked) {
    (row == ranked.begin()->second ? write_profile : write_runner_up)(target, row->profile, row->chosen_us);
  }
  return true;
}

std::int64_t settle_profiles(Database& target, const std::vector<ProfileRow>& present,
                             const std::vector<ProfileRow>& offered) {
  struct Rivals {
    std::vector<const ProfileRow*> present;
    std::vector<const ProfileRow*> offered;
  };
  std::map<Slot, Rivals> slots;
  const auto rivals_of = [&](const ProfileRow& row) -> Rivals& {
    return slots[{write_context(target, row.profile.context), row.profile.objective}];
  };
  for (const ProfileRow& row : present) rivals_of(row).present.push_back(&row);
  for (const ProfileRow& row : offered) rivals_of(row).offered.push_back(&row);
  return std::ranges::count_if(slots, [&](const auto& entry) {
    return settle_slot(target, entry.first, entry.second.present, entry.second.offered);
  });
}

}  // namespace

void merge_problem(Database& target, Database& source, const std::string& problem, Merged& merged) {
  source.read([&] {
    const StoredProblem records = read_records(source, problem);
    merged.records += merge_records(target, source, problem);
    const std::vector<ProfileRow> present = profiles_and_runners_up(target, records);
    const std::vector<ProfileRow> offered = profiles_and_runners_up(source, records);
    Outranked outranked(target);
    for (const ProfileRow& row : present) outranked.add_beaten_by(row, target);
    for (const ProfileRow& row : offered) outranked.add_beaten_by(row, source);

    for (const ContextRow& context : read_contexts(source, records)) {
      outranked.add_all_of(source, context);
      const ContextRow in_target{write_context(target, context.context), context.context};
      read_trials(source, context.context, Detail::full, [&](const TrialRow& row) {
        merged.trials += merge_trial(target, in_target, row, merged.reordered) ? 1 : 0;
      });
    }
    merged.profiles += settle_profiles(target, present, offered);
  });
}

}  // namespace warpfit::db
