#include "cli/program_options.hpp"

namespace warpfit {

void declare_program(Options& options, std::vector<std::string>& command, std::string& folder,
                     const std::string& help) {
  options.program(command, help);
  options.text("--dir", "DIR", folder, "With a program: the folder of its captured problems. Default: NAME.warpfit");
}

void declare_program_tuning(Options& options, program::ProgramRequest& request) {
  declare_program(options, request.command, request.folder,
                  "Tune this program's heaviest kernels, and time it before and after");
  options.integer("--top", request.choice.top, 1,
                  "With a program: tune its N heaviest kernels. Default: those that take 90% of the time, at most 10");
  options.list("--kernel", "NAME", request.choice.names, "With a program: tune this kernel. Repeat it for several");
  options.text("--check", "COMMAND", request.check,
               "With a program: a shell command that fails if a run's results are wrong. It reads the run's output");
  options.text("-p", "DIR", request.capture.build, "With a CUDA or HIP program: the folder of compile_commands.json");
  options.text("--source", "FILE", request.capture.source, "With a CUDA or HIP program: the file of its kernels");
  options.list("-D", "NAME=VALUE", request.capture.defines, "With --source: a macro that the file was compiled with");
  options.list("-I", "DIR", request.capture.include_dirs, "With --source: a folder of its headers");
  options.list("--parameter", "[KERNEL.]P=V,V", request.capture.parameters,
               "With a program: also tune this macro, constant or template argument");
}

bool has_program_options(const program::ProgramRequest& request) {
  const capture::CaptureOptions& capture = request.capture;
  const bool chooses_kernels = request.choice.top || !request.choice.names.empty();
  const bool describes_source =
      !capture.build.empty() || !capture.source.empty() || !capture.defines.empty() || !capture.include_dirs.empty();
  return chooses_kernels || describes_source || !capture.parameters.empty() || !request.folder.empty() ||
         !request.check.empty();
}

}  // namespace warpfit
