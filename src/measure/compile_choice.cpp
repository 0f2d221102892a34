#include "measure/compile_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <utility>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "measure/compile_log.hpp"

namespace warpfit {
namespace {

struct TrialBuild {
  std::string compiler;  // Its identity; empty if this machine lacks it.
  std::string error;     // Empty if every program built.
};

// A variant that is over a limit or too slow to compile is no fault of the compiler's, so only errors count.
TrialBuild trial_build(const std::vector<Program>& programs, const DeviceInfo& target,
                       const CompileSettings& settings) {
  std::optional<CompilePool> pool;
  try {
    pool.emplace(target, settings);
  } catch (const JobError& missing) {
    return {.error = missing.what()};
  }
  std::vector<std::shared_future<Compiled>> compiles;
  compiles.reserve(programs.size());
  for (const Program& program : programs) compiles.push_back(pool->submit(program));
  for (const std::shared_future<Compiled>& compile : compiles) {
    const CompileResult& result = compile.get().result;
    if (result.status == Status::compile_error) return {pool->compiler_identity(), result.log + "\n"};
  }
  return {pool->compiler_identity()};
}

bool fail_alike(const TrialBuild& a, const TrialBuild& b) {
  const std::vector<Place> first = places_of_first_error(a.error);
  const std::vector<Place> second = places_of_first_error(b.error);
  if (first.empty() || second.empty()) return first_diagnostics(a.error) == first_diagnostics(b.error);
  return first.front().file == second.front().file && first.front().line == second.front().line;
}

// A file that asks for nvcc must still run on AMD's devices, and one that asks for hipcc on NVIDIA's.
bool applies_to(const std::string& compiler, const Backend& backend) {
  if (compiler.empty()) return false;
  // The back end refuses an unknown one, with the nearest spelling.
  const bool is_unknown = std::ranges::count(compiler_options(), compiler) == 0;
  return is_unknown || compiles_for(compiler, backend.name());
}

std::string first_error_line(const TrialBuild& build) { return split(first_diagnostics(build.error), '\n').front(); }

// nvcc is the one that hands PTX straight to ptxas.
CompileSettings for_ptx(CompileSettings settings, const Backend& backend, const Problem& problem) {
  if (!backend.takes(Language::ptx)) throw InputError(problem.name + " is PTX, which is for NVIDIA's devices alone");
  const std::string asked = std::exchange(settings.compiler.name, "nvcc");
  if (!asked.empty() && asked != "nvcc")
    throw InputError(fmt::format("{} is PTX, which only nvcc takes; leave out --compiler {}", problem.name, asked));
  return settings;
}

}  // namespace

CompileSettings with_working_compiler(CompileSettings settings, const Backend& backend, const Instance& instance,
                                      const Workload& workload, const std::function<void(const std::string&)>& notice) {
  const auto* kernel = std::get_if<KernelSpec>(&instance.problem.body);
  if (kernel != nullptr && !kernel->options.empty() &&
      CompilerOptions::of(workload.plan(instance.defaults).programs.front()).device_debug)
    notice(
        "warning: the options have -G, so a debug build is tuned, whose best configuration is seldom a real build's");
  if (kernel != nullptr && kernel->language == Language::ptx) return for_ptx(settings, backend, instance.problem);
  if (kernel == nullptr || !settings.compiler.name.empty()) return settings;
  const std::vector<std::string> fallbacks = backend.fallback_compilers();
  if (applies_to(kernel->compiler, backend)) {
    settings.compiler.name = kernel->compiler;
    return settings;
  }
  if (kernel->source.is_built_in() || fallbacks.empty()) return settings;

  std::vector<Program> programs = workload.plan(instance.defaults).programs;
  std::ranges::copy(workload.reference_programs(), std::back_inserter(programs));
  const TrialBuild usual = trial_build(programs, instance.device, settings);
  if (usual.error.empty()) return settings;

  const std::string file = std::filesystem::path(kernel->source.name).filename();
  for (const std::string& name : fallbacks) {
    CompileSettings other = settings;
    other.compiler.name = name;
    const TrialBuild fallback = trial_build(programs, instance.device, other);
    if (fallback.compiler.empty()) continue;
    if (fail_alike(usual, fallback)) return settings;
    // Where both fail, the fallback's error is the real one: the other may only be about host code.
    if (usual.compiler.empty()) {
      notice(fmt::format("using {}, since {}", name, usual.error));
    } else if (fallback.error.empty()) {
      notice(fmt::format("using {}, since {} cannot build {} ({})", name, compiler_kind(usual.compiler), file,
                         first_error_line(usual)));
    } else {
      notice(fmt::format("neither {} nor {} can build the default configuration; the errors shown are {}'s",
                         compiler_kind(usual.compiler), name, name));
    }
    return other;
  }
  if (!usual.compiler.empty()) {
    notice(fmt::format(
        "{} cannot build {}. {} also takes host code and the vendor's libraries, but no usable one is on PATH",
        compiler_kind(usual.compiler), file, fallbacks.front()));
  }
  return settings;
}

}  // namespace warpfit
