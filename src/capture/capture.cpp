#include "capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "capture/kernel_name.hpp"
#include "capture/protocol.hpp"
#include "capture/static_runtime.hpp"
#include "core/text.hpp"
#include "scaffold/parameter_option.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// NVIDIA's own libraries hold a static runtime too, and their users cannot change that.
std::optional<std::string> object_with_static_runtime(const SpoolFolder& spool) {
  constexpr std::array vendors_own = {"libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
                                      "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libnvjpeg"};
  for (const std::string& path : spool.loaded_objects()) {
    const std::string name = fs::path(path).filename();
    const auto is_named = [&name](const char* start) { return name.starts_with(start); };
    if (std::ranges::none_of(vendors_own, is_named) && links_cuda_statically(path)) return path;
  }
  return std::nullopt;
}

std::string why_no_launch_was_seen(const SpoolFolder& spool) {
  if (const auto path = object_with_static_runtime(spool)) return static_runtime_advice(*path);
  return "no launch was seen. warpfit sees launches through an OpenCL loader that has layers, such as ocl-icd 2.3, "
         "and through a shared CUDA or HIP runtime, but not through the driver's API";
}

class LaunchCapture {
 public:
  LaunchCapture(const CaptureRequest& request, const std::string& name)
      : run_(request.run),
        folder_(request.folder.empty() ? name : request.folder),
        problem_(folder_, name, request.replace),
        parameter_options_(request.parameter_options),
        options_(request.source),
        spool_(folder_) {
    const std::vector<std::string> earlier = problem_.earlier_parameters();
    if (parameter_options_.empty()) parameter_options_ = earlier;
    options_.parameters = parse_parameter_options(parameter_options_);
  }

  CaptureResult run() {
    result_.exit = run_with_capture(run_, spool_.path(), [this] { keep_failure([this] { answer_question(); }); });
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
    // The program may be waiting for an answer. Removing its question calls it off, even on a full disk.
    std::error_code ignored;
    if (result_.failure) fs::remove(spool_.launch_file(question_file), ignored);
  }

  void answer_question() {
    const std::optional<LaunchFacts> question = source_ ? std::nullopt : spool_.facts_in(question_file);
    if (!question) return;
    source_ = read_kernel_source(*question, spool_, options_);
    write_file_atomically(spool_.launch_file(answer_file), records_text(answer_for(source_->signature)));
  }

  [[noreturn]] void explain_missing_launch() const {
    if (fs::exists(spool_.launch_file(""))) {
      throw JobError(
          fmt::format("the launch of {} was not saved whole: the program ended, or the disk is full", run_.kernel));
    }
    const std::vector<KernelUse> kernels = spool_.kernels();
    if (kernels.empty()) throw JobError(why_no_launch_was_seen(spool_));
    std::vector<std::string> names;
    std::vector<std::string> plain_names;
    std::uint64_t launches = 0;
    for (const KernelUse& use : kernels) {
      names.push_back(use.name);
      plain_names.push_back(split_kernel_name(use.name).plain);
      if (kernel_matches(use.name, source_name(run_.kernel))) launches += use.launches;
    }
    if (launches > 0) {
      throw JobError(
          fmt::format("no process launched {} more than {} times, so --skip {} leaves none; it ran {} times in all",
                      run_.kernel, run_.skip, run_.skip, launches));
    }
    const auto hidden = object_with_static_runtime(spool_);
    throw InputError(fmt::format("{}\nThe program launched:\n  {}{}", unknown_name("kernel", run_.kernel, plain_names),
                                 join(names, "\n  "), hidden ? "\n" + static_runtime_advice(*hidden) : ""));
  }

  void write_problem() {
    const std::optional<LaunchFacts> facts = spool_.facts_in(facts_file);
    if (!facts) explain_missing_launch();
    CapturedLaunch launch;
    try {
      if (!facts->refused.empty()) throw JobError(facts->refused);
      if (!source_) source_ = read_kernel_source(*facts, spool_, options_);
      launch = interpret_launch(*facts, source_->signature, spool_.launch_file(""));
    } catch (const JobError& error) {
      throw JobError(fmt::format("cannot capture {}: {}", run_.kernel, error.what()));
    }
    result_.problem = problem_.add(*facts, *source_, launch, parameter_options_, spool_.path());
    for (const auto* notices : {&source_->notices, &launch.notices, &result_.problem->notices}) {
      result_.notices.insert(result_.notices.end(), notices->begin(), notices->end());
    }
  }

  ProgramRun run_;
  fs::path folder_;
  ProblemFolder problem_;
  std::vector<std::string> parameter_options_;
  SourceOptions options_;
  SpoolFolder spool_;
  std::optional<KernelSource> source_;
  CaptureResult result_;
};

}  // namespace

CaptureResult list_kernels(const ProgramRun& run) {
  const TemporaryFolder parent;
  const SpoolFolder spool(parent.path());
  CaptureResult result{.exit = run_with_capture(run, spool.path(), [] {}), .kernels = spool.kernels()};
  const auto hidden = object_with_static_runtime(spool);
  if (hidden && result.kernels.empty()) {
    result.failure = std::make_exception_ptr(InputError(static_runtime_advice(*hidden)));
  } else if (hidden || result.kernels.empty()) {
    result.notices.push_back(why_no_launch_was_seen(spool));
  }
  return result;
}

CaptureResult capture_launch(const CaptureRequest& request) {
  const std::string name = split_kernel_name(source_name(request.run.kernel)).plain;
  if (!is_identifier(name))
    throw InputError(fmt::format("--kernel takes a kernel's name, not '{}'", request.run.kernel));
  // A simulation may run for hours, so what can be checked is checked first.
  for (const std::string& path : {request.source.file, request.source.build}) {
    if (!path.empty() && !fs::exists(path)) throw InputError({path}, "does not exist");
  }
  return LaunchCapture(request, name).run();
}

}  // namespace warpfit::capture
