#include "capture/injected/gpu_snapshot.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "capture/injected/loaded_objects.hpp"

namespace warpfit::capture {
namespace {

void check_runtime(int code, const char* what) {
  if (code != 0) throw std::runtime_error(std::string(what) + " failed with error " + std::to_string(code));
}

class GpuSnapshot {
 public:
  GpuSnapshot(Recording& recording, const GpuKernel& kernel, const std::vector<std::uint64_t>* argument_bytes,
              const GpuLaunch& launch)
      : recording_(recording), kernel_(kernel), runtimes_sizes_(argument_bytes), launch_(launch) {}

  void save_before() {
    const GpuRuntime::Unnoticed unnoticed(kernel_.runtime());
    refuse_special_launch();
    describe_launch();
    const SpoolRecords answer = recording_.ask();
    recording_.hold_other_launches();
    // Waiting for the device spoils every graph that is being recorded, whatever the mode of recording.
    if (registry_.is_any_graph_being_recorded()) {
      throw std::runtime_error("another stream is being recorded into a graph; turn the program's graphs off");
    }
    // Other streams may be working on other parts of the same allocations.
    check_runtime(calls_.device_synchronize(), "earlier work");
    follow(answer);
    std::size_t free = 0;
    std::size_t total = 0;
    calls_.get_memory_info(&free, &total);
    recording_.save_before(total);
  }

  void save_changes() {
    const GpuRuntime::Unnoticed unnoticed(kernel_.runtime());
    check_runtime(calls_.device_synchronize(), "the kernel");
    recording_.save_changes();
  }

 private:
  void refuse_special_launch() const {
    if (kernel_.stub == nullptr) {
      throw std::runtime_error(
          "the program loaded the kernel's module itself, as users of hiprtc do, so its arguments cannot be read");
    }
    if (launch_.has_clusters) throw std::runtime_error("the launch sets a cluster's size, which a problem file cannot");
    if (kernel_.runtime().is_recording_graph(launch_.stream)) {
      throw std::runtime_error(
          "the launch is being recorded into a graph, and does not run yet; turn the program's graphs off");
    }
  }

  void describe_launch() {
    const LaunchGeometry geometry = registry_.observe(launch_, {}).shape.geometry;
    recording_.add("threads", geometry.threads);
    recording_.add("block", geometry.block);
    recording_.add("shared", std::to_string(geometry.shared_bytes));
    if (launch_.is_cooperative) recording_.add("cooperative", "");
    if (runtimes_sizes_ != nullptr) recording_.add("argument_bytes", numbers_text(*runtimes_sizes_));
    if (const auto place = place_of(kernel_.stub)) recording_.add("object", place->object);
    recording_.write_file(module_file, kernel_.module->fat_binary);
  }

  void follow(const SpoolRecords& answer) {
    allocations_ = registry_.allocations();
    std::vector<std::uint64_t> sizes;
    for (const auto& [key, value] : answer) {
      if (key == "argument") sizes.push_back(std::stoull(value));
    }
    check_argument_sizes(sizes);
    const ObservedLaunch observed = registry_.observe(launch_, sizes);
    recording_.add("shape", observed.shape_text());

    std::size_t next_argument = 0;
    std::string_view argument;
    std::uint64_t variable = 0;
    for (const auto& [key, value] : answer) {
      if (key == "argument") {
        argument = observed.arguments.at(next_argument++);
        recording_.add_value_argument(argument.data(), argument.size());
      } else if (key == "variable") {
        argument = {};
        variable = add_variable(value);
      } else if (key == "pointer" && !argument.empty()) {
        add_pointees_of_argument(argument, value);
      } else if (key == "pointer" && variable != 0) {
        add_pointee(pointer_on_device(variable + std::stoull(value)));
      }
    }
    for (const auto& [address, bytes] : allocations_) {
      recording_.add("allocation", std::to_string(address) + " " + std::to_string(bytes));
    }
  }

