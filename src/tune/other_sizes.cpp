#include "tune/other_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "measure/compile_choice.hpp"
#include "problems/problem_kind.hpp"
#include "tune/awkward_sizes.hpp"
#include "tune/checker.hpp"
#include "tune/device_choice.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

// What running a configuration at one size showed.
struct SizeVerdict {
  enum class Kind : std::uint8_t {
    right,
    wrong,
    no_evidence,  // The problem or its default cannot take the size, or the configuration is not allowed there.
  };

  Size size;
  Kind kind = Kind::no_evidence;
  Outcome failure;
};

bool reads_data_files(const Problem& problem) {
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  const auto is_file = [](const std::optional<Fill>& fill) { return fill && std::holds_alternative<FileFill>(*fill); };
  return kernel != nullptr && std::ranges::any_of(kernel->buffers, [&is_file](const BufferSpec& buffer) {
           return is_file(buffer.fill) || is_file(buffer.expected);
         });
}

// A problem that names other sizes wants every winner right at all of them, whichever one is being tuned.
std::vector<Size> required_sizes(const Instance& instance) {
  const auto* kernel = std::get_if<KernelSpec>(&instance.problem.body);
  if (kernel == nullptr || kernel->other_sizes.empty()) return {};
  const bool on_cpu = instance.device.identity.is_cpu;
  std::vector<Size> sizes = {resolve_size(instance.problem, on_cpu, {})};
  for (const Size& overrides : kernel->other_sizes) {
    const Size size = resolve_size(instance.problem, on_cpu, overrides);
    if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
  }
  std::erase(sizes, instance.size);
  return sizes;
}

std::string failure_text(const SizeVerdict& verdict) {
  return fmt::format("at {}, {}", verdict.size.text(), verdict.failure.message);
}

Evidence at_own_size(std::string why) { return {.reach = Reach::own_size, .why_own_size = std::move(why)}; }

class OtherSizes {
 public:
  OtherSizes(const Instance& tuned, const Configuration& config, const MeasureOptions& options,
             const Environment& environment)
      : tuned_(tuned), config_(config), options_(options), environment_(environment) {}

  WinnerVerdict judge() const {
    Evidence evidence{.reach = Reach::own_size};
    if (environment_.stop().asked_to_finish()) return at_own_size("the run was told to finish before it tried others");
    for (const Size& size : required_sizes(tuned_)) {
      const SizeVerdict verdict = verify_at(size);
      if (verdict.kind == SizeVerdict::Kind::wrong)
        return Outcome::failure(verdict.failure.status, failure_text(verdict));
      note_if_right(verdict, evidence);
    }
    if (reads_data_files(tuned_.problem)) {
      evidence.why_own_size = "it could only be checked on the data that was recorded";
      return evidence;
    }
    settle_reach(verify_nearby(), evidence);
    return evidence;
  }

 private:
  void note_if_right(const SizeVerdict& verdict, Evidence& evidence) const {
    if (verdict.kind == SizeVerdict::Kind::right)
      evidence.other_sizes.push_back(stored_size(tuned_.problem, verdict.size));
  }

  void settle_reach(const std::vector<SizeVerdict>& verdicts, Evidence& evidence) const {
    const auto wrong = std::ranges::find(verdicts, SizeVerdict::Kind::wrong, &SizeVerdict::kind);
    if (wrong != verdicts.end()) {
      evidence.why_own_size = fmt::format("it gives {} {}", to_string(wrong->failure.status), failure_text(*wrong));
      return;
    }
    if (std::ranges::count(verdicts, SizeVerdict::Kind::right, &SizeVerdict::kind) == 0) {
      evidence.why_own_size = "it could be checked at no other size nearby";
      return;
    }
    evidence.reach = Reach::nearby;
    for (const SizeVerdict& verdict : verdicts) note_if_right(verdict, evidence);
  }

  std::vector<SizeVerdict> verify_nearby() const {
    std::vector<SizeVerdict> verdicts = verify_other_extents();
    if (const std::optional<Size> lowered = with_small_numbers_lowered(tuned_.size))
      verdicts.push_back(verify_at(*lowered));
    return verdicts;
  }

  // On both sides, at the finest granule that gives evidence. Most kernels take odd sizes, so that is tried first. A
  // kernel that takes one granule takes the coarser ones too, so the rest are bisected.
  std::vector<SizeVerdict> verify_other_extents() const {
    const std::vector<std::int64_t> granules = granules_of(tuned_.size);
    if (granules.empty()) return {};
    SizeVerdict below;
    std::size_t first_untried = 0;
    std::size_t finest = granules.size();
    for (std::size_t next = 0; first_untried < finest; next = (first_untried + finest) / 2) {
      SizeVerdict verdict = verify_at(awkward_size_below(tuned_.size, granules[next]));
      if (verdict.kind == SizeVerdict::Kind::wrong) return {verdict};
      if (verdict.kind == SizeVerdict::Kind::right) {
        finest = next;
        below = std::move(verdict);
      } else {
        first_untried = next + 1;
      }
    }
    if (finest == granules.size()) return {verify_at(with_extents_doubled(tuned_.size))};
    return {below, verify_at(awkward_size_above(tuned_.size, granules[finest]))};
  }

  SizeVerdict verify_at(const Size& size) const try {
    const Instance instance = make_instance(tuned_.problem, tuned_.device, size);
    if (broken_constraint(instance, config_) != nullptr) return {.size = size};
    // The default answers there in any case, so running it would decide nothing.
    if (config_ == instance.defaults) return {.size = size, .kind = SizeVerdict::Kind::right};

    Checker checker(tuned_.problem, tuned_.device, size, options_, environment_);
    Outcome outcome = checker.verify(config_);
    if (outcome.ok()) return {.size = size, .kind = SizeVerdict::Kind::right};
    // A lookup passes over a launch that is too large, so that says nothing against the configuration.
    if (outcome.status == Status::too_large) return {.size = size};
    if (!checker.verify(instance.defaults).ok()) return {.size = size};
    return {.size = size, .kind = SizeVerdict::Kind::wrong, .failure = std::move(outcome)};
  } catch (const InputError&) {
    return {.size = size};  // The problem refuses this size.
  } catch (const JobError&) {
    return {.size = size};  // Its reference fails there.
  }

  const Instance& tuned_;
  const Configuration& config_;
  const MeasureOptions& options_;
  const Environment& environment_;
};

}  // namespace

WinnerCheck check_at_other_sizes(const Instance& instance, const Context& context, const MeasureOptions& options,
                                 const Environment& environment) {
  if (kind_of(instance.problem)->command() != nullptr) return {};
  MeasureOptions same_compiler = options;
  same_compiler.compiler = compiler_option_for(context.compiler);
  return [instance, same_compiler, environment](const Configuration& config, const StopToken& stop) {
    Environment quiet = environment.silenced();
    quiet.worker.stop = stop;
    return OtherSizes(instance, config, same_compiler, quiet).judge();
  };
}

WinnerCheck check_on_first_rank(Instance instance, const Context& context, const MeasureOptions& options,
                                const Environment& environment) {
  if (kind_of(instance.problem)->command() != nullptr) return {};
  const std::optional<DeviceInfo> device = find_device(context.device, environment);
  if (!device) {
    return [](const Configuration& /*config*/, const StopToken& /*stop*/) {
      return at_own_size("rank 0, which tries other sizes, has no such device");
    };
  }
  instance.device = *device;
  return check_at_other_sizes(instance, context, options, environment);
}

}  // namespace warpfit
