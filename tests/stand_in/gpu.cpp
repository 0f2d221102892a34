#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "backends/cpu/backend.hpp"
#include "backends/cpu/module.hpp"
#include "backends/gpu/gate.hpp"
#include "system/process.hpp"
#include "tests/stand_in/cubin.hpp"
#include "tests/stand_in/machine.hpp"
#include "tests/stand_in/twin.hpp"

namespace warpfit::stand_in {
namespace {

// A launch into a full queue waits.
constexpr std::size_t queue_depth = 256;
constexpr std::int64_t shared_without_opt_in = 49152;

template <class Object>
std::shared_ptr<Object> owned(const std::map<Object*, std::shared_ptr<Object>>& objects, Object* handle) {
  const auto found = objects.find(handle);
  require(found != objects.end(), "a handle that is null, destroyed or of another device");
  return found->second;
}

template <class Object>
Object* create(std::map<Object*, std::shared_ptr<Object>>& objects) {
  const auto object = std::make_shared<Object>();
  objects.emplace(object.get(), object);
  return object.get();
}

std::uint64_t address_of(const void* pointer) { return std::bit_cast<std::uint64_t>(pointer); }

std::string twin_name(const LoadedModule& module, const std::string& lowered) {
  const auto found = module.twin_names.find(lowered);
  return found == module.twin_names.end() ? lowered : found->second;
}

// A driver has only an error code, so the cpu device's reason, such as an instruction that it lacks, is printed.
template <class Action>
auto or_failure(Code code, Action action) {
  try {
    return action();
  } catch (const DeviceError& error) {
    fmt::print(stderr, "stand-in: {}\n", error.what());
    throw Failure{code};
  }
}

}  // namespace

Gpu::Gpu(int index, const DeviceInfo& architecture)
    : info_(architecture),
      host_(make_cpu_backend(architecture.warp_size)),
      twin_(host_->open(0)),
      twin_stream_(twin_->create_stream()) {
  info_.index = index;
  info_.identity.name = "Stand-in " + architecture.identity.arch;
  info_.identity.units = 1;
  info_.max_shared_bytes = std::min(info_.max_shared_bytes, twin_->info().max_shared_bytes);
  info_.l2_bytes = l2_bytes;
  info_.memory_bytes = std::stoll(environment_variable("STAND_IN_MEMORY_MB").value_or("256")) << 20;
}

void Gpu::check_alive() const {
  if (faulted_) throw Failure{launch_failed};
}

void Gpu::close() {
  require(faulted_ || (memory_.empty() && pinned_.empty() && modules_.empty() && streams_.empty() && events_.empty()),
          "the context ends before everything in it was given back");
}

const Gpu::Allocation* Gpu::holding(const Allocations& allocations, std::uint64_t address, std::size_t bytes) {
  const auto nearest = allocations.lower_bound(address);
  return nearest != allocations.end() && address + bytes <= nearest->first + nearest->second.bytes ? &nearest->second
                                                                                                   : nullptr;
}

std::byte* Gpu::device_bytes(std::uint64_t address, std::size_t bytes) const {
  if (holding(memory_, address, bytes) == nullptr && holding(globals_, address, bytes) == nullptr)
    throw Failure{invalid_value};
  return std::bit_cast<std::byte*>(address);
}

std::uint64_t Gpu::allocate(std::size_t bytes) {
  if (bytes == 0) throw Failure{invalid_value};
  auto left = static_cast<std::size_t>(info_.memory_bytes);
  for (const auto& [address, allocation] : memory_) left -= allocation.bytes;
  if (bytes > left) throw Failure{out_of_memory};
  synchronize();
  const std::shared_ptr<Memory> memory = twin_->allocate(bytes);
  memory_[memory->pointer().address] = {memory, bytes};
  return memory->pointer().address;
}

void Gpu::free(std::uint64_t address) {
  require(idle(), "memory is freed while work is queued");
  require(memory_.erase(address) == 1, "freeing what is not device memory");
}

void* Gpu::allocate_pinned(std::size_t bytes, bool mapped) {
  if (bytes == 0) throw Failure{invalid_value};
  synchronize();
  const std::shared_ptr<PinnedMemory> memory = twin_->allocate_pinned(bytes);
  std::memset(memory->data(), 0x5A, bytes);
  pinned_[address_of(memory->data())] = {memory, bytes, mapped};
  return memory->data();
}

void Gpu::free_pinned(void* address) {
  require(idle(), "pinned memory is freed while work is queued");
  require(pinned_.erase(address_of(address)) == 1, "freeing what is not pinned memory");
}

std::uint64_t Gpu::map_pinned(void* address) const {
  const Allocation* allocation = holding(pinned_, address_of(address), 1);
  if (allocation == nullptr || !allocation->mapped) throw Failure{invalid_value};
  return address_of(address);
}

LoadedModule* Gpu::load(const void* image) {
  synchronize();
  LoadedModule loaded;
  if (info_.identity.backend == "cuda") {
    loaded.twin = or_failure(invalid_image, [&] { return twin_->load({.image = ptx_of(image, info_)}); });
  } else if (const Twin twin = twin_of(image, info_);
             twin.program.kernels != std::vector<std::string>{gpu::Gate::kernel_name}) {
    loaded.twin = twin_->load(build(twin, *host_));
    auto lowered = twin.lowered.begin();
    for (const auto* names : {&twin.program.kernels, &twin.program.symbols}) {
      for (const std::string& name : *names) loaded.twin_names[*lowered++] = name;
    }
  }
  LoadedModule* module = create(modules_);
  *module = std::move(loaded);
  return module;
}

void Gpu::unload(LoadedModule* module) {
  require(idle(), "a module is unloaded while work is queued");
  for (const std::uint64_t address : owned(modules_, module)->globals) globals_.erase(address);
  modules_.erase(module);
}

Function* Gpu::function(LoadedModule* module, const std::string& name) {
  Function function{.name = name};
  if (owned(modules_, module)->twin && name != gpu::Gate::kernel_name) {
    function.twin = or_failure(not_found, [&] { return &module->twin->kernel(twin_name(*module, name)); });
    function.info = static_cast<cpu::CpuKernel*>(function.twin)->code()->info;
    function.name = function.info.name;
  }
  return &module->functions.try_emplace(name, function).first->second;
}

Module::Symbol Gpu::global(LoadedModule* module, const std::string& name) {
  if (!owned(modules_, module)->twin) throw Failure{not_found};
  const Module::Symbol symbol = or_failure(not_found, [&] { return module->twin->symbol(twin_name(*module, name)); });
  globals_[module->globals.emplace_back(symbol.pointer.address)] = {.bytes = symbol.size};
  return symbol;
}

// Code is loaded at its first use, and the device must be idle for that.
Function& Gpu::known(Function* function) {
  const auto has_it = [&](const auto& module) {
    return std::ranges::any_of(module.second->functions, [&](const auto& entry) { return &entry.second == function; });
  };
  require(std::ranges::any_of(modules_, has_it), "a function whose module is not loaded on this device");
  if (!std::exchange(function->loaded, true)) block("loading a kernel lazily", [&] { return idle(); });
  return *function;
}

int Gpu::max_threads(Function* function) {
  const std::int64_t bound = known(function).info.max_threads;
  return static_cast<int>(bound > 0 ? bound : info_.max_threads);
}

void Gpu::allow_shared(Function* function, int bytes) {
  if (bytes + known(function).info.shared_bytes > info_.max_shared_bytes) throw Failure{invalid_value};
  function->allowed_shared = bytes;
}

int Gpu::resident_blocks(Function* function, int threads, std::size_t shared_bytes) {
  return static_cast<int>(known(function).twin->max_resident_blocks(threads, static_cast<std::int64_t>(shared_bytes)));
}

Queue* Gpu::create_stream(bool non_blocking) {
  require(non_blocking, "a stream that waits for the null stream");
  return create(streams_);
}

void Gpu::destroy_stream(Queue* stream) {
  require(owned(streams_, stream)->steps.empty(), "a stream is destroyed while it has work");
  streams_.erase(stream);
}

// A copy with pageable memory waits for the stream.
void Gpu::copy_with_host(Queue* stream, void* to, const void* from, const void* host, std::size_t bytes) {
  add(stream, [=] { return std::memcpy(to, from, bytes) != nullptr; });
  if (holding(pinned_, address_of(host), bytes) == nullptr)
    block("a pageable copy", [&] { return stream->steps.empty(); });
}

void Gpu::upload(Queue* stream, std::uint64_t to, const void* from, std::size_t bytes) {
  copy_with_host(stream, device_bytes(to, bytes), from, from, bytes);
}

void Gpu::download(Queue* stream, void* to, std::uint64_t from, std::size_t bytes) {
  copy_with_host(stream, to, device_bytes(from, bytes), to, bytes);
}

void Gpu::copy(Queue* stream, std::uint64_t to, std::uint64_t from, std::size_t bytes) {
  require(to + bytes <= from || from + bytes <= to, "a copy between ranges that overlap");
  add(stream, [this, bytes, target = device_bytes(to, bytes), source = device_bytes(from, bytes)] {
    now_ms_ += 1e-9 * static_cast<double>(bytes);
    return std::memcpy(target, source, bytes) != nullptr;
  });
}

void Gpu::fill(Queue* stream, std::uint64_t to, std::uint8_t byte, std::size_t bytes) {
  add(stream, [this, byte, bytes, target = device_bytes(to, bytes)] {
    cold_ = cold_ || static_cast<std::int64_t>(bytes) >= l2_bytes;
    return std::memset(target, byte, bytes) != nullptr;
  });
}

void Gpu::launch(Queue* stream, Function* function, const LaunchShape& shape, void** arguments) {
  if (known(function).twin == nullptr) return launch_gate(stream, arguments);
  const std::int64_t room =
      info_.identity.backend == "cuda"
          ? std::max(function->allowed_shared, shared_without_opt_in - function->info.shared_bytes)
          : info_.max_shared_bytes - function->info.shared_bytes;
  if (shape.shared_bytes > room || shape.threads() > max_threads(function)) throw Failure{invalid_value};
  if (shape.cooperative && shape.grid[0] * shape.grid[1] * shape.grid[2] >
                               function->twin->max_resident_blocks(shape.threads(), shape.shared_bytes)) {
    throw Failure{cooperative_launch_too_large};
  }
  if (const auto trace = environment_variable("STAND_IN_TRACE"))
    std::ofstream(*trace, std::ios::app) << fmt::format("{} {}\n", info_.index, function->name);

  std::vector<std::string> values;
  for (const ParameterInfo& parameter : function->twin->parameters().value_or(std::vector<ParameterInfo>())) {
    values.emplace_back(static_cast<const char*>(arguments[values.size()]), parameter.size);
  }
  add(stream, [this, function, shape, values] {
    run_twin(*function, shape, values);
    return true;
  });
  if (environment_variable("STAND_IN_BLOCKING")) synchronize(stream);
}

void Gpu::launch_gate(Queue* stream, void** arguments) {
  auto* words = *static_cast<gpu::Gate::Words**>(arguments[0]);
  const std::uint32_t ticket = *static_cast<std::uint32_t*>(arguments[1]);
  map_pinned(words);
  if (environment_variable("STAND_IN_BLOCKING")) {
    words->gave_up = ticket;
    return;
  }
  add(stream,
      [words, ticket] { return static_cast<std::int32_t>(std::atomic_ref(words->opened).load() - ticket) >= 0; });
}

void Gpu::run_twin(Function& function, const LaunchShape& shape, const std::vector<std::string>& values) {
  const auto dead_file = environment_variable("STAND_IN_DEAD_FILE");
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const std::string& value : values) arguments.push_back({.data = value.data(), .size = value.size()});
  try {
    twin_stream_->launch(*function.twin, shape, arguments);
    twin_stream_->synchronize();
    faulted_ = dead_file && std::filesystem::exists(*dead_file);
  } catch (const DeviceError& error) {
    require(error.kind() == DeviceError::Kind::fault, error.what());
    faulted_ = true;
    if (dead_file) std::ofstream(*dead_file) << error.what();
  }
  const auto threads = static_cast<double>(shape.threads() * shape.grid[0] * shape.grid[1] * shape.grid[2]);
  now_ms_ += (0.01 + 1e-6 * threads) * (std::exchange(cold_, false) ? 2 : 1);
}

