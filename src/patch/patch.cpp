#include "patch/patch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/compilers.hpp"
#include "core/text.hpp"
#include "exports/exported_instance.hpp"
#include "patch/call_sites.hpp"
#include "patch/placements.hpp"
#include "problems/problem_kind.hpp"
#include "source/unified_diff.hpp"
#include "system/files.hpp"
#include "tune/checker.hpp"
#include "tune/device_choice.hpp"

namespace warpfit {
namespace patch {
namespace {

// Only a winner's gain was confirmed. Any other trial must be this much faster in the search, so as not to be noise.
constexpr double least_unconfirmed_gain = 1.05;

// Of a launch with one dimension, "4096", and of one with two, "64 x 32".
std::string sides_of(const Dimensions& sides) {
  std::string text = std::to_string(sides[0]);
  if (sides[1] != 1 || sides[2] != 1) text += fmt::format(" x {}", sides[1]);
  return sides[2] != 1 ? text + fmt::format(" x {}", sides[2]) : text;
}

std::string formulas_of(const std::vector<Expression>& sides) {
  std::vector<std::string> texts(sides.size());
  std::ranges::transform(sides, texts.begin(), &Expression::text);
  return join(texts, " x ");
}

// What one problem's winner comes to: edits of the user's files, and notes on the rest.
class ProblemPatch {
 public:
  ProblemPatch(Instance instance, const Profile& profile, const Store& store, const Environment& environment)
      : profile_(profile),
        store_(store),
        environment_(environment),
        instance_(std::move(instance)),
        kernel_(std::get<KernelSpec>(instance_.problem.body)),
        workload_(make_workload(instance_)),
        placements_(instance_),
        present_(placements_.present()),
        winner_(instance_.defaults.with(profile.best.config)) {}

  std::vector<SourceEdit> make(std::vector<std::string>& notes) const {
    if (winner_ == present_) {
      notes.emplace_back("the program already runs the best configuration");
      return {};
    }
    if (const std::string why = why_it_holds_at_one_size(); !why.empty()) {
      notes.push_back(fmt::format("nothing is patched, since a patch holds at every size, and {}", why));
      return {};
    }
    const Configuration patched = can_be_patched(winner_) ? winner_ : best_that_can_be_patched(notes);
    if (!(patched == present_)) note_what_is_patched(patched, notes);
    if (!(patched == winner_)) note_the_rest(patched, notes);
    return placements_.edits_for(patched);
  }

 private:
  // A captured problem can be checked at its own sizes alone, which is said in a note.
  std::string why_it_holds_at_one_size() const {
    const Evidence& evidence = profile_.evidence;
    if (evidence.reach != Reach::own_size || instance_.size.empty()) return "";
    const auto was_checked = [&](const Size& size) {
      const auto is_it = [&](const Size& other) {
        return instance_.problem.size.with(other) == instance_.problem.size.with(size);
      };
      return is_it(instance_.size) || std::ranges::any_of(evidence.other_sizes, is_it);
    };
    const bool covers_what_was_captured = kernel_.capture && std::ranges::all_of(kernel_.other_sizes, was_checked);
    return covers_what_was_captured ? "" : evidence.why_own_size;
  }

  bool keeps_the_launch(const Configuration& config) const {
    return workload_->plan(config).details == workload_->plan(present_).details;
  }

  bool can_be_patched(const Configuration& config) const {
    const auto is_settled = [&](const NamedValues::Entry& entry) {
      return entry.second == present_.at(entry.first) || placements_.of(entry.first).obstacle.empty();
    };
    return std::ranges::all_of(config, is_settled) && keeps_the_launch(config);
  }

  // The fastest trial that needs nothing but edits, or else the present configuration.
  Configuration best_that_can_be_patched(std::vector<std::string>& notes) const {
    const std::optional<Trial> unpatched = store_.trial(profile_.context, present_);
    if (profile_.objective != "time" || !unpatched || !unpatched->outcome.ok()) return present_;
    std::optional<Trial> best;
    store_.for_each_trial(profile_.context, Detail::brief, [&](Trial&& trial) {
      const double time_to_beat = best ? best->outcome.time_ms : unpatched->outcome.time_ms / least_unconfirmed_gain;
      const bool is_in_the_space = trial.config.with(present_) == present_ && trial.config.size() == present_.size();
      if (trial.outcome.ok() && trial.outcome.time_ms < time_to_beat && is_in_the_space && can_be_patched(trial.config))
        best = std::move(trial);
    });
    if (!best) return present_;
    if (const std::string fault = fault_of(best->config); !fault.empty()) {
      notes.push_back(fmt::format("{} needs only edits, but is not patched, since {}", best->config.text(" "), fault));
      return present_;
    }
    notes.push_back(
        fmt::format("{} is the fastest that needs only edits. It took {:.4g} ms in the search, against {:.4g} ms",
                    best->config.text(" "), best->outcome.time_ms, unpatched->outcome.time_ms));
    return best->config;
  }

