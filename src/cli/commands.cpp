#include "cli/command.hpp"

namespace warpfit {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_devices_command();
std::unique_ptr<Command> make_inspect_command();
std::unique_ptr<Command> make_space_command();
std::unique_ptr<Command> make_tune_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_problems_command();
std::unique_ptr<Command> make_query_command();
std::unique_ptr<Command> make_portability_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_import_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_db_merge_command();
std::unique_ptr<Command> make_db_check_command();
std::unique_ptr<Command> make_db_prune_command();
std::unique_ptr<Command> make_init_command();
std::unique_ptr<Command> make_capture_command();
std::unique_ptr<Command> make_completion_command();
std::unique_ptr<Command> make_manual_command();

std::vector<CommandEntry> all_commands() {
  return {
      {"tune", "Search for the best configuration, verify and confirm it, and store it", make_tune_command},
      {"run", "Verify and time one configuration", make_run_command},
      {"check", "Verify and time stored profiles again; fail if one is wrong, stale or slower", make_check_command},
      {"query", "Print profiles, the one that answers for a device and size, or trials", make_query_command},
      {"export", "Write profiles as a header, a source file or another format", make_export_command},
      {"inspect", "Show the registers, spills, occupancy and code of variants, with no GPU", make_inspect_command},
      {"devices", "List what can be tuned on, and why the rest cannot", make_devices_command},
      {"space", "Count or list the valid configurations, and say what each constraint removes", make_space_command},
      {"portability", "Say what one configuration costs across devices and sizes", make_portability_command},
      {"report", "Write the results as one HTML page", make_report_command},
      {"import", "Store other tuners' results", make_import_command},
      {"problems", "List the built-in problems, or print one's file", make_problems_command},
      {"db merge", "Bring other stores into this one", make_db_merge_command},
      {"db check", "Verify every page and row of the store", make_db_check_command},
      {"db prune", "Remove trials of old source and profiles that were replaced", make_db_prune_command},
      {"init", "Write a problem file from a kernel's signature", make_init_command},
      {"capture", "List a running program's kernels, or make one launch into a problem file", make_capture_command},
      {"completion", "Print the script that completes these commands in a shell", make_completion_command},
      {"manual", "Print the manual page, for `man -l -`", make_manual_command},
  };
}

}  // namespace warpfit
