#include "capture/injected/opencl_objects.hpp"

#include <cstring>
#include <span>
#include <unordered_map>

namespace warpfit::capture {
namespace {

// Our entry for each handle, for as long as the program holds a reference to it. The driver's own count cannot be used,
// since it includes the driver's references.
template <class Handle, class Entry>
class HandleTable {
 public:
  void add(Handle handle, std::shared_ptr<Entry> entry) {
    Counted made = {std::move(entry), 1};
    const std::scoped_lock lock(mutex_);
    std::swap(entries_[handle], made);
  }

  std::shared_ptr<Entry> share(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(handle);
    return found != entries_.end() ? found->second.entry : nullptr;
  }

  Entry* find(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(handle);
    return found != entries_.end() ? found->second.entry.get() : nullptr;
  }

  void retain(Handle handle) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = entries_.find(handle); found != entries_.end()) ++found->second.references;
  }

  void release(Handle handle) {
    std::shared_ptr<Entry> last;  // Destroyed after the lock is given up, since that may call the driver.
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || --found->second.references > 0) return;
    last = std::move(found->second.entry);
    entries_.erase(found);
  }

 private:
  struct Counted {
    std::shared_ptr<Entry> entry;
    int references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, Counted> entries_;
};

struct OpenclObjects {
  HandleTable<cl_program, OpenclProgram> programs;
  HandleTable<cl_kernel, OpenclKernel> kernels;

  // A handle that the driver gives out again replaces its old entry, so releases need not be followed.
  std::mutex memory_mutex;
  std::unordered_map<cl_mem, OpenclMemory> memories;
  std::uint64_t memories_made = 0;
};

OpenclObjects& objects() {
  static auto* const only = new OpenclObjects;
  return *only;
}

// Programs.

std::shared_ptr<OpenclProgram> program_entry(cl_program program) {
  std::shared_ptr<OpenclProgram> known = objects().programs.share(program);
  return known ? known : std::make_shared<OpenclProgram>();
}

cl_program note_program(cl_program program, const std::string& binary_digest = {}) {
  if (program == nullptr) return program;
  auto entry = std::make_shared<OpenclProgram>();
  entry->binary_digest = binary_digest;
  objects().programs.add(program, std::move(entry));
  return program;
}

cl_program create_program_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                                      const std::size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                      cl_int* code) {
  cl_program program = cl.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
  if (program == nullptr) return program;
  Digest digest;
  for (cl_uint i = 0; i < count; ++i) digest.add({reinterpret_cast<const char*>(binaries[i]), sizes[i]});
  return note_program(program, digest.hex());
}

cl_program create_program_with_il(cl_context context, const void* il, std::size_t bytes, cl_int* code) {
  cl_program program = cl.clCreateProgramWithIL(context, il, bytes, code);
  if (program == nullptr) return program;
  return note_program(program, Digest().add({static_cast<const char*>(il), bytes}).hex());
}

cl_int set_specialization_constant(cl_program program, cl_uint id, std::size_t bytes, const void* value) {
  const cl_int code = cl.clSetProgramSpecializationConstant(program, id, bytes, value);
  if (code != CL_SUCCESS) return code;
  const std::shared_ptr<OpenclProgram> entry = program_entry(program);
  const std::scoped_lock lock(entry->mutex);
  entry->binary_digest =
      Digest().add(entry->binary_digest).add(std::to_string(id)).add({static_cast<const char*>(value), bytes}).hex();
  return code;
}

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

// The build is noted first, since its callback may make kernels and launch them. If the driver refuses to start it, as
// when the program has kernels already, the earlier build stands.
template <class Call>
cl_int note_build(cl_program program, std::span<const cl_device_id> devices, const char* options, NamedTexts headers,
                  const Call& call) {
  const std::shared_ptr<OpenclProgram> entry = objects().programs.share(program);
  if (!entry) return call();
  OpenclBuild::Unit unit = {opencl_text(cl.clGetProgramInfo, program, CL_PROGRAM_SOURCE),
                            options != nullptr ? options : ""};
  std::unique_lock lock(entry->mutex);
  const OpenclBuild build = compiled_build(std::move(unit), std::move(headers), entry->binary_digest);
  auto earlier = entry->builds;
  entry->watched.clear();
  if (devices.empty()) entry->builds = {{nullptr, build}};
  for (cl_device_id device : devices) entry->builds[device] = build;
  lock.unlock();

  const cl_int code = call();
  lock.lock();
  if (code != CL_SUCCESS) entry->builds = std::move(earlier);
  return code;
}

std::span<const cl_device_id> listed_devices(cl_uint count, const cl_device_id* devices) {
  return {devices, devices != nullptr ? count : 0};
}

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                     BuildCallback notify, void* data) {
  return note_build(program, listed_devices(device_count, devices), options, {},
                    [&] { return cl.clBuildProgram(program, device_count, devices, options, notify, data); });
}

