#include "capture/injected/gpu_registry.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "capture/kernel_name.hpp"

namespace warpfit::capture {

std::uint64_t GpuVariable::address(const GpuRuntime& runtime) const {
  void* address = nullptr;
  if (space == Space::managed) {
    if (runtime.calls().init_module != nullptr) runtime.calls().init_module(module);
    address = *static_cast<void* const*>(shadow);
  } else {
    runtime.calls().get_symbol_address(&address, shadow);
  }
  return reinterpret_cast<std::uint64_t>(address);
}

const GpuAllocations::value_type* allocation_holding(const GpuAllocations& allocations, std::uint64_t pointer) {
  const auto next = allocations.upper_bound(pointer);
  if (next == allocations.begin()) return nullptr;
  const auto& allocation = *std::prev(next);
  return pointer - allocation.first <= allocation.second ? &allocation : nullptr;
}

GpuRegistry& GpuRegistry::instance() {
  static GpuRegistry* const only = [] {
    // A forked child removes its modules when it exits, and would wait for a thread that it does not have.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
    return new GpuRegistry;
  }();
  return *only;
}

void GpuRegistry::add_module(GpuRuntime& runtime, void* handle, std::string_view fat_binary) {
  auto module = std::make_shared<GpuModule>();
  module->runtime = &runtime;
  module->handle = handle;
  module->fat_binary = fat_binary;
  const std::scoped_lock lock(mutex_);
  modules_.try_emplace(handle, std::move(module));
}

GpuRuntime& GpuRegistry::runtime_of(void* module, GpuApi api, const void* return_address) {
  std::unique_lock lock(mutex_);
  if (const auto known = modules_.find(module); known != modules_.end()) return *known->second->runtime;
  lock.unlock();
  return GpuRuntime::called_from(api, return_address);
}

void GpuRegistry::remove_module(void* handle) {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = functions_by_module_.equal_range(handle);
  for (auto entry = first; entry != last; ++entry) kernels_.erase(entry->second);
  functions_by_module_.erase(first, last);
  std::erase_if(variables_, [handle](const GpuVariable& variable) { return variable.module == handle; });
  modules_.erase(handle);
}

void GpuRegistry::add_kernel(GpuRuntime& runtime, void* module, const void* function, const char* symbol,
                             const void* stub) {
  add_module(runtime, module, {});
  auto kernel = std::make_shared<GpuKernel>();
  kernel->symbol = symbol;
  kernel->stub = stub;
  const std::scoped_lock lock(mutex_);
  kernel->module = modules_[module];
  std::shared_ptr<GpuKernel>& entry = kernels_[function];
  if (entry && entry->module == kernel->module) return;
  if (entry) {
    kernel->rival_modules = entry->rival_modules;
    kernel->rival_modules.push_back(entry->module);
  }
  entry = std::move(kernel);
  functions_by_module_.emplace(module, function);
}

void GpuRegistry::add_handle(const void* handle, const void* stub) {
  const std::shared_ptr<GpuKernel> kernel = find_kernel(stub);
  if (!kernel) return;
  const std::scoped_lock lock(mutex_);
  if (kernels_.insert_or_assign(handle, kernel).second) functions_by_module_.emplace(kernel->module->handle, handle);
}

std::shared_ptr<GpuKernel> GpuRegistry::find_kernel(const void* function) {
  const std::scoped_lock lock(mutex_);
  const auto known = kernels_.find(function);
  return known != kernels_.end() ? known->second : nullptr;
}

void GpuRegistry::add_variable(GpuVariable variable) {
  const std::scoped_lock lock(mutex_);
  variables_.push_back(std::move(variable));
}

std::vector<GpuVariable> GpuRegistry::variables_of(const GpuModule& module) {
  std::vector<GpuVariable> own;
  const std::scoped_lock lock(mutex_);
  std::ranges::copy_if(variables_, std::back_inserter(own),
                       [&module](const GpuVariable& variable) { return variable.module == module.handle; });
  return own;
}

std::vector<GpuVariable> GpuRegistry::variables_named(const GpuKernel& kernel, const std::string& name) {
  std::vector<GpuVariable> named = variables_of(*kernel.module);
  std::erase_if(named, [&name](const GpuVariable& variable) { return source_name(variable.symbol) != name; });

  // Under separable compilation all files share one module. A static kernel's name tells which file it is in.
  const std::string_view file = file_id_of(kernel.symbol);
  if (file.empty()) return named;
  const auto file_of = [](const GpuVariable& variable) { return file_id_of(variable.symbol); };
  if (const auto own = std::ranges::find(named, file, file_of); own != named.end()) return {*own};
  std::erase_if(named, [&](const GpuVariable& variable) { return !file_of(variable).empty(); });
  return named;
}

void GpuRegistry::add_allocation(const void* address, std::size_t bytes) {
  if (bytes == 0) return;
  const auto start = reinterpret_cast<std::uint64_t>(address);
  const std::scoped_lock lock(mutex_);
  // Whatever it overlaps was freed unseen, as by a reset of the device.
  auto first = allocations_.lower_bound(start);
  if (first != allocations_.begin() && std::prev(first)->first + std::prev(first)->second > start) --first;
  allocations_.erase(first, allocations_.lower_bound(start + bytes));
  allocations_[start] = bytes;
}

void GpuRegistry::add_variable_allocation(const void* address, const void* shadow) {
  std::unique_lock lock(mutex_);
  const auto variable = std::ranges::find(variables_, shadow, &GpuVariable::shadow);
  const std::size_t bytes = variable != variables_.end() ? variable->bytes : 0;
  lock.unlock();
  add_allocation(address, bytes);
}

void GpuRegistry::remove_allocation(const void* address) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(reinterpret_cast<std::uint64_t>(address));
}

GpuAllocations GpuRegistry::allocations() {
  const std::scoped_lock lock(mutex_);
  return allocations_;
}

ObservedLaunch GpuRegistry::observe(const GpuLaunch& launch, std::span<const std::uint64_t> argument_bytes) {
  const GpuDimensions grid = launch.grid;
  const GpuDimensions block = launch.block;
  const Extents threads = {std::uint64_t{grid.x} * block.x, std::uint64_t{grid.y} * block.y,
                           std::uint64_t{grid.z} * block.z};
  ObservedLaunch observed(
      {.threads = threads, .block = {block.x, block.y, block.z}, .shared_bytes = launch.shared_bytes},
      argument_bytes.size());
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; launch.arguments != nullptr && i < argument_bytes.size(); ++i) {
    const auto* argument = static_cast<const char*>(launch.arguments[i]);
    observed.arguments.emplace_back(argument, argument_bytes[i]);
    std::uint64_t word = 0;
    for (std::size_t place = 0; place + sizeof(word) <= argument_bytes[i]; place += sizeof(word)) {
      std::memcpy(&word, argument + place, sizeof(word));
      const auto* allocation = allocation_holding(allocations_, word);
      if (allocation != nullptr)
        observed.add_memory({i, place, allocation->first, word - allocation->first, allocation->second});
    }
  }
  return observed;
}

void GpuRegistry::begin_graph(void* stream) {
  const std::scoped_lock lock(mutex_);
  recording_streams_.insert(stream);
}

void GpuRegistry::end_graph(void* stream) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = recording_streams_.find(stream); found != recording_streams_.end())
    recording_streams_.erase(found);
}

bool GpuRegistry::is_any_graph_being_recorded() {
  const std::scoped_lock lock(mutex_);
  return !recording_streams_.empty();
}

}  // namespace warpfit::capture
