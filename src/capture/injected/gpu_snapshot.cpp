#include "capture/injected/gpu_snapshot.hpp"

#include <cstring>
#include <stdexcept>

#include "capture/kernel_name.hpp"

namespace warpfit::capture {
namespace {

// cudaMemcpyDefault and hipMemcpyDefault, which serve device, managed and pinned memory alike.
constexpr int copy_by_address = 4;

void check_runtime(int code, const char* what) {
  if (code != 0) throw std::runtime_error(std::string(what) + " failed with error " + std::to_string(code));
}

}  // namespace

int GpuSnapshot::launch_and_wait(const std::function<int()>& forward) {
  recording_.attempt([this] {
    const GpuRuntime::Unnoticed unnoticed(calls_);
    describe_launch();
    const auto answer = recording_.ask();
    recording_.hold_other_launches();
    // Other streams may be working on other parts of the same allocations.
    check_runtime(calls_.device_synchronize(), "earlier work");
    follow(answer);
    recording_.save_before();
  });
  const int code = forward();
  recording_.attempt([this, code] {
    check_runtime(code, "the launch");
    const GpuRuntime::Unnoticed unnoticed(calls_);
    check_runtime(calls_.device_synchronize(), "the kernel");
    recording_.save_changes();
  });
  return code;
}

void GpuSnapshot::describe_launch() {
  if (launch_.has_clusters) throw std::runtime_error("the launch sets a cluster's size, which a problem file cannot");
  if (runtime_.is_recording_graph(launch_.stream)) {
    throw std::runtime_error(
        "the launch is being recorded into a graph, and does not run yet; turn the program's graphs off");
  }
  const GpuDimensions grid = launch_.grid;
  const GpuDimensions block = launch_.block;
  recording_.add("api", runtime_.prefix_);
  recording_.add("kernel", kernel_.symbol);
  recording_.add("threads",
                 {std::uint64_t{grid.x} * block.x, std::uint64_t{grid.y} * block.y, std::uint64_t{grid.z} * block.z});
  recording_.add("block", {block.x, block.y, block.z});
  recording_.add("shared", std::to_string(launch_.shared_bytes));
  if (launch_.is_cooperative) recording_.add("cooperative", "");
}

void GpuSnapshot::follow(const std::vector<std::pair<std::string, std::string>>& answer) {
  {
    const std::scoped_lock lock(runtime_.mutex_);
    allocations_ = runtime_.allocations_;
    variables_ = runtime_.variables_;
  }
  std::size_t arguments = 0;
  const char* argument = nullptr;
  std::uint64_t variable = 0;
  for (const auto& [key, value] : answer) {
    if (key == "argument") {
      check_argument_size(arguments, std::stoull(value));
      argument = static_cast<const char*>(launch_.arguments[arguments++]);
      recording_.add_value_argument(argument, std::stoull(value));
    } else if (key == "pointer") {
      std::uint64_t pointer = 0;
      if (argument != nullptr) std::memcpy(&pointer, argument + std::stoull(value), sizeof(pointer));
      if (variable != 0) {
        const auto* field = reinterpret_cast<const void*>(variable + std::stoull(value));
        check_runtime(calls_.memcpy(&pointer, field, sizeof(pointer), copy_by_address), "a copy");
      }
      if (pointer != 0) add_pointee(pointer);
    } else if (key == "variable") {
      argument = nullptr;
      variable = add_variable(value);
    }
  }
  // Asking past the last argument fails, which would overwrite an error that the program has yet to fetch.
  if (calls_.peek_at_last_error() == 0) check_argument_size(arguments, 0);
  for (const auto& [address, bytes] : allocations_) {
    recording_.add("allocation", std::to_string(address) + " " + std::to_string(bytes));
  }
}

// Where the runtime can tell, a source that was read with other macros than the program's is caught here. An argument
// past the last has no bytes.
void GpuSnapshot::check_argument_size(std::size_t index, std::size_t bytes) const {
  if (calls_.get_parameter_info == nullptr) return;
  constexpr int error_invalid_value = 1;
  std::size_t offset = 0;
  std::size_t real_bytes = 0;
  const int code = calls_.get_parameter_info(kernel_.stub, index, &offset, &real_bytes);
  if (code == error_invalid_value) real_bytes = 0;
  if ((code != 0 && code != error_invalid_value) || real_bytes == bytes) return;
  throw std::runtime_error("argument " + std::to_string(index + 1) + " has " + std::to_string(real_bytes) +
                           " bytes in the program and " + std::to_string(bytes) +
                           " in the source; give the program's own macros with -p or -D");
}

std::uint64_t GpuSnapshot::address_of(const GpuRuntime::Variable& variable) const {
  void* address = nullptr;
  if (variable.managed) {
    if (calls_.init_module != nullptr) calls_.init_module(variable.module);
    address = *static_cast<void* const*>(variable.shadow);
  } else {
    calls_.get_symbol_address(&address, variable.shadow);
  }
  return reinterpret_cast<std::uint64_t>(address);
}

// A pointer into nothing is left for warpfit to judge.
void GpuSnapshot::add_pointee(std::uint64_t pointer) {
  if (auto next = allocations_.upper_bound(pointer); next != allocations_.begin()) {
    const auto [address, bytes] = *--next;
    // It may stand just past the end, as the end of a range does.
    if (pointer - address <= bytes) return add_memory(address, bytes, "");
  }
  for (const GpuRuntime::Variable& variable : variables_) {
    const std::uint64_t address = variable.module == kernel_.module ? address_of(variable) : 0;
    if (address != 0 && pointer - address < variable.bytes) return add_memory(address, variable.bytes, "");
  }
}

// A variable that the compiler folded into the code is not registered, and has nothing to save.
std::uint64_t GpuSnapshot::add_variable(const std::string& name) {
  for (const GpuRuntime::Variable& variable : variables_) {
    if (variable.module != kernel_.module || source_name(variable.symbol) != name) continue;
    const std::uint64_t address = address_of(variable);
    if (address == 0) throw std::runtime_error("the runtime gives no address for the variable " + name);
    add_memory(address, variable.bytes, name);
    return address;
  }
  return 0;
}

void GpuSnapshot::add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable) {
  recording_.add_memory(
      address, bytes, variable, [&calls = calls_, address](char* to, std::uint64_t at, std::size_t count) {
        check_runtime(calls.memcpy(to, reinterpret_cast<const void*>(address + at), count, copy_by_address), "a copy");
      });
}

}  // namespace warpfit::capture