cl_int compile_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names, BuildCallback notify,
                       void* data) {
  NamedTexts texts;
  for (cl_uint i = 0; headers != nullptr && names != nullptr && i < header_count; ++i) {
    texts.emplace_back(names[i], opencl_text(cl.clGetProgramInfo, headers[i], CL_PROGRAM_SOURCE));
  }
  return note_build(program, listed_devices(device_count, devices), options, std::move(texts), [&] {
    return cl.clCompileProgram(program, device_count, devices, options, header_count, headers, names, notify, data);
  });
}

cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id* devices, const char* options,
                        cl_uint part_count, const cl_program* parts, BuildCallback notify, void* data, cl_int* code) {
  cl_program program = cl.clLinkProgram(context, device_count, devices, options, part_count, parts, notify, data, code);
  if (program == nullptr) return program;
  auto entry = std::make_shared<OpenclProgram>();
  std::vector<std::shared_ptr<OpenclProgram>> known_parts;
  for (cl_program part : std::span(parts, part_count)) {
    const OpenclProgram& known = *known_parts.emplace_back(program_entry(part));
    for (const auto& build : known.builds) entry->builds[build.first] = {};
  }
  for (auto& [device, build] : entry->builds) {
    std::vector<OpenclBuild> built_parts;
    built_parts.reserve(part_count);
    for (const auto& part : known_parts) built_parts.push_back(part->build_for(device));
    build = linked_build(built_parts, options != nullptr ? options : "");
  }
  objects().programs.add(program, std::move(entry));
  return program;
}

// Kernels and their arguments.

