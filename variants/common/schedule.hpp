// A variant as a fixed list of launches, written down with no device. The same list gives its Plan and runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "verify/checked_buffer.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// An element of one of the problem's buffers, by number. Scratch buffers are numbered after those.
struct Address {
  std::size_t buffer = 0;
  std::int64_t element = 0;

  Address operator+(std::int64_t elements) const { return {buffer, element + elements}; }
  DevicePointer in(std::span<const DevicePointer> buffers, ElementType type) const;
};

struct KernelCode {
  std::string source;  // Below variants/.
  std::string kernel;
  NamedValues defines;  // REAL is added.
};

// The program of that one kernel.
Program program_of(const KernelCode& code, ElementType real);

class Schedule {
 public:
  struct Scratch {
    std::string name;
    std::int64_t elements = 0;
  };

  // Every buffer holds elements of type `real`.
  Schedule(ElementType real, std::size_t problem_buffers) : real_(real), problem_buffers_(problem_buffers) {}

  Address add_scratch(const std::string& name, std::int64_t elements);

  // An Address becomes a pointer. Other arguments must have the kernel's own types, and no padding.
  template <class... Arguments>
  void launch(const KernelCode& code, const LaunchShape& shape, const Arguments&... arguments) {
    launches_.push_back({program_index(code), shape, {stored(arguments)...}});
  }

  ElementType real() const { return real_; }
  const std::vector<Scratch>& scratch() const { return scratch_; }
  std::size_t launch_count() const { return launches_.size(); }

  Plan plan() const;
  // Queues the launches [first, end).
  void queue(Stream& stream, Modules modules, std::span<const DevicePointer> buffers, std::size_t first,
             std::size_t end) const;

 private:
  using StoredArgument = std::variant<Address, std::string>;

  struct Launch {
    std::size_t program = 0;
    LaunchShape shape;
    std::vector<StoredArgument> arguments;
  };

  static StoredArgument stored(const Address& address) { return address; }
  template <class Plain>
  static StoredArgument stored(const Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    return std::string(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  std::size_t program_index(const KernelCode& code);

  ElementType real_;
  std::size_t problem_buffers_;
  std::vector<Scratch> scratch_;
  std::vector<KernelCode> codes_;
  std::vector<Launch> launches_;
};

// The widest access, of at most `wanted` elements and 16 bytes, that divides `stride`.
std::int64_t access_width(ElementType type, std::int64_t wanted, std::int64_t stride);

}  // namespace warpfit
