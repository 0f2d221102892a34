#include "cli/program_commands.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "cli/output.hpp"
#include "cli/program_report.hpp"
#include "program/run_program.hpp"
#include "system/signals.hpp"

namespace warpfit {
namespace {

[[noreturn]] void become_program(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // An ignored signal would stay ignored in the program.
  std::signal(SIGXFSZ, SIG_DFL);
  execvp(arguments.front(), arguments.data());
  throw InputError(fmt::format("cannot run {}: {}", command.front(), std::generic_category().message(errno)));
}

// A shell or a batch system tells a signal from an exit status.
void end_by_signal(int signal) {
  // Our core file would replace the program's.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int tune_whole_program(program::ProgramRequest request, SessionObserver& progress, const std::string& format) try {
  request.output_to_stderr = format != "table";
  catch_termination();
  const WorkerSettings worker{.stop = catch_interrupts()};
  print_program_summary(program::tune_program(request, progress, worker), request, format);
  return 0;
} catch (const Interrupted&) {
  notice("what was captured and measured is kept, and the same command resumes");
  throw;
}

int run_whole_program(const std::vector<std::string>& command, const std::string& folder, const std::string& db) {
  const program::ProgramFolder place(folder, command);
  const program::Substitution plan = program::plan_substitution(place, db, {.notice = notice});
  if (plan.rows.empty()) {
    print_unchanged(plan.unchanged, command.front());
    become_program(command);
  }
  program::SubstitutedEnd end;
  try {
    end = program::run_with_winners(command, place, plan.rows);
  } catch (const std::runtime_error& error) {
    // A full disk, for example, leaves no room for the winners, and must not keep a simulation from starting.
    notice(error.what());
    print_unchanged({}, command.front());
    become_program(command);
  }
  // The program's status stands, even if whoever read our messages has gone.
  std::signal(SIGPIPE, SIG_IGN);
  print_substitutions(end, plan.unchanged);
  if (end.exit.signal != 0) end_by_signal(end.exit.signal);
  return end.exit.code;
}

}  // namespace warpfit