cl_kernel note_kernel(cl_kernel kernel, const OpenclKernel* original = nullptr) {
  if (kernel == nullptr) return kernel;
  auto entry = std::make_shared<OpenclKernel>();
  entry->name = opencl_text(cl.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  entry->program_handle = opencl_info<cl_program>(cl.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  entry->program = original != nullptr ? original->program : program_entry(entry->program_handle);
  if (original != nullptr) entry->arguments = original->arguments;
  entry->arguments.resize(opencl_info<cl_uint>(cl.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  entry->has_execution_info = original != nullptr && original->has_execution_info;
  objects().kernels.add(kernel, std::move(entry));
  return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  const cl_int code = cl.clCreateKernelsInProgram(program, room, kernels, &made);
  if (code != CL_SUCCESS) return code;
  if (count != nullptr) *count = made;
  for (cl_uint i = 0; kernels != nullptr && i < made; ++i) note_kernel(kernels[i]);
  return code;
}

OpenclArgument* argument_of(cl_kernel kernel, cl_uint index) {
  OpenclKernel* entry = find_kernel(kernel);
  return entry != nullptr && index < entry->arguments.size() ? &entry->arguments[index] : nullptr;
}

// A driver tells a buffer from a number by the kernel's signature, which we cannot see. But no number is likely to
// equal a handle.
OpenclMemory memory_named_by(const std::string& bytes) {
  cl_mem handle = nullptr;
  if (bytes.size() != sizeof(cl_mem)) return {};
  std::memcpy(static_cast<void*>(&handle), bytes.data(), bytes.size());
  const std::scoped_lock lock(objects().memory_mutex);
  const auto found = objects().memories.find(handle);
  return found != objects().memories.end() ? found->second : OpenclMemory();
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  using Kind = OpenclArgument::Kind;
  const cl_int code = cl.clSetKernelArg(kernel, index, size, value);
  OpenclArgument* argument = code == CL_SUCCESS ? argument_of(kernel, index) : nullptr;
  if (argument == nullptr) return code;
  if (value == nullptr) {
    *argument = {.kind = Kind::local, .local_bytes = size};
    return code;
  }
  argument->bytes.assign(static_cast<const char*>(value), size);
  argument->local_bytes = 0;
  argument->memory = memory_named_by(argument->bytes);
  argument->kind = argument->memory.handle != nullptr ? Kind::memory : Kind::value;
  return code;
}

cl_int set_shared_virtual_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const cl_int code = cl.clSetKernelArgSVMPointer(kernel, index, pointer);
  OpenclArgument* argument = code == CL_SUCCESS ? argument_of(kernel, index) : nullptr;
  if (argument != nullptr) *argument = {.kind = OpenclArgument::Kind::shared_virtual_memory};
  return code;
}

cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info what, std::size_t size, const void* value) {
  if (OpenclKernel* entry = find_kernel(kernel)) entry->has_execution_info = true;
  return cl.clSetKernelExecInfo(kernel, what, size, value);
}

// Stands in for any function of the table that makes a memory object.
template <auto Entry, class... Arguments>
cl_mem create_memory(Arguments... arguments) {
  cl_mem handle = (cl.*Entry)(arguments...);
  if (handle == nullptr) return handle;
  auto* parent = opencl_info<cl_mem>(cl.clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  OpenclMemory memory = {
      .handle = handle,
      .is_buffer = opencl_info<cl_mem_object_type>(cl.clGetMemObjectInfo, handle, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER,
      .whole = parent != nullptr ? parent : handle,
      .offset = opencl_info<std::size_t>(cl.clGetMemObjectInfo, handle, CL_MEM_OFFSET),
      .bytes = opencl_info<std::size_t>(cl.clGetMemObjectInfo, handle, CL_MEM_SIZE)};
  const std::scoped_lock lock(objects().memory_mutex);
  memory.serial = ++objects().memories_made;
  objects().memories[handle] = memory;
  return handle;
}

void hook_programs(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = [](cl_context context, cl_uint count, const char** texts, const std::size_t* sizes,
                                       cl_int* code) {
    return note_program(cl.clCreateProgramWithSource(context, count, texts, sizes, code));
  };
  table.clCreateProgramWithBinary = create_program_with_binary;
  table.clCreateProgramWithIL = create_program_with_il;
  table.clSetProgramSpecializationConstant = set_specialization_constant;
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clRetainProgram = [](cl_program program) {
    objects().programs.retain(program);
    return cl.clRetainProgram(program);
  };
  table.clReleaseProgram = [](cl_program program) {
    objects().programs.release(program);
    return cl.clReleaseProgram(program);
  };
}

void hook_kernels(cl_icd_dispatch& table) {
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* code) {
    return note_kernel(cl.clCreateKernel(program, name, code));
  };
  table.clCloneKernel = [](cl_kernel original, cl_int* code) {
    return note_kernel(cl.clCloneKernel(original, code), find_kernel(original));
  };
  table.clCreateKernelsInProgram = create_kernels;
  table.clRetainKernel = [](cl_kernel kernel) {
    objects().kernels.retain(kernel);
    return cl.clRetainKernel(kernel);
  };
  table.clReleaseKernel = [](cl_kernel kernel) {
    objects().kernels.release(kernel);
    return cl.clReleaseKernel(kernel);
  };
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = set_shared_virtual_argument;
  table.clSetKernelExecInfo = set_execution_info;
}

void hook_memories(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_memory<&cl_icd_dispatch::clCreateBuffer>;
  table.clCreateBufferWithProperties = create_memory<&cl_icd_dispatch::clCreateBufferWithProperties>;
  table.clCreateSubBuffer = create_memory<&cl_icd_dispatch::clCreateSubBuffer>;
  table.clCreateImage = create_memory<&cl_icd_dispatch::clCreateImage>;
  table.clCreateImageWithProperties = create_memory<&cl_icd_dispatch::clCreateImageWithProperties>;
  table.clCreateImage2D = create_memory<&cl_icd_dispatch::clCreateImage2D>;
  table.clCreateImage3D = create_memory<&cl_icd_dispatch::clCreateImage3D>;
  table.clCreatePipe = create_memory<&cl_icd_dispatch::clCreatePipe>;
  table.clCreateFromGLBuffer = create_memory<&cl_icd_dispatch::clCreateFromGLBuffer>;
}

}  // namespace

OpenclBuild OpenclProgram::build_for(cl_device_id device) {
  const std::scoped_lock lock(mutex);
  const auto found = builds.find(builds.contains(device) ? device : nullptr);
  return found != builds.end() ? found->second : OpenclBuild();
}

WatchedKernel& OpenclProgram::watched_on(cl_device_id device, const std::string& name) {
  std::unique_lock lock(mutex);
  if (const auto known = watched.find({device, name}); known != watched.end()) return *known->second;
  lock.unlock();
  const OpenclBuild build = build_for(device);
  const std::string device_name = opencl_text(cl.clGetDeviceInfo, device, CL_DEVICE_NAME);
  const std::string driver = opencl_text(cl.clGetDeviceInfo, device, CL_DRIVER_VERSION);
  const std::string code = code_text(name, build.digest, build.is_checked, device_name + "\n" + driver);
  WatchedKernel& kernel = WatchedKernel::of({"opencl", name, device_name, code});
  lock.lock();
  watched[{device, name}] = &kernel;
  return kernel;
}

WatchedKernel& OpenclKernel::watched_on(cl_device_id device) {
  const std::scoped_lock lock(mutex);
  WatchedKernel*& known = watched[device];
  if (known == nullptr) known = &program->watched_on(device, name);
  return *known;
}

ObservedLaunch OpenclKernel::observe(const OpenclLaunch& launch) const {
  using enum OpenclArgument::Kind;
  ObservedLaunch observed(launch.geometry(), arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const OpenclArgument& argument = arguments[i];
    observed.arguments.push_back(argument.kind == value ? std::string_view(argument.bytes) : std::string_view());
    if (argument.kind == local) observed.add_local_memory(i, argument.local_bytes);
    if (argument.kind != memory) continue;
    observed.add_memory({.argument = i,
                         .allocation = reinterpret_cast<std::uint64_t>(argument.memory.whole),
                         .offset = argument.memory.offset,
                         .bytes = argument.memory.bytes});
  }
  return observed;
}

OpenclKernel* find_kernel(cl_kernel kernel) { return objects().kernels.find(kernel); }

void hook_objects(cl_icd_dispatch& table) {
  hook_programs(table);
  hook_kernels(table);
  hook_memories(table);
}

}  // namespace warpfit::capture