  // Where the runtime can tell, a source that was read with other macros than the program's is caught here. An argument
  // past the last has no bytes.
  void check_argument_sizes(std::vector<std::uint64_t> in_source) const {
    if (runtimes_sizes_ == nullptr) return;
    std::vector<std::uint64_t> in_program = *runtimes_sizes_;
    in_program.push_back(0);
    in_source.push_back(0);
    const auto [programs, sources] = std::ranges::mismatch(in_program, in_source);
    if (programs == in_program.end() || sources == in_source.end()) return;
    throw std::runtime_error("argument " + std::to_string(programs - in_program.begin() + 1) + " has " +
                             std::to_string(*programs) + " bytes in the program and " + std::to_string(*sources) +
                             " in the source; give the program's own macros with -p or -D");
  }

  std::uint64_t pointer_on_device(std::uint64_t address) const {
    std::uint64_t pointer = 0;
    check_runtime(
        calls_.memcpy(&pointer, reinterpret_cast<const void*>(address), sizeof(pointer), GpuRuntime::copy_by_address),
        "a copy");
    return pointer;
  }

  // `where` is an offset, or "any".
  void add_pointees_of_argument(std::string_view argument, const std::string& where) {
    std::uint64_t pointer = 0;
    const bool is_anywhere = where == "any";
    for (std::size_t at = is_anywhere ? 0 : std::stoull(where); at + sizeof(pointer) <= argument.size();
         at += sizeof(pointer)) {
      std::memcpy(&pointer, argument.data() + at, sizeof(pointer));
      add_pointee(pointer);
      if (!is_anywhere) return;
    }
  }

  // A pointer into nothing is left for warpfit to judge.
  void add_pointee(std::uint64_t pointer) {
    if (pointer == 0) return;
    if (const auto* allocation = allocation_holding(allocations_, pointer))
      return add_memory(allocation->first, allocation->second, "");
    for (const GpuVariable& variable : registry_.variables_of(*kernel_.module)) {
      const std::uint64_t address = variable.address(kernel_.runtime());
      if (address != 0 && pointer - address < variable.bytes) return add_memory(address, variable.bytes, "");
    }
  }

  // Returns its address, or 0 if the program has no such variable.
  std::uint64_t add_variable(const std::string& name) {
    const std::vector<GpuVariable> named = registry_.variables_named(kernel_, name);
    if (named.empty()) {
      recording_.add("unregistered", name);
      return 0;
    }
    if (named.size() > 1) {
      throw std::runtime_error("several files of the program have a variable " + name +
                               ", and the kernel's cannot be told from the others; give it a name of its own");
    }
    const std::uint64_t address = named.front().address(kernel_.runtime());
    if (address == 0) throw std::runtime_error("the runtime gives no address for the variable " + name);
    add_memory(address, named.front().bytes, name);
    return address;
  }

  void add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable) {
    recording_.add_memory(
        address, bytes, variable, [&calls = calls_, address](char* to, std::uint64_t at, std::size_t count) {
          check_runtime(
              calls.memcpy(to, reinterpret_cast<const void*>(address + at), count, GpuRuntime::copy_by_address),
              "a copy");
        });
  }

  Recording& recording_;
  const GpuKernel& kernel_;
  const std::vector<std::uint64_t>* runtimes_sizes_;
  GpuLaunch launch_;
  GpuRegistry& registry_ = GpuRegistry::instance();
  const GpuRuntime::Calls& calls_ = kernel_.runtime().calls();
  GpuAllocations allocations_;
};

}  // namespace

int record_gpu_launch(Recording& recording, const GpuKernel& kernel, const std::vector<std::uint64_t>* argument_bytes,
                      const GpuLaunch& launch, const ForwardLaunch& forward) {
  GpuSnapshot snapshot(recording, kernel, argument_bytes, launch);
  recording.attempt([&] { snapshot.save_before(); });
  const int code = forward(launch);
  recording.attempt([&] {
    check_runtime(code, "the launch");
    snapshot.save_changes();
  });
  return code;
}

}  // namespace warpfit::capture
