#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "capture/capture.hpp"
#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

class CaptureCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROGRAM", "WORD", request_.run.command, "After --, the program and its arguments");
    options.require("PROGRAM");
    options.text("--kernel", "NAME", request_.launch.kernel,
                 "The kernel to capture. Without it, the kernels are listed");
    options.text("-o,--output", "DIR", request_.folder, "The folder for NAME.toml and its data. Default: NAME");
    options.integer("--skip", skip_, 0, "Let this many launches of the kernel pass first");
    options.text("--source", "FILE", request_.source.file, "The file that defines a CUDA or HIP kernel");
    options.text("-p", "DIR", request_.source.build, "Take that file's options from DIR/compile_commands.json");
    options.list("-D", "NAME=VALUE", request_.source.defines, "A macro that the file was compiled with");
    options.list("-I", "DIR", request_.source.include_dirs, "An include folder that the file was compiled with");
    options.list("--parameter", "P=V,V", request_.parameter_options,
                 "Make a macro or a template's argument a parameter");
    options.flag("--force", request_.replace, "Replace the problem that is there, instead of adding a size to it");
    declare_format(options, format_);
  }

  int run() override {
    // A limit on file sizes must be an error that we can clean up after.
    std::signal(SIGXFSZ, SIG_IGN);
    request_.launch.skip = static_cast<std::uint64_t>(skip_.value_or(0));
    if (format_ != "table") request_.run.output = capture::ProgramRun::Output::to_stderr;
    const bool lists = request_.launch.kernel.empty();
    if (lists && (skip_ || !request_.folder.empty() || !request_.parameter_options.empty())) {
      throw InputError("-o, --skip and --parameter go with --kernel. Without them, the program's kernels are listed");
    }
    const capture::CaptureResult result = lists ? list_kernels(request_.run) : capture_launch(request_);
    for (const std::string& text : result.notices) notice(text);
    if (result.exit.code != 0)
      notice(fmt::format("{} ended with {}", request_.run.command.front(), result.exit.text()));
    if (result.failure) return report_failure(result);
    lists ? print_kernels(result.kernels) : print_problem(result);
    return result.exit.code;
  }

 private:
  // A script must learn that its program failed, whatever became of the capture.
  static int report_failure(const capture::CaptureResult& result) {
    try {
      std::rethrow_exception(result.failure);
    } catch (const std::exception& error) {
      if (result.exit.code == 0) throw;
      notice(fmt::format("error: {}", error.what()));
    }
    return result.exit.code;
  }

  void print_kernels(const std::vector<capture::KernelUse>& kernels) const {
    Json list = Json::array();
    Table table{{"kernel", "launches", "time_ms"}};
    for (const capture::KernelUse& use : kernels) {
      list.push_back({{"kernel", use.name}, {"launches", use.launches}, {"time_ms", use.time_ms}});
      table.rows.push_back({use.name, std::to_string(use.launches), short_number(use.time_ms)});
    }
    if (format_ == "json") {
      print_json(list);
    } else if (!kernels.empty() || format_ == "csv") {
      print_table(table, format_);
    }
  }

  // With a table, standard output is the program's alone.
  void print_problem(const capture::CaptureResult& result) const {
    const capture::WrittenProblem& problem = *result.problem;
    if (format_ == "json") print_json({{"file", problem.path}, {"size", json_of(NamedValues::parse(problem.size))}});
    if (format_ == "csv") print_table({{"file", "size"}, {{problem.path, problem.size}}}, format_);
    notice(fmt::format("wrote {} at {}. Next: warpfit tune {}{}", problem.path, problem.size, shell_quote(problem.path),
                       problem.is_default_size ? "" : " --size " + problem.size));
  }

  capture::CaptureRequest request_;
  std::optional<std::int64_t> skip_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_capture_command() { return std::make_unique<CaptureCommand>(); }

}  // namespace warpfit
