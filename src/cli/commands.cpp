#include "cli/command.hpp"

namespace warpfit {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_devices_command();
std::unique_ptr<Command> make_inspect_command();
std::unique_ptr<Command> make_signature_command();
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
      {"tune",
       "Make a program or a problem faster, and store the winners",
       {"tune -- ./simulation input.ini", "tune flux.toml --size n=4096 --time-limit 5m"},
       make_tune_command},
      {"run",
       "Run a program with its winners, or time one configuration",
       {"run -- ./simulation input.ini", "run flux.toml --set BLOCK=256"},
       make_run_command},
      {"capture",
       "Make a running program's launches into problem files",
       {"capture -- ./simulation", "capture --kernel flux -p build -o flux -- ./simulation"},
       make_capture_command},
      {"init",
       "Draft a problem file from a kernel's source",
       {"init solver.cu --kernel flux -p build"},
       make_init_command},
      {"query",
       "Show the best configuration for a device and size",
       {"query flux --device cuda --size n=4096 --explain", "query flux --top 10"},
       make_query_command},
      {"export",
       "Write winners as a patch, a header or another format",
       {"export --as patch -o tuned.patch", "export flux -o tuned.hpp"},
       make_export_command},
      {"report", "Write the results as one HTML page", {"report -o report.html"}, make_report_command},
      {"check", "Fail if a stored winner is now wrong, stale or slower", {"check flux.toml"}, make_check_command},
      {"devices", "List what can be tuned on, and why the rest cannot", {"devices"}, make_devices_command},
      {"problems", "List the built-in problems, or print one's file", {"problems gemm"}, make_problems_command},
      {"space", "Count or list a problem's valid configurations", {"space flux.toml --list"}, make_space_command},
      {"inspect",
       "Show variants' registers and code, with no GPU",
       {"inspect flux.toml --arch sm_90"},
       make_inspect_command},
      {"signature",
       "Show the arguments that a problem's kernels take",
       {"signature flux.toml"},
       make_signature_command},
      {"portability",
       "Say what one configuration costs across devices",
       {"portability flux --advice"},
       make_portability_command},
      {"import", "Store other tuners' results", {"import kernel_tuner_cache.json"}, make_import_command},
      {"db merge", "Bring other stores into this one", {"db merge node1.db node2.db"}, make_db_merge_command},
      {"db check", "Verify every page and row of the store", {"db check --db results.db"}, make_db_check_command},
      {"db prune", "Remove trials of old source, and replaced profiles", {"db prune"}, make_db_prune_command},
      {"completion",
       "Print the script that completes commands in a shell",
       {"completion bash"},
       make_completion_command},
      {"manual", "Print the manual page", {"manual | man -l -"}, make_manual_command},
  };
}

}  // namespace warpfit