  // A trial passed on the problem's own data at one size. This adds what a winner must pass besides.
  std::string fault_of(const Configuration& config) const {
    const std::optional<DeviceInfo> device = find_device(profile_.context.device, environment_);
    if (!device)
      return fmt::format("it must be verified first, and this machine has no {}", profile_.context.device.name);
    std::vector<Size> sizes = {instance_.size};
    for (const auto* others : {&kernel_.other_sizes, &profile_.evidence.other_sizes}) {
      for (const Size& size : *others) {
        if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
      }
    }
    const MeasureOptions options{.compiler = compiler_option_for(profile_.context.compiler)};
    for (const Size& size : sizes) {
      const Outcome outcome = Checker(instance_.problem, *device, size, options, environment_).verify(config);
      if (!outcome.ok()) return fmt::format("it fails at {}: {}", size.text(), outcome.message);
    }
    return "";
  }

  void note_what_is_patched(const Configuration& patched, std::vector<std::string>& notes) const {
    std::vector<std::string> changed;
    for (const auto& [name, value] : patched) {
      if (value == present_.at(name)) continue;
      changed.push_back(name);
      notes.push_back(fmt::format("the patch sets {}={} at {}", name, value.text(), placements_.of(name).where));
      if (placements_.of(name).kind == Placement::Kind::launch_bounds)
        notes.emplace_back("with launch bounds, a launch of a larger block than the problem's will fail");
    }
    for (const Expression& constraint : instance_.problem.space.constraints) {
      const auto is_changed = [&changed](const std::string& name) { return std::ranges::count(changed, name) > 0; };
      const auto is_size = [this](const std::string& name) { return instance_.size.find(name) != nullptr; };
      if (std::ranges::any_of(constraint.names(), is_changed) && std::ranges::any_of(constraint.names(), is_size))
        notes.push_back(fmt::format("the patched kernel is right only where {}", constraint.text()));
    }
    if (kernel_.capture)
      notes.emplace_back("it was verified on the launches that were captured, and on no other input");
  }

  void note_the_rest(const Configuration& patched, std::vector<std::string>& notes) const {
    const bool moves_the_launch = !keeps_the_launch(winner_);
    notes.push_back(fmt::format("the winner, {}, needs changes that the patch does not make:", winner_.text(" ")));
    for (const auto& [name, value] : winner_) {
      const Placement& placement = placements_.of(name);
      if (value == patched.at(name) || placement.kind == Placement::Kind::launch_only) continue;
      const std::string why = !placement.obstacle.empty() ? placement.obstacle
                              : moves_the_launch          ? "it goes with the launch below"
                                                          : "it goes with the other changes";
      notes.push_back(fmt::format("  {}={}{}: {}", name, value.text(),
                                  placement.where.empty() ? "" : " at " + placement.where, why));
    }
    note_build_options(notes);
    if (moves_the_launch) note_the_launch(notes);
  }

  void note_build_options(std::vector<std::string>& notes) const {
    const Program now = workload_->plan(present_).programs.front();
    const Program wanted = workload_->plan(winner_).programs.front();
    std::vector<std::string> options;
    for (const auto& define : wanted.defines) {
      if (std::ranges::count(now.defines, define) == 0)
        options.push_back(fmt::format("-D{}={}", define.first, define.second));
    }
    std::ranges::copy_if(wanted.options, std::back_inserter(options),
                         [&now](const std::string& option) { return std::ranges::count(now.options, option) == 0; });
    if (!options.empty()) notes.push_back("  the kernel is built with " + join(options, " "));
  }

  void note_the_launch(std::vector<std::string>& notes) const {
    std::string where = join(placements_.launch_places(), " and ");
    if (kernel_.capture && !kernel_.capture->launches.empty())
      where = describe_call_site(kernel_.capture->launches.front().callers, kernel_.capture->kernel).value_or(where);
    for (const PlannedLaunch& launch : workload_->plan(winner_).launches) {
      const LaunchShape& shape = launch.shape;
      const Dimensions threads = {shape.grid[0] * shape.block[0], shape.grid[1] * shape.block[1],
                                  shape.grid[2] * shape.block[2]};
      const std::string sizes =
          kernel_.language == Language::opencl
              ? fmt::format("local size {} and global size {}", sides_of(shape.block), sides_of(threads))
              : fmt::format("block {} and grid {}", sides_of(shape.block), sides_of(shape.grid));
      // PTX knows a kernel only by its mangled name.
      const std::string& name =
          kernel_.language == Language::ptx && kernel_.capture ? kernel_.capture->kernel : launch.kernel;
      notes.push_back(
          fmt::format("  the launch of {}{} becomes {}{}{}", name, where.empty() ? "" : " at " + where, sizes,
                      shape.shared_bytes > 0 ? fmt::format(", with {} bytes of shared memory", shape.shared_bytes) : "",
                      instance_.size.empty() ? "" : ", for " + instance_.size.text()));
      note_launch_bounds(shape, notes);
    }
    for (const LaunchSpec& launch : kernel_.launches) {
      notes.push_back(fmt::format("  in general it has {} blocks", formulas_of(launch.grid)));
      for (std::size_t i = 0; i < launch.args.size(); ++i)
        note_if_it_changes(fmt::format("argument {}", i + 1), launch.args[i].value, notes);
    }
    for (const BufferSpec& buffer : kernel_.buffers) {
      if (buffer.count) note_if_it_changes("the number of elements in " + buffer.name, *buffer.count, notes);
    }
  }

