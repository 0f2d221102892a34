#include "capture/capture_kernels.hpp"

#include <algorithm>

#include "capture/recording_session.hpp"

namespace warpfit::capture {
namespace {

// Which shape is the heaviest changes from run to run where many are alike. Only a shape with this much of its kernel's
// time is worth another run of the program.
constexpr double share_that_must_be_captured = 0.25;

bool stands_for(const SeenLaunch& launch, const KernelUse& kernel, const ShapeUse& shape) {
  if (launch.code != kernel.code || launch.listed_shape.empty() || launch.listed_shape != shape.shape) return false;
  const auto is_unchanged = [&shape](const ArgumentValue& value) { return was_always(value, shape.arguments); };
  return shape.arguments.empty() || (std::ranges::all_of(launch.size_arguments, is_unchanged) &&
                                     std::ranges::all_of(launch.constant_arguments, is_unchanged));
}

// The problem's sizes that stand for the kernel's launches, the heaviest first. None if it lacks one that matters.
std::vector<Size> sizes_standing_for(const KernelUse& kernel, const CaptureRecord& record) {
  std::vector<Size> sizes;
  for (const ShapeUse& shape : kernel.shapes) {
    const std::size_t so_far = sizes.size();
    for (const SeenLaunch& launch : record.launches) {
      if (stands_for(launch, kernel, shape)) sizes.push_back(launch.size);
    }
    const bool matters = !shape.shape.empty() && shape.time_ms >= share_that_must_be_captured * kernel.time_ms;
    if (matters && sizes.size() == so_far) return {};
  }
  return sizes;
}

struct ResumedProblem {
  std::string name;
  std::vector<Size> sizes;
  Size default_size;
};

std::optional<ResumedProblem> problem_to_resume(const KernelUse& kernel, const std::vector<EarlierProblem>& problems,
                                                const CaptureOptions& options) {
  const std::vector<std::string> parameters = parameter_options_for(kernel.name, options);
  for (const EarlierProblem& earlier : problems) {
    const bool has_the_parameters = parameters.empty() || parameters == earlier.record.parameter_options;
    const bool is_up_to_date = earlier.record.later_edits.empty() && !earlier.is_unfinished;
    if (options.replace || !has_the_parameters || !is_up_to_date) continue;
    std::vector<Size> sizes = sizes_standing_for(kernel, earlier.record);
    if (!sizes.empty())
      return ResumedProblem{earlier.names.name, std::move(sizes), earlier.record.launches.front().size};
  }
  return std::nullopt;
}

CapturedKernel resumed_kernel(const KernelUse& kernel, const ResumedProblem& resumed, const ProblemFolder& folder,
                              ProgramDevices& devices) {
  CapturedKernel captured{.name = kernel.name};
  try {
    captured.problem = {.path = folder.as_named() / ProblemNames{resumed.name}.file(),
                        .size = resumed.sizes.front(),
                        .sizes = resumed.sizes,
                        .device = devices.of(kernel.api, kernel.device),
                        .is_default_size = resumed.sizes.front() == resumed.default_size,
                        .is_new = false};
  } catch (const JobError& error) {
    captured.why_none = error.what();
    captured.failure = std::current_exception();
  }
  return captured;
}

// A kernel that is written later in the run may have added a size's name to a problem that two builds share.
void complete_sizes(CapturedProblem& problem, const ProblemFolder& folder, const KernelUse& kernel) {
  const std::optional<EarlierProblem> now = folder.problem(std::filesystem::path(problem.path).stem());
  if (!now || now->record.size_keys.size() == problem.size.size()) return;
  const std::vector<Size> sizes = sizes_standing_for(kernel, now->record);
  if (sizes.empty()) return;
  problem.sizes = sizes;
  problem.size = sizes.front();
}

}  // namespace

ProgramCapture capture_kernels(const ProgramRun& run, const std::vector<KernelUse>& kernels,
                               const std::filesystem::path& folder, const CaptureOptions& options,
                               const Environment& environment) {
  check_options(options);
  const ProblemFolder problems(folder);
  const std::vector<EarlierProblem> earlier = problems.problems();
  ProgramDevices devices(environment.worker);

  ProgramCapture result{.kernels = std::vector<CapturedKernel>(kernels.size())};
  std::set<std::string> in_use;
  std::vector<std::size_t> places;
  std::vector<KernelUse> missing;
  for (std::size_t place = 0; place < kernels.size(); ++place) {
    if (const std::optional<ResumedProblem> resumed = problem_to_resume(kernels[place], earlier, options)) {
      result.kernels[place] = resumed_kernel(kernels[place], *resumed, problems, devices);
      in_use.insert(resumed->name);
    } else {
      places.push_back(place);
      missing.push_back(kernels[place]);
    }
  }
  if (missing.empty()) return result;

  const RecordingRequest chosen = choose_launches(missing);
  std::vector<KernelToRecord> to_record;
  for (const KernelUse& kernel : missing) {
    KernelToRecord& one = to_record.emplace_back(KernelToRecord{.name = kernel.name, .listed = &kernel});
    std::ranges::copy_if(chosen.launches, std::back_inserter(one.launches),
                         [&kernel](const WantedLaunch& launch) { return launch.code == kernel.code; });
  }
  const WhenItDiffers policy = options.replace ? WhenItDiffers::replace_always : WhenItDiffers::start_afresh;
  ProgramCapture recorded =
      RecordingSession(folder, options, policy, in_use, environment).run(run, to_record, chosen.most_bytes);
  result.end = recorded.end;
  for (std::size_t i = 0; i < places.size(); ++i) result.kernels[places[i]] = std::move(recorded.kernels[i]);
  for (std::size_t place = 0; place < kernels.size(); ++place) {
    std::optional<CapturedProblem>& problem = result.kernels[place].problem;
    if (problem) complete_sizes(*problem, problems, kernels[place]);
  }
  return result;
}

std::vector<std::string> captured_problem_files(const std::filesystem::path& folder) {
  std::vector<std::string> files;
  for (const EarlierProblem& problem : ProblemFolder(folder).problems()) files.push_back(folder / problem.names.file());
  return files;
}

bool has_code_as_captured(const Problem& problem) {
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  try {
    return kernel != nullptr && kernel->capture && hash_of_code(problem) == kernel->capture->code_as_written;
  } catch (const InputError&) {
    return false;  // A copy is gone.
  }
}

}  // namespace warpfit::capture
