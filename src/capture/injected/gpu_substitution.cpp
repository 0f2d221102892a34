#include "capture/injected/gpu_substitution.hpp"

namespace warpfit::capture {
namespace {

GpuDimensions gpu_dimensions(const std::array<std::int64_t, 3>& extents) {
  return {static_cast<unsigned>(extents[0]), static_cast<unsigned>(extents[1]), static_cast<unsigned>(extents[2])};
}

// A module belongs to one CUDA context, or to one HIP device.
std::optional<std::uint64_t> current_context(const GpuKernel& kernel, int device) {
  GpuRuntime& runtime = kernel.runtime();
  if (runtime.api() == GpuApi::hip) return device;
  unsigned long long id = 0;
  if (runtime.module_calls().get_context_id(nullptr, &id) == 0) return id;
  // The runtime gives a thread its context at the first call that needs one.
  const GpuRuntime::Unnoticed unnoticed(runtime);
  runtime.load_kernel(kernel.stub);
  return runtime.module_calls().get_context_id(nullptr, &id) == 0 ? std::optional<std::uint64_t>(id) : std::nullopt;
}

// The winner's module has its own variables. Only a __constant__ can follow the program's, since no kernel writes it.
bool plan_copy(const GpuKernel& kernel, void* module, const SharedVariable& shared, GpuVariant& variant) {
  const std::vector<GpuVariable> programs = GpuRegistry::instance().variables_named(kernel, shared.name);
  const bool was_folded_into_code = programs.empty();
  if (was_folded_into_code) return true;
  if (programs.size() > 1 || !kernel.rival_modules.empty()) return false;
  const GpuVariable& variable = programs.front();
  if (variable.space != GpuVariable::Space::constant) return false;

  GpuVariant::Copy copy = {.from = reinterpret_cast<const void*>(variable.address(kernel.runtime()))};
  if (kernel.runtime().module_calls().get_global(&copy.to, &copy.bytes, module, shared.lowered.c_str()) != 0)
    return false;
  variant.constants.push_back(copy);
  return copy.from != nullptr && copy.bytes == variable.bytes;
}

GpuVariant load_variant(const GpuKernel& kernel, const BundleRow& row) {
  const GpuRuntime::Unnoticed unnoticed(kernel.runtime());
  const GpuRuntime::ModuleCalls& calls = kernel.runtime().module_calls();
  GpuVariant variant;
  void* module = nullptr;
  if (calls.load(&module, row.image.c_str()) != 0) return {};
  if (calls.get_function(&variant.function, module, row.entry.c_str()) != 0) return {};
  for (const SharedVariable& shared : row.variables) {
    if (!plan_copy(kernel, module, shared, variant)) return {.failure = LaunchOutcome::device_variable};
  }
  // CUDA gives a kernel more than 48 KB only on request. If this fails, so does the launch.
  constexpr int most_dynamic_shared_bytes = 8;
  if (calls.set_function_attribute != nullptr && row.shared_bytes > 0) {
    calls.set_function_attribute(variant.function, most_dynamic_shared_bytes, static_cast<int>(row.shared_bytes));
  }
  return variant;
}

const GpuVariant& variant_in_context(GpuKernel& kernel, std::uint64_t context, const Winner& winner) {
  const std::scoped_lock lock(kernel.mutex);
  const auto [entry, is_new] = kernel.variants.try_emplace({context, GpuRegistry::instance().resets(), &winner});
  if (is_new) entry->second = load_variant(kernel, *winner.row);
  return entry->second;
}

LaunchOutcome launch_variant(GpuKernel& kernel, int device, const GpuLaunch& launch, const Winner& winner) {
  GpuRuntime& runtime = kernel.runtime();
  const GpuRuntime::ModuleCalls& calls = runtime.module_calls();
  const std::optional<std::uint64_t> context = calls.are_all_found ? current_context(kernel, device) : std::nullopt;
  if (!context) return LaunchOutcome::not_loaded;
  const GpuVariant& variant = variant_in_context(kernel, *context, winner);
  if (variant.function == nullptr) return variant.failure;

  // The program may have changed them in any way since the last launch.
  for (const auto& [to, from, bytes] : variant.constants) {
    if (runtime.calls().memcpy_async(to, from, bytes, GpuRuntime::copy_by_address, launch.stream) != 0)
      return LaunchOutcome::refused;
  }
  const int code = calls.launch(variant.function, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
                                launch.block.y, launch.block.z, static_cast<unsigned>(launch.shared_bytes),
                                launch.stream, launch.arguments, nullptr);
  return code == 0 ? LaunchOutcome::replaced : LaunchOutcome::refused;
}

LaunchOutcome launch_gpu_winner(GpuKernel& kernel, int device, GpuLaunch launch, const ForwardLaunch& forward,
                                const Winner& winner) {
  // A program may later change the graph's node, and must find its own kernel and shape there.
  if (kernel.runtime().is_recording_graph(launch.stream)) return LaunchOutcome::special_launch;
  const BundleRow& row = *winner.row;
  launch.grid = gpu_dimensions(row.grid);
  launch.block = gpu_dimensions(row.block);
  launch.shared_bytes = row.shared_bytes;
  if (!row.image.empty()) return launch_variant(kernel, device, launch, winner);
  return forward(launch) == 0 ? LaunchOutcome::replaced : LaunchOutcome::refused;
}

}  // namespace

LaunchOutcome replace_gpu_launch(GpuKernel& kernel, int device, const GpuLaunch& launch, const ForwardLaunch& forward,
                                 WatchedKernel& watched) {
  const KernelWinners& winners = watched.winners();
  if (winners.empty()) return winners.why_none();
  if (launch.is_cooperative || launch.has_attributes) return LaunchOutcome::special_launch;
  const ObservedLaunch observed = GpuRegistry::instance().observe(launch, winners.argument_bytes());
  const WinnerChoice choice = winners.choose(observed);
  if (choice.winner == nullptr) return choice.outcome;

  // A runtime keeps only the last error, so a failure of ours would take the place of the program's.
  const GpuRuntime::Calls& calls = kernel.runtime().calls();
  if (calls.peek_at_last_error() != 0) return LaunchOutcome::pending_error;
  const LaunchOutcome outcome = launch_gpu_winner(kernel, device, launch, forward, *choice.winner);
  if (outcome == LaunchOutcome::replaced) {
    watched.note_replaced(*choice.winner->row, observed);
  } else {
    calls.get_last_error();
  }
  return outcome;
}

}  // namespace warpfit::capture
