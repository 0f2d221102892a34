// A launch in terms that OpenCL, CUDA and HIP share. One is made at every launch, so it must stay cheap.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::capture {

using Extents = std::array<std::uint64_t, 3>;

struct LaunchGeometry {
  std::uint64_t dimensions = 3;
  Extents threads = {1, 1, 1};
  Extents block = {0, 0, 0};  // Zeros where the driver is left to choose.
  Extents offset = {0, 0, 0};
  std::uint64_t shared_bytes = 0;

  bool operator==(const LaunchGeometry&) const = default;
};

// What an argument, or a word inside one, points to. Addresses are left out, since they differ from run to run.
struct MemoryUse {
  static constexpr std::uint64_t local_memory = UINT64_MAX;

  std::uint64_t argument = 0;
  std::uint64_t place = 0;  // Within the argument.
  // The launch's allocations are numbered in the order of their first use, so arguments that alias have one number.
  std::uint64_t allocation = 0;
  std::uint64_t offset = 0;  // Within the allocation.
  std::uint64_t bytes = 0;   // Of an OpenCL buffer or local memory, or of a whole CUDA or HIP allocation.

  bool operator==(const MemoryUse&) const = default;
};

// All that must be the same, besides the code and the guarded arguments, for a winner to replace a launch.
struct ShapeKey {
  LaunchGeometry geometry;
  std::vector<MemoryUse> memory;

  bool operator==(const ShapeKey&) const = default;
};

struct ObservedLaunch {
  ShapeKey shape;
  std::vector<std::string_view> arguments;  // Empty for an OpenCL argument that is not passed by value.

  explicit ObservedLaunch(const LaunchGeometry& geometry, std::size_t argument_count);

  // `use.allocation` is any number that tells the allocation from all others, such as its address.
  void add_memory(MemoryUse use);
  void add_local_memory(std::uint64_t argument, std::uint64_t bytes);

  // The integer at that place among the arguments, of one to eight bytes. Nothing if the launch has no such bytes.
  std::optional<std::int64_t> integer_at(std::uint64_t argument, std::uint64_t offset, std::uint64_t bytes) const;

  // What a recording would save, or somewhat more.
  std::uint64_t buffer_bytes() const;
  std::vector<std::uint64_t> argument_bytes() const;
  // ShapeUse::shape. It holds the arguments' sizes too, since some runtimes do not tell them.
  std::string shape_text() const;

 private:
  std::vector<std::uint64_t> allocations_;
};

struct ParsedShape {
  ShapeKey key;
  std::vector<std::uint64_t> argument_bytes;
};

// Of a shape_text(). Any other text gives a shape with no dimensions, which no launch has.
ParsedShape parse_shape(std::string_view text);

}  // namespace warpfit::capture
