#include "capture/recording_session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capture/kernel_name.hpp"
#include "capture/unseen_launches.hpp"
#include "core/text.hpp"
#include "scaffold/parameter_option.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// [KERNEL.]P=V,V
struct ParameterOption {
  std::string kernel;
  std::string assignment;

  explicit ParameterOption(const std::string& option) : assignment(option) {
    const std::size_t dot = option.substr(0, option.find('=')).rfind('.');
    if (dot == std::string::npos) return;
    kernel = option.substr(0, dot);
    assignment = option.substr(dot + 1);
  }

  std::string name() const { return std::string(trim(assignment.substr(0, assignment.find('=')))); }
};

// Whatever a step threw, as an InputError or a JobError. An interruption passes through.
std::exception_ptr failure_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const fs::filesystem_error& error) {
    return std::make_exception_ptr(
        JobError(fmt::format("cannot write {}: {}", error.path1().string(), error.code().message())));
  } catch (const std::runtime_error&) {
    return std::current_exception();
  }
  return nullptr;
}

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

void check_options(const CaptureOptions& options) {
  for (const std::string& path : {options.source, options.build}) {
    if (!path.empty() && !fs::exists(path)) throw InputError({path}, "does not exist");
  }
  std::map<std::string, std::vector<std::string>> by_kernel;
  for (const std::string& text : options.parameters) {
    const ParameterOption option(text);
    by_kernel[option.kernel].push_back(option.assignment);
  }
  for (const auto& [kernel, assignments] : by_kernel) parse_parameter_options(assignments);
}

std::vector<std::string> parameter_options_for(const std::string& kernel, const CaptureOptions& options) {
  // One that names the kernel takes the place of one for any.
  std::vector<ParameterOption> chosen;
  for (const std::string& text : options.parameters) {
    const ParameterOption option(text);
    if (!option.kernel.empty() && !kernel_matches(kernel, option.kernel)) continue;
    const auto same = std::ranges::find(chosen, option.name(), &ParameterOption::name);
    if (same == chosen.end()) {
      chosen.push_back(option);
    } else if (!option.kernel.empty()) {
      *same = option;
    }
  }
  std::vector<std::string> assignments(chosen.size());
  std::ranges::transform(chosen, assignments.begin(), &ParameterOption::assignment);
  return assignments;
}

RecordingSession::RecordingSession(const fs::path& folder, const CaptureOptions& options, WhenItDiffers policy,
                                   std::set<std::string> in_use, const Environment& environment)
    : folder_(folder),
      options_(options),
      policy_(policy),
      in_use_(std::move(in_use)),
      environment_(environment),
      spool_(folder),
      devices_(environment.worker) {}

const KernelSource& RecordingSession::source_of(const LaunchFacts& facts, const LaunchFolder& saved) {
  // An OpenCL launch's offset becomes part of its source.
  const std::string key = fmt::format("{} {} {} {}", facts.code, facts.offset[0], facts.offset[1], facts.offset[2]);
  if (!sources_.contains(key) && !source_failures_.contains(key)) {
    const std::exception_ptr failure = failure_of([&] {
      sources_.emplace(key, find_kernel_source(facts, saved, options_, devices_.of(facts.api, facts.device)));
    });
    if (failure) source_failures_.emplace(key, failure);
  }
  if (source_failures_.contains(key)) std::rethrow_exception(source_failures_.at(key));
  return sources_.at(key);
}

void RecordingSession::answer_questions(std::size_t launches) {
  for (std::size_t index = 0; index < launches; ++index) {
    const LaunchFolder saved = spool_.launch(index);
    try {
      const std::optional<LaunchFacts> question = saved.open_question();
      if (question) saved.answer(answer_for(source_of(*question, saved).signature));
    } catch (const std::exception&) {
      called_off_.emplace(index, std::current_exception());
      saved.call_off();  // The program is waiting.
    }
  }
}

