#include "capture/injected/opencl_substitution.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

// A winner that is built apart would have its own copy of each.
bool has_global_variables(cl_program program, cl_device_id device) {
  return opencl_info<std::size_t>(cl.clGetProgramBuildInfo, program, device,
                                  CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0;
}

// See linked_winners.hpp.
void hand_back_executable(cl_program program, const BundleRow& row) try {
  std::string executable(opencl_info<std::size_t>(cl.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  if (executable.empty()) return;
  char* data = executable.data();
  if (cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(data), static_cast<void*>(&data), nullptr) != CL_SUCCESS)
    return;
  write_whole_file(request().file(linked_prefix + std::to_string(&row - bundle_rows().data())), executable);
} catch (const std::system_error&) {
  return;  // The next run links it again.
}

OpenclOwned<cl_program> load_image(cl_context context, cl_device_id device, const BundleRow& row) {
  const std::string& image = row.image;
  const std::size_t bytes = image.size();
  const auto* data = reinterpret_cast<const unsigned char*>(image.data());
  OpenclOwned<cl_program> program(cl.clCreateProgramWithBinary(context, 1, &device, &bytes, &data, nullptr, nullptr));
  if (!program) return nullptr;
  cl_program loaded = program.get();
  const auto type =
      opencl_info<cl_program_binary_type>(cl.clGetProgramBuildInfo, loaded, device, CL_PROGRAM_BINARY_TYPE);
  cl_int code = CL_SUCCESS;
  if (type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT) {
    program.reset(cl.clLinkProgram(context, 1, &device, "", 1, &loaded, nullptr, nullptr, &code));
    if (code == CL_SUCCESS) hand_back_executable(program.get(), row);
  } else {
    code = cl.clBuildProgram(loaded, 1, &device, "", nullptr, nullptr);
  }
  return code == CL_SUCCESS ? std::move(program) : nullptr;
}

cl_program winners_program(OpenclKernel& kernel, cl_device_id device, const BundleRow& row) {
  const std::scoped_lock lock(kernel.program->mutex);
  const auto [entry, is_new] = kernel.program->variants.try_emplace({device, row.image});
  if (is_new) {
    entry->second = load_image(opencl_info<cl_context>(cl.clGetProgramInfo, kernel.program_handle, CL_PROGRAM_CONTEXT),
                               device, row);
  }
  return entry->second.get();
}

// With no image it is a second kernel of the program's own code, whose local memory can differ from the first one's.
OpenclKernel::Variant make_variant(OpenclKernel& kernel, cl_device_id device, const BundleRow& row) {
  const bool is_own_code = row.image.empty();
  if (!is_own_code && has_global_variables(kernel.program_handle, device))
    return {.failure = LaunchOutcome::device_variable};
  cl_program program = is_own_code ? kernel.program_handle : winners_program(kernel, device, row);
  if (program == nullptr) return {};
  OpenclOwned<cl_kernel> made(cl.clCreateKernel(program, (is_own_code ? kernel.name : row.entry).c_str(), nullptr));
  if (!made || opencl_info<cl_uint>(cl.clGetKernelInfo, made.get(), CL_KERNEL_NUM_ARGS) != kernel.arguments.size())
    return {};
  return {.kernel = std::move(made), .arguments = std::vector<OpenclArgument>(kernel.arguments.size())};
}

bool is_same_argument(const OpenclArgument& a, const OpenclArgument& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == OpenclArgument::Kind::memory) return a.memory.serial == b.memory.serial;
  return a.bytes == b.bytes && a.local_bytes == b.local_bytes;
}

cl_int pass_argument(cl_kernel kernel, cl_uint index, const OpenclArgument& argument, const BundleRow& row) {
  if (argument.kind != OpenclArgument::Kind::local) {
    return cl.clSetKernelArg(kernel, index, argument.bytes.size(), argument.bytes.data());
  }
  const auto changed = std::ranges::find(row.local_sizes, index, &LocalSize::argument);
  return cl.clSetKernelArg(kernel, index, changed != row.local_sizes.end() ? changed->bytes : argument.local_bytes,
                           nullptr);
}

// Setting an argument costs the driver more than comparing it costs us, and most stay the same from launch to launch.
bool pass_changed_arguments(const OpenclKernel& kernel, OpenclKernel::Variant& variant, const BundleRow& row) {
  for (cl_uint i = 0; i < kernel.arguments.size(); ++i) {
    if (is_same_argument(variant.arguments[i], kernel.arguments[i])) continue;
    if (pass_argument(variant.kernel.get(), i, kernel.arguments[i], row) != CL_SUCCESS) return false;
    variant.arguments[i] = kernel.arguments[i];
  }
  return true;
}

// We could not pass on what the driver knows of such a kernel.
bool has_unseen_state(const OpenclKernel& kernel) {
  const auto is_unseen = [](const OpenclArgument& argument) {
    return argument.kind == OpenclArgument::Kind::unset || argument.kind == OpenclArgument::Kind::shared_virtual_memory;
  };
  return kernel.has_execution_info || std::ranges::any_of(kernel.arguments, is_unseen);
}

LaunchOutcome enqueue_winner(OpenclLaunch launch, const BundleRow& row) {
  if (!row.image.empty()) {
    launch.dimensions = 3;
    launch.offset = nullptr;
  }
  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> local{};
  for (std::size_t axis = 0; axis < global.size(); ++axis) {
    local[axis] = static_cast<std::size_t>(row.block[axis]);
    global[axis] = static_cast<std::size_t>(row.grid[axis]) * local[axis];
    if (axis >= launch.dimensions && global[axis] > 1) return LaunchOutcome::refused;
  }
  launch.global = global.data();
  launch.local = local.data();
  return launch.enqueue() == CL_SUCCESS ? LaunchOutcome::replaced : LaunchOutcome::refused;
}

}  // namespace

LaunchOutcome replace_opencl_launch(const OpenclLaunch& launch, OpenclKernel& kernel, cl_device_id device,
                                    WatchedKernel& watched) {
  const KernelWinners& winners = watched.winners();
  if (winners.empty()) return winners.why_none();
  if (has_unseen_state(kernel)) return LaunchOutcome::special_launch;
  const ObservedLaunch observed = kernel.observe(launch);
  const WinnerChoice choice = winners.choose(observed);
  if (choice.winner == nullptr) return choice.outcome;

  const BundleRow& row = *choice.winner->row;
  OpenclLaunch replacement = launch;
  if (!row.image.empty() || !row.local_sizes.empty()) {
    const std::scoped_lock lock(kernel.mutex);
    const auto [entry, is_new] = kernel.variants.try_emplace({device, choice.winner});
    OpenclKernel::Variant& variant = entry->second;
    if (is_new) variant = make_variant(kernel, device, row);
    if (!variant.kernel) return variant.failure;
    if (!pass_changed_arguments(kernel, variant, row)) return LaunchOutcome::refused;
    replacement.kernel = variant.kernel.get();
  }
  const LaunchOutcome outcome = enqueue_winner(replacement, row);
  if (outcome == LaunchOutcome::replaced) watched.note_replaced(row, observed);
  return outcome;
}

}  // namespace warpfit::capture
