#include "backends/opencl/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit::opencl {
namespace {

constexpr std::uint64_t address_step = 4096;

class Buffer final : public Memory {
 public:
  Buffer(AddressSpace& space, DevicePointer start) : space_(space), start_(start) {}
  ~Buffer() override { space_.free(start_); }

  DevicePointer pointer() const override { return start_; }

 private:
  AddressSpace& space_;
  DevicePointer start_;
};

// Drivers pin the host memory of a mapped CL_MEM_ALLOC_HOST_PTR buffer.
class MappedBuffer final : public PinnedMemory {
 public:
  MappedBuffer(Handle<cl_command_queue> queue, Handle<cl_mem> buffer, std::size_t bytes)
      : queue_(std::move(queue)), buffer_(std::move(buffer)) {
    cl_int code = CL_SUCCESS;
    data_ = api().EnqueueMapBuffer(queue_.get(), buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                   nullptr, nullptr, &code);
    check(code, "clEnqueueMapBuffer");
  }
  ~MappedBuffer() override {
    api().EnqueueUnmapMemObject(queue_.get(), buffer_.get(), data_, 0, nullptr, nullptr);
    api().Finish(queue_.get());
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }

 private:
  Handle<cl_command_queue> queue_;
  Handle<cl_mem> buffer_;
  void* data_;
};

}  // namespace

Handle<cl_mem> AddressSpace::create(cl_mem_flags flags, std::size_t bytes) const {
  const auto limit = query<cl_ulong>(api().GetDeviceInfo, session_.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (bytes > limit) {
    throw DeviceError(DeviceError::Kind::refused,
                      fmt::format("a buffer of {} bytes is over the driver's limit of {}", bytes, limit));
  }
  return own("clCreateBuffer", api().ReleaseMemObject, [&](cl_int* code) {
    return api().CreateBuffer(session_.context.get(), flags, std::max<std::size_t>(bytes, 1), nullptr, code);
  });
}

// A driver may find the memory only at a buffer's first use. Callers that can do without must learn of a lack at once.
void AddressSpace::touch(cl_mem buffer) const {
  const std::uint8_t zero = 0;
  check(api().EnqueueFillBuffer(own_queue_.get(), buffer, &zero, 1, 0, 1, 0, nullptr, nullptr), "allocating a buffer");
  check(api().Finish(own_queue_.get()), "allocating a buffer");
}

std::unique_ptr<Memory> AddressSpace::allocate(std::size_t bytes) {
  Handle<cl_mem> buffer = create(CL_MEM_READ_WRITE, bytes);
  touch(buffer.get());
  const std::scoped_lock lock(mutex_);
  const DevicePointer start{next_address_};
  next_address_ += (bytes / address_step + 2) * address_step;
  allocations_.emplace(start.address, Allocation{bytes, std::move(buffer)});
  return std::make_unique<Buffer>(*this, start);
}

std::unique_ptr<PinnedMemory> AddressSpace::allocate_pinned(std::size_t bytes) const {
  return std::make_unique<MappedBuffer>(session_.queue(), create(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes),
                                        std::max<std::size_t>(bytes, 1));
}

void AddressSpace::free(DevicePointer start) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(start.address);
}

std::pair<AddressSpace::Allocation&, std::size_t> AddressSpace::find(DevicePointer pointer) {
  if (const auto after = allocations_.upper_bound(pointer.address); after != allocations_.begin()) {
    auto& [start, allocation] = *std::prev(after);
    if (pointer.address - start <= allocation.bytes) return {allocation, pointer.address - start};
  }
  // On a processor, a kernel's stray write can have damaged this very table. Only a new worker is then of any use.
  throw DeviceError(DeviceError::Kind::fault, fmt::format("address {:#x} is in no buffer", pointer.address));
}

AddressSpace::Location AddressSpace::locate(DevicePointer pointer) {
  const std::scoped_lock lock(mutex_);
  const auto [allocation, offset] = find(pointer);
  return {allocation.buffer.get(), offset};
}

cl_mem AddressSpace::starting_at(DevicePointer pointer) {
  if (pointer.address == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto found = find(pointer);
  Allocation& allocation = found.first;
  const cl_buffer_region region = {found.second, allocation.bytes - found.second};
  if (region.origin == 0) return allocation.buffer.get();
  Handle<cl_mem>& tail = allocation.tails[region.origin];
  if (!tail) {
    const std::size_t alignment =
        query<cl_uint>(api().GetDeviceInfo, session_.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    if (alignment > 0 && region.origin % alignment != 0) {
      throw DeviceError(DeviceError::Kind::refused,
                        fmt::format("this OpenCL driver takes a pointer into a buffer only at a multiple of {} bytes; "
                                    "pass the offset as a number instead",
                                    alignment));
    }
    tail = own("clCreateSubBuffer", api().ReleaseMemObject, [&](cl_int* code) {
      return api().CreateSubBuffer(allocation.buffer.get(), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region,
                                   code);
    });
  }
  return tail.get();
}

}  // namespace warpfit::opencl
