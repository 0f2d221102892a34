#include "backends/opencl/module.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "device/launch_limits.hpp"

namespace warpfit::opencl {
namespace {

DeviceError refused(const std::string& message) { return {DeviceError::Kind::refused, message}; }

std::optional<ElementType> number_named(std::string_view name) {
  using enum ElementType;
  constexpr auto types = std::to_array<std::pair<std::string_view, ElementType>>({{"char", i8},
                                                                                  {"uchar", u8},
                                                                                  {"short", i16},
                                                                                  {"ushort", u16},
                                                                                  {"int", i32},
                                                                                  {"uint", u32},
                                                                                  {"long", i64},
                                                                                  {"ulong", u64},
                                                                                  {"half", f16},
                                                                                  {"float", f32},
                                                                                  {"double", f64}});
  for (const auto& [spelling, type] : types) {
    if (spelling == name) return type;
  }
  return std::nullopt;
}

// A driver gives the type's name as it is written, so a typedef, a vector or a struct stays unknown.
ParameterInfo describe_parameter(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  const cl_int code =
      api().GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space, nullptr);
  if (code != CL_SUCCESS || space == CL_KERNEL_ARG_ADDRESS_LOCAL) return {};
  const std::string name = query_text(api().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  const auto type = number_named(name.substr(0, name.find('*')));
  if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) return {sizeof(DevicePointer), ParameterInfo::Kind::pointer, type};
  if (!type) return {};
  return {size_of(*type), is_floating(*type) ? ParameterInfo::Kind::floating : ParameterInfo::Kind::integer};
}

class ClModule final : public Module {
 public:
  ClModule(const Session& session, const Binary& binary, const DeviceInfo& device) {
    const std::size_t size = binary.image.size();
    const auto* image = reinterpret_cast<const unsigned char*>(binary.image.data());
    program_ = own("clCreateProgramWithBinary", api().ReleaseProgram, [&](cl_int* code) {
      return api().CreateProgramWithBinary(session.context.get(), 1, &session.device, &size, &image, nullptr, code);
    });
    const auto type = query<cl_program_binary_type>(api().GetProgramBuildInfo, program_.get(), session.device,
                                                    CL_PROGRAM_BINARY_TYPE);
    if (type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT) {
      program_ = linked(session, program_.get());
      if (!program_) throw DeviceError(DeviceError::Kind::build, "clLinkProgram failed");
    } else {
      check(api().BuildProgram(program_.get(), 1, &session.device, "-cl-kernel-arg-info", nullptr, nullptr),
            "clBuildProgram");
    }
    for (const KernelInfo& info : binary.kernels) kernels_.try_emplace(info.name, program_.get(), info, device);
  }

  Kernel& kernel(const std::string& name) override {
    const auto found = kernels_.find(name);
    if (found == kernels_.end()) throw refused("the module has no kernel " + name);
    return found->second;
  }

  Symbol symbol(const std::string& name) override { throw refused("OpenCL cannot reach the variable " + name); }

 private:
  Handle<cl_program> program_;
  std::map<std::string, ClKernel> kernels_;
};

}  // namespace

ClKernel::ClKernel(cl_program program, KernelInfo info, const DeviceInfo& device)
    : kernel_(create_kernel(program, info.lowered)),
      info_(std::move(info)),
      device_(device),
      parameter_count_(query<cl_uint>(api().GetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS)) {}

std::optional<std::vector<ParameterInfo>> ClKernel::parameters() const {
  std::vector<ParameterInfo> infos;
  infos.reserve(parameter_count_);
  for (cl_uint i = 0; i < parameter_count_; ++i) infos.push_back(describe_parameter(kernel_.get(), i));
  return infos;
}

// Drivers report these as CL_OUT_OF_RESOURCES, like a crash, or not at all.
std::optional<std::string> ClKernel::refusal(const LaunchShape& shape, std::span<const Argument> arguments) const {
  if (shape.shared_bytes != 0) return "OpenCL takes dynamic local memory as an argument, not as `shared`";
  if (arguments.size() != parameter_count_) {
    return fmt::format("it takes {} arguments and was given {}", parameter_count_, arguments.size());
  }
  LaunchShape with_local = shape;
  for (const Argument& argument : arguments) {
    if (argument.kind == Argument::Kind::local) with_local.shared_bytes += static_cast<std::int64_t>(argument.size);
  }
  return over_limit(with_local, &info_, device_);
}

bool ClKernel::is_new_shape(const LaunchShape& shape) {
  const std::scoped_lock lock(mutex_);
  return shapes_.emplace(shape.grid, shape.block).second;
}

cl_event ClKernel::enqueue(cl_command_queue queue, const LaunchShape& shape, std::span<const Argument> arguments,
                           AddressSpace& addresses) {
  if (const auto reason = refusal(shape, arguments))
    throw refused(fmt::format("cannot launch {}: {}", info_.name, *reason));
  const std::scoped_lock lock(mutex_);
  for (cl_uint i = 0; i < parameter_count_; ++i) {
    const Argument& argument = arguments[i];
    cl_mem buffer = nullptr;
    const void* value = argument.kind == Argument::Kind::local ? nullptr : argument.data;
    if (argument.kind == Argument::Kind::pointer) {
      buffer = addresses.starting_at(*static_cast<const DevicePointer*>(argument.data));
      value = static_cast<const void*>(&buffer);
    }
    check(api().SetKernelArg(kernel_.get(), i, argument.size, value),
          fmt::format("setting argument {} of {}", i + 1, info_.name).c_str());
  }
  // Where the driver chooses the block, the grid counts threads.
  const bool has_block = shape.block[0] != 0;
  std::array<std::size_t, 3> local{};
  std::array<std::size_t, 3> global{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    local[axis] = static_cast<std::size_t>(shape.block[axis]);
    global[axis] = static_cast<std::size_t>(shape.grid[axis]) * (has_block ? local[axis] : 1);
  }
  cl_event event = nullptr;
  check(api().EnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, global.data(), has_block ? local.data() : nullptr,
                                   0, nullptr, &event),
        "clEnqueueNDRangeKernel");
  return event;
}

std::unique_ptr<Module> load_module(const Session& session, const Binary& binary, const DeviceInfo& device) {
  return std::make_unique<ClModule>(session, binary, device);
}

}  // namespace warpfit::opencl