void RecordingSession::explain_missing_launch(const WantedLaunch& wanted, const LaunchFolder& saved) const {
  if (saved.was_reached()) {
    throw JobError(
        fmt::format("the launch of {} was not saved whole: the program ended, or the disk is full", wanted.kernel));
  }
  if (!wanted.code.empty()) throw JobError("the program did not make the same launch when it was run again");
  if (uses_.empty()) throw JobError(why_no_launch_was_seen(spool_));
  std::vector<std::string> names;
  std::vector<std::string> plain_names;
  std::uint64_t launches = 0;
  for (const KernelUse& use : uses_) {
    names.push_back(use.name);
    plain_names.push_back(split_kernel_name(use.name).plain);
    if (kernel_matches(use.name, source_name(wanted.kernel))) launches += use.launches;
  }
  if (launches > 0) {
    throw JobError(
        fmt::format("no process launched {} more than {} times, so --skip {} leaves none; it ran {} times in all",
                    wanted.kernel, wanted.skip, wanted.skip, launches));
  }
  const auto hidden = what_hides_launches(spool_);
  throw InputError(fmt::format("{}\nThe program launched:\n  {}{}", unknown_name("kernel", wanted.kernel, plain_names),
                               join(names, "\n  "), hidden ? "\n" + *hidden : ""));
}

SavedLaunch RecordingSession::read_launch(const KernelToRecord& kernel, std::size_t which, std::size_t index) {
  const WantedLaunch& wanted = kernel.launches[which];
  const LaunchFolder folder = spool_.launch(index);
  if (called_off_.contains(index)) std::rethrow_exception(called_off_.at(index));
  const std::optional<LaunchFacts> facts = folder.facts();
  if (!facts) explain_missing_launch(wanted, folder);

  SavedLaunch saved{
      .facts = *facts, .listed_shape = wanted.shape, .is_late = kernel.listed != nullptr && wanted.skip > 0};
  try {
    if (!facts->refused.empty()) throw JobError(facts->refused);
    const KernelSource& source = source_of(*facts, folder);
    saved.launch = interpret_launch(*facts, signature_as_launched(source, *facts), folder.path());
    add_defines(source, saved.launch);
  } catch (const JobError& error) {
    throw JobError(fmt::format("cannot capture {}: {}", kernel.name, error.what()));
  }

  const auto in_this_run = std::ranges::find(uses_, facts->code, &KernelUse::code);
  const KernelUse* use = kernel.listed != nullptr || in_this_run == uses_.end() ? kernel.listed : &*in_this_run;
  if (use == nullptr) return saved;
  saved.kernel_arguments = use->arguments;
  const auto shape =
      std::ranges::find(use->shapes, wanted.shape.empty() ? facts->shape : wanted.shape, &ShapeUse::shape);
  if (shape == use->shapes.end()) return saved;
  saved.shape_arguments = shape->arguments;
  if (use->time_ms > 0) saved.share = shape->time_ms / use->time_ms;
  return saved;
}

// A launch that cannot be replayed is left out, as long as another can.
KernelToWrite RecordingSession::read_kernel(const KernelToRecord& kernel, std::size_t first_index,
                                            std::vector<std::string>& notices) {
  KernelToWrite read;
  std::exception_ptr first_failure;
  for (std::size_t which = 0; which < kernel.launches.size(); ++which) {
    const std::exception_ptr failure = failure_of([&] {
      SavedLaunch saved = read_launch(kernel, which, first_index + which);
      const KernelSource& source = source_of(saved.facts, spool_.launch(first_index + which));
      if (read.launches.empty()) read.source = source;
      if (read.launches.empty() ||
          structure_of(source, saved.launch) == structure_of(read.source, read.launches.front().launch)) {
        read.launches.push_back(std::move(saved));
      } else {
        notices.emplace_back("one of its launches is left out, because it passes its buffers in another way");
      }
    });
    if (!first_failure) first_failure = failure;
  }
  if (read.launches.empty() && first_failure) std::rethrow_exception(first_failure);
  if (read.launches.empty()) throw JobError("its buffers are too large for the limit on what is saved");

  const SavedLaunch& first = read.launches.front();
  read.name = source_name(first.facts.kernel);
  read.device = devices_.of(first.facts.api, first.facts.device);
  read.parameter_options = parameter_options_for(read.name, options_);
  for (const std::string& text : options_.parameters) {
    const ParameterOption option(text);
    if (option.kernel.empty() && has_several_kernels_) read.optional_parameters.push_back(option.name());
  }
  for (const std::string& variable : first.facts.unregistered_variables) {
    notices.push_back(
        fmt::format("the source uses {}, which the program did not register; its initial value is used", variable));
  }
  notices.insert(notices.end(), read.source.notices.begin(), read.source.notices.end());
  notices.insert(notices.end(), first.launch.notices.begin(), first.launch.notices.end());
  return read;
}

