#include <cstdio>
#include <string_view>

#include "backends/registry.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "measure/channel.hpp"
#include "measure/messages.hpp"
#include "measure/worker_main.hpp"
#include "system/signals.hpp"
#include "variants/catalog.hpp"

int main(int argc, char** argv) {
  using namespace warpfit;
  try {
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
    const RemoteError refusal = current_remote_error();
    notice("error: " + refusal.message);
    return refusal.bad_input ? 2 : 1;
  }
}
