#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "capture/capture.hpp"
#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

class CaptureCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROGRAM", "WORD", request_.run.command, "After --, the program and its arguments");
    options.require("PROGRAM");
    capture::CaptureOptions& how = request_.options;
    options.list("--kernel", "NAME", request_.kernels, "A kernel to capture. Without it, the kernels are listed");
    options.text("-o,--output", "DIR", request_.folder,
                 "The folder for NAME.toml and its data. Default: NAME, or PROGRAM.warpfit for several kernels");
    options.integer("--skip", skip_, 0, "Let this many launches of the kernel pass first");
    options.text("--source", "FILE", how.source, "The file that defines a CUDA or HIP kernel");
    options.text("-p", "DIR", how.build, "Find that file and its options in DIR/compile_commands.json");
    options.list("-D", "NAME=VALUE", how.defines, "A macro that the file was compiled with");
    options.list("-I", "DIR", how.include_dirs, "An include folder that the file was compiled with");
    options.list("--parameter", "[KERNEL.]P=V,V", how.parameters,
                 "Make a macro, a constant or a template's argument a parameter");
    options.flag("--force", how.replace, "Replace the problem that is there, instead of adding a size to it");
    declare_format(options, format_);
  }

  int run() override {
    // A limit on file sizes must be an error that we can clean up after.
    std::signal(SIGXFSZ, SIG_IGN);
    request_.skip = static_cast<std::uint64_t>(skip_.value_or(0));
    if (format_ != "table") request_.run.output = capture::ProgramRun::Output::to_stderr;
    return request_.kernels.empty() ? list() : capture_named();
  }

 private:
  int list() const {
    if (skip_ || !request_.folder.empty() || !request_.options.parameters.empty()) {
      throw InputError("-o, --skip and --parameter go with --kernel. Without them, the program's kernels are listed");
    }
    const capture::KernelListing listing = list_kernels(request_.run);
    for (const std::string& text : listing.notices) notice(text);
    if (!listing.failure) print_kernels(listing.kernels);
    return exit_status(listing.exit, listing.failure);
  }

  int capture_named() const {
    const capture::ProgramCapture result = capture_named_kernels(request_, interruptible_environment());
    const bool has_several = result.kernels.size() > 1;
    const capture::CapturedKernel* last_failed = nullptr;
    for (const capture::CapturedKernel& kernel : result.kernels) {
      for (const std::string& text : kernel.notices) notice(has_several ? kernel.name + ": " + text : text);
      if (kernel.problem) continue;
      if (last_failed != nullptr) notice("error: " + last_failed->why_none);
      last_failed = &kernel;
    }
    print_problems(result.kernels);
    return exit_status(result.end ? result.end->exit : Exit(), last_failed != nullptr ? last_failed->failure : nullptr);
  }

  // A script must learn that its program failed, whatever became of the capture.
  int exit_status(const Exit& exit, const std::exception_ptr& failure) const {
    if (exit.code != 0) notice(fmt::format("{} ended with {}", request_.run.command.front(), exit.text()));
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      if (exit.code == 0) throw;
      notice(fmt::format("error: {}", error.what()));
    }
    return exit.code;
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
  void print_problems(const std::vector<capture::CapturedKernel>& kernels) const {
    Json list = Json::array();
    Table table{{"file", "size"}};
    for (const capture::CapturedKernel& kernel : kernels) {
      if (!kernel.problem) continue;
      const std::string size = kernel.problem->size.text();
      const std::string& file = kernel.problem->path;
      list.push_back({{"kernel", kernel.name}, {"file", file}, {"size", json_of(kernel.problem->size)}});
      table.rows.push_back({file, size});
      notice(fmt::format("wrote {} at {}. Next: warpfit tune {}{}", file, size, shell_quote(file),
                         kernel.problem->is_default_size ? "" : " --size " + size));
    }
    if (list.empty()) return;
    if (format_ == "json") print_json(kernels.size() == 1 ? list.front() : list);
    if (format_ == "csv") print_table(table, format_);
  }

  capture::CaptureRequest request_;
  std::optional<std::int64_t> skip_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_capture_command() { return std::make_unique<CaptureCommand>(); }

}  // namespace warpfit