CapturedKernel RecordingSession::capture(const KernelToRecord& kernel, std::size_t first_index,
                                         std::size_t kernels_left) {
  CapturedKernel captured{.name = kernel.name};
  captured.failure = failure_of([&] {
    KernelToWrite read = read_kernel(kernel, first_index, captured.notices);
    captured.name = read.name;
    if (!is_identifier(split_kernel_name(read.name).plain)) {
      throw InputError(fmt::format("a problem cannot be named after '{}'", read.name));
    }
    if (options_.deadline) {
      const auto now = std::chrono::steady_clock::now();
      read.deadline = now + (*options_.deadline - now) / static_cast<std::int64_t>(kernels_left);
    }
    const Descriptor lock = folder_.lock();
    const ProblemTarget target = choose_target(folder_, read.name, read.source, read.launches.front().launch,
                                               read.launches.front().facts.device, policy_, in_use_);
    const fs::path staging = spool_.path() / fmt::format("problem-{}", first_index);
    const bool overwrite = policy_ == WhenItDiffers::replace_always;
    const WrittenProblem written = write_problem(read, folder_, target, staging, overwrite, environment_);

    in_use_.insert(target.names.name);
    parameters_made_.insert(written.parameters.begin(), written.parameters.end());
    captured.problem = written.problem;
    captured.notices.insert(captured.notices.end(), written.notices.begin(), written.notices.end());
  });
  if (captured.failure) captured.why_none = message_of(captured.failure);
  return captured;
}

void RecordingSession::report_unused_parameters(std::vector<CapturedKernel>& kernels) const {
  const auto written =
      std::ranges::find_if(kernels, [](const CapturedKernel& kernel) { return kernel.problem.has_value(); });
  for (const std::string& text : options_.parameters) {
    if (written == kernels.end() || parameters_made_.contains(ParameterOption(text).name())) continue;
    written->notices.push_back(fmt::format("--parameter {} fits none of the kernels that were captured", text));
  }
}

ProgramCapture RecordingSession::run(const ProgramRun& program, const std::vector<KernelToRecord>& kernels,
                                     std::uint64_t most_bytes) {
  has_several_kernels_ = kernels.size() > 1 || policy_ == WhenItDiffers::start_afresh;
  RecordingRequest request{.most_bytes = most_bytes};
  for (const KernelToRecord& kernel : kernels) {
    request.launches.insert(request.launches.end(), kernel.launches.begin(), kernel.launches.end());
  }
  ProgramCapture result;
  if (!request.launches.empty()) {
    result.end = run_recording(program, spool_, request, [&] { answer_questions(request.launches.size()); });
    uses_ = spool_.kernels();
  }

  std::size_t first_index = 0;
  for (const KernelToRecord& kernel : kernels) {
    result.kernels.push_back(capture(kernel, first_index, kernels.size() - result.kernels.size()));
    first_index += kernel.launches.size();
  }
  report_unused_parameters(result.kernels);
  return result;
}

}  // namespace warpfit::capture
