#include "program/winner_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "backends/registry.hpp"
#include "measure/build.hpp"
#include "measure/compile_choice.hpp"
#include "problems/problem_kind.hpp"
#include "program/integer_use.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "tune/checker.hpp"
#include "tune/device_choice.hpp"
#include "tune/measurement_setup.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_programs.hpp"

namespace warpfit::program {
namespace {

std::optional<capture::BundleRow> kept_row(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) return std::nullopt;
  std::optional<std::vector<capture::BundleRow>> rows = capture::decode_bundle(read_file(file));
  if (!rows || rows->size() != 1) return std::nullopt;
  return std::move(rows->front());
}

void keep_row(const std::filesystem::path& file, const capture::BundleRow& row) try {
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(file.parent_path(), reported_by_the_write);
  write_file_atomically(file, capture::encode_bundle({row}));
} catch (const JobError&) {
  return;  // The folder may be somebody else's. Each run then builds the winner again.
}

bool is_same_code(const Program& one, const Program& other) {
  const auto code = [](const Program& program) {
    return std::tie(program.source.text, program.defines, program.preamble, program.options, program.kernels,
                    program.edits);
  };
  return code(one) == code(other);
}

// A profile goes stale with its own size's data. Another size may have been captured again since it was verified there.
void verify_again(const Instance& instance, const Profile& profile, const Environment& environment) {
  const MeasureOptions options{.compiler = compiler_option_for(profile.context.compiler)};
  const Environment quiet = environment.silenced();
  const Outcome outcome =
      Checker(instance.problem, instance.device, instance.size, options, quiet).verify(profile.best.config);
  if (!outcome.ok()) throw JobError(fmt::format("at {}, {}", instance.size.text(), outcome.message));
}

// So that a production run may have more steps than the one that was tuned.
void drop_needless_guards(capture::BundleRow& row, const Instance& instance, const Configuration& config) {
  const auto& kernel = std::get<KernelSpec>(instance.problem.body);
  if (row.range_guards.empty() || kernel.language == Language::ptx) return;
  const KernelPrograms programs(instance);
  // A parameter may choose between branches of the source, so both the program's own code and the winner's are read.
  const Survey own = programs.survey(instance.defaults);
  const Survey winners = programs.survey(config);
  const std::string own_name = programs.kernel_names(kernel.launches, instance.defaults).front();
  const std::string winners_name = programs.kernel_names(kernel.launches, config).front();
  std::erase_if(row.range_guards, [&](const capture::RangeGuard& guard) {
    return is_only_computed_with(own, own_name, guard.argument) &&
           is_only_computed_with(winners, winners_name, guard.argument);
  });
}

Binary build_winner(const Plan& plan, const DeviceInfo& device, const Profile& profile,
                    const Environment& environment) {
  const std::string& verified_with = profile.context.compiler;
  const MeasureOptions options{.compiler = compiler_option_for(verified_with), .jobs = 1};
  CompilePool pool(device, options.compile_settings(environment.worker));
  if (pool.compiler_identity() != verified_with)
    throw JobError(
        fmt::format("it was verified with {}, and this machine has {}", verified_with, pool.compiler_identity()));
  const Backends backends = make_backends();
  const Build build(profile.best.config, plan, device, pool);
  Built built = build.finish(backend_named(backends, device.identity.backend), device);
  if (!built.outcome.ok()) throw JobError(built.outcome.message);
  return std::move(built.variant.binaries.front());
}

}  // namespace

// The row holds the launch's code, device and shape, and the profile all that was compiled.
std::string winner_key(const capture::BundleRow& row, const Size& size, const Profile& profile) {
  const Context& context = profile.context;
  Hasher hasher;
  hasher.add(capture::encode_bundle({row})).add(size.key()).add(profile.best.config.key());
  return hasher.add(context.fingerprint).add(context.compiler).add(context.driver).hex();
}

void WinnerCode::add_to(capture::BundleRow& row, const ProgramProblem& captured, const Size& size,
                        const Profile& profile) const {
  const std::filesystem::path file = folder_ / winner_key(row, size, profile);
  if (std::optional<capture::BundleRow> kept = kept_row(file)) {
    row = std::move(*kept);
    return;
  }
  build_into(row, captured, size, profile);
  keep_row(file, row);
}

void WinnerCode::build_into(capture::BundleRow& row, const ProgramProblem& captured, const Size& size,
                            const Profile& profile) const {
  const std::optional<DeviceInfo> device = find_device(profile.context.device, environment_);
  if (!device) throw JobError("this machine has no " + profile.context.device.name);
  const Instance instance = make_instance(captured.problem, *device, size);
  if (!(instance.size == profile.context.size)) verify_again(instance, profile, environment_);
  if (captured.has_code_as_captured) drop_needless_guards(row, instance, profile.best.config);
  const std::unique_ptr<Workload> workload = make_workload(instance);
  const Plan plan = workload->plan(profile.best.config);
  const bool has_default_code = is_same_code(plan.programs.front(), workload->plan(instance.defaults).programs.front());
  if (has_default_code && captured.has_code_as_captured) return;

  Binary binary = build_winner(plan, instance.device, profile, environment_);
  const auto kernel = std::ranges::find(binary.kernels, plan.launches.front().kernel, &KernelInfo::name);
  if (kernel == binary.kernels.end()) throw JobError("its code lacks " + plan.launches.front().kernel);
  row.entry = kernel->lowered;
  row.image = std::move(binary.image);
  for (auto& [name, lowered] : binary.symbols) row.variables.push_back({std::move(name), std::move(lowered)});
}

}  // namespace warpfit::program