  // Bounds hold the block's size, so those of a patch would refuse the winner's launch if it is larger.
  void note_launch_bounds(const LaunchShape& shape, std::vector<std::string>& notes) const {
    for (const Parameter& parameter : instance_.problem.space.parameters) {
      const Value& min_blocks = winner_.at(parameter.name);
      if (!parameter.launch_bounds || !min_blocks.truthy()) continue;
      notes.push_back(fmt::format("  with that launch, the kernel needs __launch_bounds__({}, {})", shape.threads(),
                                  min_blocks.text()));
    }
  }

  void note_if_it_changes(const std::string& subject, const Expression& formula,
                          std::vector<std::string>& notes) const {
    const auto differs = [this](const std::string& name) {
      return winner_.find(name) != nullptr && !(winner_.at(name) == present_.at(name));
    };
    if (std::ranges::any_of(formula.names(), differs))
      notes.push_back(fmt::format("  {} becomes {}", subject, formula.text()));
  }

  const Profile& profile_;
  const Store& store_;
  const Environment& environment_;
  Instance instance_;
  const KernelSpec& kernel_;
  std::unique_ptr<Workload> workload_;
  Placements placements_;
  Configuration present_;
  Configuration winner_;
};

std::vector<SourceEdit> edits_for(const ExportedProblem& exported, const Store& store, const Environment& environment,
                                  std::vector<std::string>& notes) {
  const Selection& selection = only_selection(exported, "patch");
  const Answer& answer = selection.answer;
  if (answer.profile == nullptr || answer.is_stale() || !answer.profile->context.is_measured() ||
      answer.profile->context.is_online()) {
    notes.push_back(fmt::format("nothing is patched, since no fresh profile that warpfit verified answers for {}",
                                selection.basis));
    return {};
  }
  const Problem problem = exported.load();
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  if (kernel == nullptr || !std::filesystem::path(kernel->source.name).is_absolute()) {
    notes.emplace_back("nothing is patched, since it has no kernel source of yours; try --as header or --as env");
    return {};
  }
  return ProblemPatch(instance_of(problem, selection), *answer.profile, store, environment).make(notes);
}

}  // namespace
}  // namespace patch

std::string write_patch(const Export& what, const Environment& environment) {
  // Two problems may be of one kernel. Each was verified without the other's edits, so the first has the kernel.
  std::map<std::string, std::vector<SourceEdit>> edits_by_file;
  std::map<std::string, std::string> problem_by_kernel;
  for (const ExportedProblem& exported : what.problems) {
    if (!exported.renames.empty())
      throw InputError("--as patch keeps the names that your files use, so --rename has no place");
    std::vector<std::string> notes;
    const std::vector<SourceEdit> edits = patch::edits_for(exported, what.store, environment, notes);
    const std::string kernel = edits.empty() ? "" : std::get<KernelSpec>(exported.load().body).launches.front().kernel;
    const std::string key = edits.empty() ? "" : edits.front().file + " " + kernel.substr(0, kernel.find('<'));
    if (const auto [first, is_new] = problem_by_kernel.emplace(key, exported.name()); !edits.empty() && !is_new) {
      what.notice(
          fmt::format("{}: nothing is patched, since {} patches the same kernel", exported.name(), first->second));
      continue;
    }
    for (const SourceEdit& edit : edits) edits_by_file[edit.file].push_back(edit);
    what.notice(fmt::format("{}: {}", exported.name(), join(notes, "\n  ")));
  }

  std::string diff;
  for (const auto& [file, edits] : edits_by_file) {
    if (is_same_file(file, std::filesystem::absolute(what.output.empty() ? "." : what.output)))
      throw InputError("-o " + what.output + " is the kernel's own source, which would be lost");
    diff += unified_diff(patch::path_below_working_folder(file).value_or(file), read_file(file), edits);
  }
  return diff;
}

}  // namespace warpfit
