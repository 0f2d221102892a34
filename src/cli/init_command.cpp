#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "scaffold/draft.hpp"
#include "scaffold/parameter_option.hpp"
#include "source/sources.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

class InitCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("KERNEL_FILE", "FILE", source_, "CUDA, HIP or OpenCL source");
    options.require("KERNEL_FILE");
    options.text("--kernel", "NAME", kernel_,
                 "Which kernel or template instance, as in 'flux<double>'. Default: the first");
    options.text("-p", "DIR", build_, "Take include folders, macros and options from DIR/compile_commands.json");
    options.list("-I", "DIR", include_dirs_, "Also look for headers in this folder. Repeatable");
    options.list("-D", "NAME=VALUE", macros_, "Define a macro that is not tuned. Repeatable");
    options.list("--parameter", "P=V,V", parameters_, "Declare a parameter and its values. Repeatable");
    options.text("-o,--output", "FILE", output_, "Default: beside the kernel, as .toml. A dash is standard output");
    options.flag("--force", force_, "Replace a file that is already there");
  }

  int run() override {
    DraftRequest request{.source = {fs::absolute(source_).lexically_normal(), read_text(source_, most_source_bytes)},
                         .kernel = kernel_,
                         .build = build_flags(),
                         .parameters = parse_parameter_options(parameters_)};
    if (output_.empty()) output_ = fs::path(source_).replace_extension(".toml");
    if (output_ != "-" && fs::exists(output_)) {
      if (fs::equivalent(output_, source_)) throw InputError({output_}, "this is the kernel itself");
      if (!force_) throw InputError({output_}, "this file exists; --force replaces it");
    }
    request.location =
        fs::absolute(output_ == "-" ? fs::path(source_).filename().replace_extension(".toml") : fs::path(output_));
    const Draft draft = draft_problem(request, interruptible_environment().worker);
    const std::string& doubt = draft.problem.unconfirmed_launch;
    if (!doubt.empty()) {
      notice(
          fmt::format("warning: the launch could not be confirmed: {}. `warpfit capture` records a real launch from "
                      "your program. This draft's results are not exported until you have settled its launch",
                      doubt));
    }
    for (const std::string& text : draft.notices) notice(text);
    const std::string text = problem_file_text(draft.problem, draft.comments);
    if (output_ == "-") {
      fmt::print("{}", text);
      return 0;
    }
    write_file_atomically(output_, text);

    fmt::print("Wrote {}.{}\n", output_, draft.problem.guesses.empty() ? "" : " Left to fill in:");
    for (const std::string& guess : draft.problem.guesses) fmt::print("  {}\n", guess);
    if (doubt.empty()) fmt::print("Then: warpfit tune {}\n", shell_quote(output_));
    return 0;
  }

 private:
  BuildFlags build_flags() const {
    BuildFlags flags = build_.empty() ? BuildFlags() : read_build_flags(build_, source_);
    if (!flags.notice.empty()) notice(flags.notice);
    for (const std::string& folder : include_dirs_) {
      if (!fs::is_directory(folder)) throw InputError({folder}, "-I needs a folder, and this is not one");
      flags.include_dirs.push_back(fs::canonical(folder));
    }
    for (const std::string& macro : macros_) flags.options.push_back("-D" + macro);
    return flags;
  }

  std::string source_;
  std::string kernel_;
  std::string build_;
  std::vector<std::string> include_dirs_;
  std::vector<std::string> macros_;
  std::vector<std::string> parameters_;
  std::string output_;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> make_init_command() { return std::make_unique<InitCommand>(); }

}  // namespace warpfit
