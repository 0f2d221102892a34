#include "offers/launch_bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/registry.hpp"
#include "core/text.hpp"
#include "explore/inspection.hpp"
#include "measure/compile_choice.hpp"
#include "problems/problem_kind.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

// A compiler gives a thread no fewer and no more registers than these.
constexpr int fewest_registers = 16;
constexpr int most_registers = 255;
// Further up, the compiler must spill so much that the step cannot pay.
constexpr std::size_t most_higher_steps = 3;

// How many blocks, or wavefronts, are resident if the kernel takes another number of registers.
class OccupancySteps {
 public:
  OccupancySteps(const Backend& backend, const DeviceInfo& target, KernelUse kernel)
      : backend_(backend), target_(target), kernel_(std::move(kernel)) {}

  std::int64_t resident_with(int registers) const {
    KernelInfo info = kernel_.info;
    info.registers = registers;
    return backend_.occupancy(target_, info, kernel_.shape).value_or(Occupancy()).resident;
  }

  // Bounds can do nothing for a kernel that spills nothing and would keep its step with twice the registers.
  bool can_matter() const {
    const int doubled = std::min(2 * kernel_.info.registers, most_registers);
    return kernel_.info.spill_bytes > 0 || resident_with(doubled) < resident_with(fewest_registers);
  }

  // No limit at all, the step below the kernel's own, and the next few above it.
  std::vector<std::int64_t> worth_compiling() const {
    std::set<std::int64_t> steps;
    for (int registers = fewest_registers; registers <= most_registers; ++registers)
      steps.insert(resident_with(registers));
    steps.erase(0);
    const std::int64_t own = resident_with(kernel_.info.registers);
    std::set<std::int64_t> chosen = {1};
    if (const auto at_own = steps.lower_bound(own); at_own != steps.begin()) chosen.insert(*std::prev(at_own));
    auto higher = steps.upper_bound(own);
    for (std::size_t count = 0; count < most_higher_steps && higher != steps.end(); ++count) chosen.insert(*higher++);
    return {chosen.begin(), chosen.end()};
  }

 private:
  const Backend& backend_;
  const DeviceInfo& target_;
  KernelUse kernel_;
};

bool is_usable(const Inspection& inspection) {
  return inspection.status == Status::ok && !inspection.kernels.empty() && inspection.kernels.front().occupancy;
}

// The bounds themselves are in a binary, so no two binaries are equal. Code that takes the same registers and spills
// the same is taken to be the same.
bool has_same_code(const KernelUse& a, const KernelUse& b) {
  return a.info.registers == b.info.registers && a.info.spill_bytes == b.info.spill_bytes;
}

bool changes_occupancy_or_spills(const KernelUse& bounded, const KernelUse& unchanged) {
  return bounded.occupancy.value_or(Occupancy()).resident != unchanged.occupancy.value_or(Occupancy()).resident ||
         bounded.info.spill_bytes != unchanged.info.spill_bytes;
}

// NVIDIA's compiler disregards bounds that ask for more threads than a multiprocessor holds.
std::optional<Expression> fits_a_multiprocessor(const std::string& name, const LaunchSpec& launch,
                                                const KernelUse& kernel, const DeviceInfo& target) {
  const Occupancy occupancy = kernel.occupancy.value_or(Occupancy());
  const auto varies = [](const Expression& side) { return !side.names().empty(); };
  if (target.identity.backend != "cuda" || launch.loop || occupancy.fraction == 0 ||
      std::ranges::none_of(launch.block, varies))
    return std::nullopt;
  const std::int64_t warps = (kernel.shape.threads() + target.warp_size - 1) / target.warp_size;
  const auto resident_threads = static_cast<double>(occupancy.resident * warps * target.warp_size);
  std::string product = name;
  for (const Expression& side : launch.block) {
    if (side.text() != "1") product += is_identifier(side.text()) ? " * " + side.text() : " * (" + side.text() + ")";
  }
  return Expression(fmt::format("{} <= {}", product, std::llround(resident_threads / occupancy.fraction)));
}

}  // namespace

std::string unused_name(const Problem& problem, std::string wanted) {
  const auto& defines = std::get<KernelSpec>(problem.body).defines;
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::count(problem.space.parameters, name, &Parameter::name) > 0 ||
           problem.size.find(name) != nullptr || std::ranges::count(defines, name, &NamedExpression::name) > 0;
  };
  while (is_taken(wanted)) wanted += '_';
  return wanted;
}

std::optional<std::string> add_launch_bounds(Problem& problem, const DeviceInfo& target, const Size& size,
                                             const CompileSettings& settings) {
  std::string name = unused_name(problem, "MIN_BLOCKS");
  Parameter parameter{.name = name, .values = {0}, .default_value = 0, .launch_bounds = true};
  Problem with_bounds = problem;
  with_bounds.space.parameters.push_back(parameter);
  const Instance instance = make_instance(with_bounds, target, size);
  const std::unique_ptr<Workload> workload = make_workload(instance);
  const Backends backends = make_backends();
  const Backend& backend = backend_named(backends, target.identity.backend);
  CompilePool pool(target, with_working_compiler(settings, backend, instance, *workload, [](const std::string&) {}));
  const auto compile = [&](const std::vector<std::int64_t>& values) {
    std::vector<Configuration> configs;
    configs.reserve(values.size());
    for (const std::int64_t value : values) configs.push_back(instance.defaults.with({{name, value}}));
    return inspect(*workload, configs, backend, target, pool, [](std::size_t) {});
  };

  const Inspection unchanged = compile({0}).front();
  if (!is_usable(unchanged)) return std::nullopt;
  std::vector<KernelUse> distinct = {unchanged.kernels.front()};
  const OccupancySteps steps(backend, target, distinct.front());
  if (!steps.can_matter()) return std::nullopt;

  for (const Inspection& bounded : compile(steps.worth_compiling())) {
    if (!is_usable(bounded)) continue;
    const KernelUse& kernel = bounded.kernels.front();
    const bool is_duplicate =
        std::ranges::any_of(distinct, [&](const KernelUse& kept) { return has_same_code(kept, kernel); });
    if (is_duplicate || !changes_occupancy_or_spills(kernel, distinct.front())) continue;
    distinct.push_back(kernel);
    parameter.values.push_back(bounded.config.at(name));
  }
  if (parameter.values.size() == 1) return std::nullopt;

  problem.space.parameters.push_back(std::move(parameter));
  problem.space.constraints.emplace_back(fmt::format("{} == 0 or device.backend != 'cpu'", name));
  const LaunchSpec& launch = std::get<KernelSpec>(problem.body).launches.front();
  if (auto constraint = fits_a_multiprocessor(name, launch, distinct.front(), target))
    problem.space.constraints.push_back(std::move(*constraint));
  return name;
}

}  // namespace warpfit
