#include "db/failures.hpp"

#include <algorithm>
#include <map>

#include "db/devices.hpp"
#include "db/encoding.hpp"
#include "db/rows.hpp"

namespace warpfit::db {
namespace {

class FailureReader {
 public:
  FailureReader(Database& database, const StoredProblem& problem, std::string schema)
      : database_(database), problem_(problem), schema_(std::move(schema)) {}

  std::vector<FailureRow> read(const Configuration& defaults) {
    Statement row =
        database_.prepare("SELECT t.context, t.configuration, t.status, t.changed_us FROM main.context c CROSS JOIN " +
                          schema_ + ".trial t ON t.context = c.id WHERE c.problem = ? AND t.status != 'ok'");
    // Most of the work is needed only for a problem that has failures at all.
    if (!row.bind(problem_.name).step()) return {};
    read_candidates(defaults);
    std::vector<FailureRow> failures;
    do {
      const std::int64_t context = row.integer();
      const auto candidate = candidates_.find(row.integer());
      if (candidate == candidates_.end()) continue;
      if (contexts_.empty()) read_contexts();
      const std::optional<Status> status = parse_status(row.text());
      if (!status) throw DamagedStore(database_.path(), "a trial has an unknown status");
      failures.push_back({{contexts_.at(context).context, candidate->second, *status}, context, candidate->first});
      find_later_success(failures.back(), row.integer());
    } while (row.step());

    std::ranges::sort(failures, {}, [&](const FailureRow& one) {
      return std::pair(contexts_.at(one.context).position, one.failure.config.key());
    });
    return failures;
  }

 private:
  struct StoredContext {
    Context context;
    std::size_t position = 0;
  };

  void read_candidates(const Configuration& defaults) {
    const auto add = [&](const Configuration& config) {
      const std::string sql = "SELECT id FROM " + schema_ + ".configuration WHERE config = ?";
      if (const std::int64_t id = database_.integer(sql, encode_sorted(config)); id != 0)
        candidates_.emplace(id, config);
    };
    add(defaults);
    Statement row = database_.prepare(
        "SELECT config FROM main.context c JOIN main.profile p ON p.context = c.id WHERE problem = ?1 AND active "
        "UNION SELECT config FROM main.fallback WHERE problem = ?1");
    for (row.bind(problem_.name); row.step();) {
      const Configuration config = read_values(row, defaults);
      add(config);
      // If the problem has gained or lost a parameter, a lookup gives another configuration than the stored one.
      for (const bool measured : {true, false}) {
        if (const Configuration now = with_parameters_of(defaults, config, measured); !(now == config)) add(now);
      }
    }
  }

  void read_contexts() {
    const std::string columns(context_columns);
    Statement row =
        database_.prepare("SELECT id, " + columns + " FROM main.context WHERE problem = ? ORDER BY " + columns);
    for (row.bind(problem_.name); row.step();) {
      const std::int64_t id = row.integer();
      const auto& [entry, is_new] = contexts_.emplace(id, StoredContext{read_context(row, problem_), contexts_.size()});
      by_size_[entry->second.context.size.key()].push_back(id);
    }
  }

  // A driver or a compiler may have been at fault, so the latest verified run of the same source decides.
  void find_later_success(FailureRow& row, std::int64_t failed_us) const {
    const Context& failed = row.failure.context;
    if (failed.origin != Origin::measured) return;
    for (const std::int64_t id : by_size_.at(failed.size.key())) {
      const Context& other = contexts_.at(id).context;
      if (id == row.context || other.origin != Origin::measured || other.fingerprint != failed.fingerprint ||
          (other.timing == online_timing && failed.timing != online_timing) ||
          !same_hardware(failed.device, other.device)) {
        continue;
      }
      const std::int64_t tried_us = database_.integer(
          "SELECT changed_us FROM " + schema_ +
              ".trial INDEXED BY trial_by_configuration WHERE context = ? AND configuration = ? AND status = 'ok'",
          id, row.configuration);
      const std::int64_t confirmed_us =
          database_.integer("SELECT max(chosen_us) FROM main.profile WHERE context = ? AND config = ? AND active", id,
                            encode_sorted(row.failure.config));
      if (std::max(tried_us, confirmed_us) <= failed_us) continue;
      row.failure.worked_since = true;
      if (tried_us > failed_us) row.context_of_success = id;
      return;
    }
  }

  Database& database_;
  const StoredProblem& problem_;
  std::string schema_;
  std::map<std::int64_t, Configuration> candidates_;
  std::map<std::int64_t, StoredContext> contexts_;
  std::map<std::string, std::vector<std::int64_t>> by_size_;
};

}  // namespace

std::vector<FailureRow> read_failures(Database& database, const StoredProblem& problem, const std::string& schema,
                                      const Configuration* defaults) {
  return FailureReader(database, problem, schema)
      .read(defaults != nullptr ? *defaults : record_for(problem, Origin::measured).defaults);
}

}  // namespace warpfit::db
