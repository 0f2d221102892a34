#include "capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capture/kernel_name.hpp"
#include "capture/unseen_launches.hpp"
#include "core/text.hpp"
#include "scaffold/parameter_option.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

class LaunchCapture {
 public:
  LaunchCapture(const CaptureRequest& request, const std::string& name)
      : run_(request.run),
        wanted_(request.launch),
        folder_(request.folder.empty() ? name : request.folder),
        problem_(folder_, name, request.replace),
        parameter_options_(request.parameter_options),
        options_(request.source),
        spool_(folder_),
        saved_(spool_.launch(0)) {
    const std::vector<std::string> earlier = problem_.earlier_parameters();
    if (parameter_options_.empty()) parameter_options_ = earlier;
    options_.parameters = parse_parameter_options(parameter_options_);
  }

  CaptureResult run() {
    const auto meanwhile = [this] { keep_failure([this] { answer_question(); }); };
    result_.exit = run_recording(run_, spool_, {{wanted_}}, meanwhile).exit;
    keep_failure([this] { write_problem(); });
    return std::move(result_);
  }

 private:
  void keep_failure(const std::function<void()>& step) {
    if (result_.failure) return;
    try {
      step();
    } catch (const fs::filesystem_error& error) {
      result_.failure = std::make_exception_ptr(
          JobError(fmt::format("cannot write the problem in {}: {}", folder_.string(), error.code().message())));
    } catch (const std::exception&) {
      result_.failure = std::current_exception();
    }
    // The program may be waiting for an answer.
    if (result_.failure) saved_.call_off();
  }

  void answer_question() {
    const std::optional<LaunchFacts> question = saved_.open_question();
    if (!question) return;
    source_ = read_kernel_source(*question, saved_, options_);
    saved_.answer(answer_for(source_->signature));
  }

  [[noreturn]] void explain_missing_launch() const {
    if (saved_.was_reached()) {
      throw JobError(
          fmt::format("the launch of {} was not saved whole: the program ended, or the disk is full", wanted_.kernel));
    }
    const std::vector<KernelUse> kernels = spool_.kernels();
    if (kernels.empty()) throw JobError(why_no_launch_was_seen(spool_));
    std::vector<std::string> names;
    std::vector<std::string> plain_names;
    std::uint64_t launches = 0;
    for (const KernelUse& use : kernels) {
      names.push_back(use.name);
      plain_names.push_back(split_kernel_name(use.name).plain);
      if (kernel_matches(use.name, source_name(wanted_.kernel))) launches += use.launches;
    }
    if (launches > 0) {
      throw JobError(
          fmt::format("no process launched {} more than {} times, so --skip {} leaves none; it ran {} times in all",
                      wanted_.kernel, wanted_.skip, wanted_.skip, launches));
    }
    const auto hidden = what_hides_launches(spool_);
    throw InputError(fmt::format("{}\nThe program launched:\n  {}{}",
                                 unknown_name("kernel", wanted_.kernel, plain_names), join(names, "\n  "),
                                 hidden ? "\n" + *hidden : ""));
  }

  void write_problem() {
    const std::optional<LaunchFacts> facts = saved_.facts();
    if (!facts) explain_missing_launch();
    CapturedLaunch launch;
    try {
      if (!facts->refused.empty()) throw JobError(facts->refused);
      if (!source_) source_ = read_kernel_source(*facts, saved_, options_);
      launch = interpret_launch(*facts, source_->signature, saved_.path());
    } catch (const JobError& error) {
      throw JobError(fmt::format("cannot capture {}: {}", wanted_.kernel, error.what()));
    }
    result_.problem = problem_.add(*facts, *source_, launch, parameter_options_, spool_.path());
    for (const auto* notices : {&source_->notices, &launch.notices, &result_.problem->notices}) {
      result_.notices.insert(result_.notices.end(), notices->begin(), notices->end());
    }
  }

  ProgramRun run_;
  WantedLaunch wanted_;
  fs::path folder_;
  ProblemFolder problem_;
  std::vector<std::string> parameter_options_;
  SourceOptions options_;
  SpoolFolder spool_;
  LaunchFolder saved_;
  std::optional<KernelSource> source_;
  CaptureResult result_;
};

}  // namespace

CaptureResult list_kernels(const ProgramRun& run) {
  const TemporaryFolder parent;
  const SpoolFolder spool(parent.path());
  CaptureResult result{.exit = run_listing(run, spool).exit, .kernels = spool.kernels()};
  const auto hidden = what_hides_launches(spool);
  if (hidden && result.kernels.empty()) {
    result.failure = std::make_exception_ptr(InputError(*hidden));
  } else if (hidden || result.kernels.empty()) {
    result.notices.push_back(why_no_launch_was_seen(spool));
  }
  return result;
}

CaptureResult capture_launch(const CaptureRequest& request) {
  const std::string name = split_kernel_name(source_name(request.launch.kernel)).plain;
  if (!is_identifier(name))
    throw InputError(fmt::format("--kernel takes a kernel's name, not '{}'", request.launch.kernel));
  // A simulation may run for hours, so what can be checked is checked first.
  for (const std::string& path : {request.source.file, request.source.build}) {
    if (!path.empty() && !fs::exists(path)) throw InputError({path}, "does not exist");
  }
  return LaunchCapture(request, name).run();
}

}  // namespace warpfit::capture
