// OpenCL has buffers where the Device interface has addresses. Each buffer is given a range of made-up addresses.
#pragma once

#include <map>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "device/device.hpp"

namespace warpfit::opencl {

class AddressSpace {
 public:
  struct Location {
    cl_mem buffer;
    std::size_t offset;
  };

  explicit AddressSpace(const Session& session) : session_(session), own_queue_(session.queue()) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes);
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) const;
  void free(DevicePointer start);

  // Both throw DeviceError for an address in no allocation.
  Location locate(DevicePointer pointer);
  // A buffer that starts at `pointer`, for a kernel's argument. Null for the null pointer.
  cl_mem starting_at(DevicePointer pointer);

 private:
  struct Allocation {
    std::size_t bytes;
    Handle<cl_mem> buffer;
    std::map<std::size_t, Handle<cl_mem>> tails;  // Sub-buffers, by offset.
  };

  Handle<cl_mem> create(cl_mem_flags flags, std::size_t bytes) const;
  void touch(cl_mem buffer) const;
  std::pair<Allocation&, std::size_t> find(DevicePointer pointer);

  const Session& session_;
  Handle<cl_command_queue> own_queue_;
  std::mutex mutex_;
  std::map<std::uint64_t, Allocation> allocations_;
  std::uint64_t next_address_ = std::uint64_t{1} << 32;
};

}  // namespace warpfit::opencl
