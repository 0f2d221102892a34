// warpfit db merge, check and prune.
#include <nlohmann/json.hpp>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "db/maintenance.hpp"

namespace warpfit {
namespace {

// An object, or an array of objects with the same keys, as JSON or as a row each.
void print_records(const Json& records, const std::string& format) {
  if (format == "json") return print_json(records);
  Table table;
  for (const Json& record : records.is_array() ? records : Json::array({records})) {
    table.header.clear();
    table.rows.emplace_back();
    for (const auto& [key, value] : record.items()) {
      if (value.is_array()) continue;
      table.header.push_back(key);
      table.rows.back().push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  print_table(table, format);
}

class DbCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_db(options, db_);
    declare_format(options, format_);
  }

 protected:
  std::string db_;
  std::string format_;
};

class MergeCommand final : public DbCommand {
 public:
  void declare(Options& options) override {
    options.list("FILE", "FILE", files_, "Stores to bring into this one; they are left as they are");
    options.require("FILE");
    DbCommand::declare(options);
  }

  int run() override {
    Json records = Json::array();
    for (const MergeReport& report : merge_stores(db_, files_)) {
      records.push_back({{"file", report.file}, {"new_trials", report.trials}, {"new_profiles", report.profiles}});
    }
    print_records(records, format_);
    return 0;
  }

 private:
  std::vector<std::string> files_;
};

class CheckStoreCommand final : public DbCommand {
 public:
  int run() override {
    const CheckReport report = check_store(db_);
    print_records({{"ok", report.damage.empty()},
                   {"problems", report.problems},
                   {"trials", report.trials},
                   {"profiles", report.profiles},
                   {"stale_profiles", report.stale_profiles},
                   {"damage", report.damage},
                   {"warnings", report.warnings}},
                  format_);
    for (const std::string& warning : report.warnings) notice(warning);
    for (const std::string& finding : report.damage) notice(finding);
    if (report.damage.empty()) return 0;
    throw JobError(db_ + " is damaged. Restore a copy, or keep this file and tune into a new one");
  }
};

class PruneCommand final : public DbCommand {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "PROBLEM", problems_, "Default: all in the store");
    options.flag("--dry-run", dry_run_, "Count, and remove nothing");
    DbCommand::declare(options);
  }

  int run() override {
    const std::vector<std::string> problems = stored_problems(Store::open_for_reading(db_), problems_);
    const PruneReport report = prune_store(db_, problems, dry_run_);
    print_records({{"stale_trials", report.trials}, {"replaced_profiles", report.profiles}, {"removed", !dry_run_}},
                  format_);
    return 0;
  }

 private:
  std::vector<std::string> problems_;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_db_merge_command() { return std::make_unique<MergeCommand>(); }
std::unique_ptr<Command> make_db_check_command() { return std::make_unique<CheckStoreCommand>(); }
std::unique_ptr<Command> make_db_prune_command() { return std::make_unique<PruneCommand>(); }

}  // namespace warpfit