void Gpu::synchronize(Queue* stream) {
  block("waiting for a stream", [queue = owned(streams_, stream)] { return queue->steps.empty(); });
}

void Gpu::synchronize() {
  block("waiting for the device", [&] { return idle(); });
}

Marker* Gpu::create_event() { return create(events_); }

void Gpu::destroy_event(Marker* event) { events_.erase(owned(events_, event).get()); }

void Gpu::record(Marker* event, Queue* stream) {
  const std::shared_ptr<Marker> marker = owned(events_, event);
  add(stream, [this, marker, turn = ++marker->recorded] {
    marker->passed = std::max(marker->passed, turn);
    marker->time_ms = now_ms_;
    return true;
  });
}

void Gpu::wait(Queue* stream, Marker* event) {
  const std::shared_ptr<Marker> marker = owned(events_, event);
  add(stream, [marker, turn = marker->recorded] { return marker->passed >= turn; });
}

void Gpu::query(Marker* event) {
  if (!advance([marker = owned(events_, event)] { return marker->passed == marker->recorded; }))
    throw Failure{not_ready};
}

void Gpu::synchronize(Marker* event) {
  block("waiting for an event", [marker = owned(events_, event)] { return marker->passed == marker->recorded; });
}

float Gpu::elapsed_ms(Marker* start, Marker* end) {
  for (Marker* event : {start, end}) {
    if (owned(events_, event)->recorded == 0) throw Failure{invalid_handle};
    if (event->passed != event->recorded) throw Failure{not_ready};
  }
  return static_cast<float>(end->time_ms - start->time_ms);
}

void Gpu::add(Queue* stream, std::function<bool()> step) {
  block("adding to a full queue", [queue = owned(streams_, stream)] { return queue->steps.size() < queue_depth; });
  stream->steps.push_back(std::move(step));
}

bool Gpu::advance(const std::function<bool()>& until) {
  for (bool moved = true; moved && !until();) {
    moved = false;
    for (const auto& [handle, queue] : streams_) {
      if (queue->steps.empty() || !queue->steps.front()()) continue;
      queue->steps.pop_front();
      moved = true;
      check_alive();
    }
  }
  return until();
}

void Gpu::block(const std::string& call, const std::function<bool()>& until) {
  if (!advance(until)) violation("deadlock: " + call + " behind a closed gate");
}

bool Gpu::idle() const {
  return std::ranges::all_of(streams_, [](const auto& stream) { return stream.second->steps.empty(); });
}

}  // namespace warpfit::stand_in
