#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "backends/registry.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "frontend/front_end_process.hpp"
#include "measure/channel.hpp"
#include "measure/messages.hpp"
#include "measure/worker_main.hpp"
#include "problems/problem_kind.hpp"
#include "scaffold/trial_run.hpp"
#include "system/stop_token.hpp"

namespace {

// The next file to be opened would take the number of a closed standard stream, and notices would be written into it.
// These placeholders are read-only, so writing to a closed stream still fails.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace warpfit;
  occupy_standard_streams();
  // Past `ulimit -f` a write then fails as on a full disk, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    serve_front_end(argc, argv);
    serve_trial_run(argc, argv);
    if (argc == 3 && std::string_view(argv[1]) == worker_argument) worker_main(argv[2], make_backends(), make_workload);
    const std::unique_ptr<Command> command = parse_command_line(argc, argv);
    const int status = command ? command->run() : 0;
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw JobError("cannot write the results to standard output");
    return status;
  } catch (const Interrupted&) {
    notice("interrupted");
    return 130;
  } catch (const std::exception&) {
    const RemoteError error = current_remote_error();
    notice("error: " + error.message);
    return error.bad_input ? 2 : 1;
  }
}
