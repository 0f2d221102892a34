#include "db/failures.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/delivery.hpp"
#include "core/verified.hpp"
#include "db/definition.hpp"
#include "db/devices.hpp"
#include "db/encoding.hpp"
#include "db/rows.hpp"

namespace warpfit::db {
namespace {

class FailureReader {
 public:
  FailureReader(Database& database, const StoredProblem& problem, std::string schema)
      : database_(database), problem_(problem), schema_(std::move(schema)) {}

  std::vector<FailureRow> read() {
    Statement row =
        database_.prepare("SELECT t.context, t.configuration, t.status, t.changed_us FROM main.context c CROSS JOIN " +
                          schema_ + ".trial t ON t.context = c.id WHERE c.problem = ? AND t.status != 'ok'");
    // Most of the work is needed only for a problem that has failures at all.
    if (!row.bind(problem_.name).step()) return {};
    const Definition definition(problem_);
    read_candidates(definition.record());
    read_contexts();
    std::set<std::int64_t> contexts_seen;
    std::vector<FailureRow> failures;
    do {
      const std::int64_t context = row.integer();
      if (contexts_seen.insert(context).second) add_default_of(contexts_.at(context).context, definition);
      const auto candidate = candidates_.find(row.integer());
      if (candidate == candidates_.end()) continue;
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

  void add_candidate(const Configuration& config) {
    const std::string sql = "SELECT id FROM " + schema_ + ".configuration WHERE config = ?";
    if (const std::int64_t id = database_.integer(sql, encode_sorted(config)); id != 0) candidates_.emplace(id, config);
  }

  void add_default_of(const Context& context, const Definition& definition) {
    add_candidate(definition.default_at(context.size, definition.facts_of(context.device)));
  }

  void read_candidates(const ProblemRecord& record) {
    add_candidate(record.defaults);
    Statement row = database_.prepare(
        "SELECT config FROM main.context c JOIN main.profile p ON p.context = c.id WHERE problem = ?1 "
        "UNION SELECT config FROM main.fallback WHERE problem = ?1");
    for (row.bind(problem_.name); row.step();) {
      const Configuration config = read_values(row, record.defaults);
      add_candidate(config);
      // A lookup may give another configuration than the stored one.
      for (const Configuration& form :
           {with_parameters_of(record.defaults, config, true), with_parameters_of(record.defaults, config, false),
            with_no_argument_fixed(record, config)}) {
        if (!(form == config)) add_candidate(form);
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

  static bool could_clear(const Context& other, const Context& failed) {
    if (!is_verified(other) || other.fingerprint != failed.fingerprint) return false;
    // A context of format 1 does not name its reference.
    if (!failed.reference.empty() && !(other.reference == failed.reference)) return false;
    return same_hardware(failed.device, other.device);
  }

  // A driver or a compiler may have been at fault, so the latest verified run of the same source decides. Nothing
  // clears a program's own rejection, which may rest on a check that the next job does not make.
  void find_later_success(FailureRow& row, std::int64_t failed_us) const {
    const Context& failed = row.failure.context;
    if (!is_verified(failed)) return;
    for (const std::int64_t id : by_size_.at(failed.size.key())) {
      if (id == row.context || !could_clear(contexts_.at(id).context, failed)) continue;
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

std::vector<FailureRow> read_failures(Database& database, const StoredProblem& problem, const std::string& schema) {
  return FailureReader(database, problem, schema).read();
}

}  // namespace warpfit::db
