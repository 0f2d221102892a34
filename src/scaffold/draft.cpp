#include "scaffold/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/text.hpp"
#include "offers/offers.hpp"
#include "problem_file/guesses.hpp"
#include "scaffold/attempt.hpp"
#include "scaffold/launch_request.hpp"
#include "scaffold/sketch_problem.hpp"

namespace warpfit {
namespace scaffold {
namespace {

constexpr std::size_t most_drafted_source_bytes = std::size_t{4} << 20;
constexpr const char* not_confirmed = "the launch could not be confirmed";

void refuse_without_result(const Subject& subject) {
  const auto is_const = [](const KernelInput* buffer) { return buffer->is_const(); };
  if (!std::ranges::all_of(subject.inputs.of_kind(KernelInput::Kind::buffer), is_const)) return;
  throw InputError(subject.chosen.kernel.place,
                   fmt::format("the kernel {} takes no pointer to numbers that it may write, so it has no result to "
                               "verify. `warpfit capture` records a real launch",
                               subject.chosen.kernel.name));
}

std::vector<std::string> notices_about(const Subject& subject) {
  const ChosenKernel& chosen = subject.chosen;
  const Survey& survey = chosen.source.survey;
  std::vector<std::string> notices;
  if (!survey.missing_headers.empty()) {
    notices.push_back(fmt::format("cannot find {}. Give the build folder with -p, or the header's folder with -I",
                                  join(survey.missing_headers, ", ")));
  }
  std::vector<std::string> others;
  for (const SurveyedKernel& kernel : survey.kernels) {
    if (kernel.name != chosen.kernel.name) others.push_back(kernel.name);
  }
  if (subject.request.kernel.empty() && !others.empty()) {
    notices.push_back(
        fmt::format("this draft is for {}. --kernel chooses another: {}", chosen.kernel.name, join(others, ", ")));
  }
  return notices;
}

std::string why_unconfirmed(const Attempt& attempt) {
  const std::string doubt = attempt.doubt();
  if (doubt.empty()) return "";
  std::vector<std::string> missing;
  for (const KernelInput* input : attempt.sized.subject().inputs.of_kind(KernelInput::Kind::unsupported))
    missing.push_back(input->name);
  const std::string outcome = "in a trial run, " + split(doubt, '\n').front();
  return missing.empty() ? outcome : fmt::format("init cannot make up {}; {}", join(missing, ", "), outcome);
}

// The source leaves such a macro to be set, and it divides the work. So it is worth knowing that no other value
// verified, and the user can see why with `run --set`.
void keep_refused_macros(const Subject& subject, const LaunchFormula& formula, Draft& draft) {
  for (const auto& [name, value] : formula.constants) {
    const Setting* setting = subject.chosen.setting(name);
    if (setting == nullptr || setting->origin != Setting::Origin::defaulted || setting->template_position) continue;
    const bool is_set =
        std::ranges::count(draft.problem.space.parameters, name, &Parameter::name) > 0 ||
        std::ranges::count(std::get<KernelSpec>(draft.problem.body).defines, name, &NamedExpression::name) > 0;
    if (is_set) continue;
    add_source_parameter(draft.problem, {.parameter = {.name = name, .values = {value}, .default_value = value}});
    draft.comments["parameters." + name] = "No other value was seen to verify.";
  }
}

// A guess that has become a parameter is tried, and so is no longer in doubt.
void drop_settled_guesses(Problem& problem) {
  for (const std::string& name : problem.space.names()) {
    std::erase_if(problem.guesses,
                  [&](const std::string& guess) { return guess.starts_with("defines." + name + ":"); });
  }
}

// For a draft whose block is fixed, so that its results depend on a guess. If the kernel has its block built in, other
// blocks leave its tiles half filled, and the trial runs have confirmed the guess. If it takes any block, they cannot.
void doubt_guessed_block(const Attempt& attempt, Problem& problem) {
  if (attempt.sketch().is_block_given) return;
  mark_guess(problem, "launch.block", "the block of your program's launch, since the results depend on it");

  const Footprint& uses = attempt.sized.footprint();
  const auto is_fixed_tile = [](const auto& entry) { return entry.second.is_shared && entry.second.fixed_size > 0; };
  const bool takes_any_block =
      std::ranges::any_of(uses.axes, &AxisUse::uses_block_size) && std::ranges::none_of(uses.regions, is_fixed_tile);
  if (takes_any_block && problem.unconfirmed_launch.empty())
    problem.unconfirmed_launch = "its results change with the block, and the source does not say which block it has";
}

SettledLaunch unverified(const LaunchRequest& request, const JobError& failure) {
  SettledLaunch fixed = fixed_launch(request, not_confirmed);
  fixed.notices.clear();
  std::string& doubt = fixed.problem.unconfirmed_launch;
  if (doubt.empty())
    doubt = "it does not verify against a second run of itself: " + split(failure.what(), '\n').front();
  return fixed;
}

// The host's compiler runs a warp's threads one after another, which breaks a kernel that relies on their lock step.
std::optional<SettledLaunch> settled_in_lock_step(LaunchRequest request, const Environment& environment) {
  std::get<KernelSpec>(request.problem.body).compiler = "nvcc";
  try {
    SettledLaunch settled = settle_launch(request, environment);
    settled.comments["compiler"] = "The kernel verifies only where the threads of a warp run in lock step.";
    return settled;
  } catch (const JobError&) {
    return std::nullopt;  // The first failure is the one to report.
  }
}

// If the launch does not verify, it stays as it is and the problem says why.
SettledLaunch settled(const LaunchRequest& request, const TrialRunner& runner, const Environment& environment) {
  try {
    return settle_launch(request, environment);
  } catch (const GivenLaunchFails& failure) {
    if (failure.status() == Status::wrong_result && runner.uses_host_compiler()) {
      if (auto in_lock_step = settled_in_lock_step(request, environment)) return std::move(*in_lock_step);
    }
    return unverified(request, failure);
  } catch (const JobError& failure) {
    return unverified(request, failure);
  }
}

}  // namespace
}  // namespace scaffold

Draft draft_problem(const DraftRequest& request, const WorkerSettings& worker) {
  using namespace scaffold;
  // Notices wait, so that the caller can put a doubt about the launch before them.
  std::vector<std::string> notices;
  std::mutex notices_mutex;
  const auto keep_notice = [&](const std::string& text) {
    const std::scoped_lock lock(notices_mutex);
    notices.push_back(text);
  };
  const Environment environment{.worker = worker, .notice = keep_notice};
  if (request.source.text.size() > most_drafted_source_bytes)
    throw InputError({request.source.name}, fmt::format("it is over {} MiB", most_drafted_source_bytes >> 20));
  TrialRunner runner(language_of(request.source), environment);
  const Subject subject(request, runner.device());
  refuse_without_result(subject);

  const Attempt attempt = best_attempt(subject, runner);
  const bool has_run = attempt.run.fault.empty();
  const std::vector<std::string>& errors = subject.chosen.source.survey.error_directives;
  if (!has_run && !runner.compile_error().empty() && !errors.empty())
    throw InputError(errors.front() + ". Give the build folder with -p, or the macro that it asks for with -D");

  Problem problem = problem_of(attempt.sized, has_run ? &attempt.run : nullptr);
  problem.unconfirmed_launch = why_unconfirmed(attempt);
  std::ranges::for_each(notices_about(subject), keep_notice);
  std::ranges::for_each(add_asked_parameters(problem, request.parameters, runner.device()), keep_notice);

  const LaunchRequest launch = launch_request(attempt.sized, std::move(problem), runner.device());
  SettledLaunch result = has_run ? settled(launch, runner, environment) : fixed_launch(launch, not_confirmed);
  if (has_run) std::ranges::for_each(result.notices, keep_notice);
  Draft draft{std::move(result.problem), std::move(result.comments), std::move(notices)};
  if (has_run && launch.formula) keep_refused_macros(subject, *launch.formula, draft);
  if (has_run && result.is_block_fixed) doubt_guessed_block(attempt, draft.problem);
  drop_settled_guesses(draft.problem);
  draft.comments[""] = "Drafted by `warpfit init`. Settle each marked guess before you trust a result.";
  if (!draft.problem.unconfirmed_launch.empty()) {
    draft.comments["unconfirmed_launch"] =
        "No result is exported while the next line is here. Check the launch below against your program's, and delete\n"
        "the line. Or let `warpfit capture` record the real launch.";
  }
  return draft;
}

}  // namespace warpfit
