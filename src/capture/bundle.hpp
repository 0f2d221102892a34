// The table of winners that the injected libraries substitute. They evaluate no expression and open no store: a row
// says exactly which launches it replaces, and with what. This file is compiled into those libraries too.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/integer_range.hpp"

namespace warpfit::capture {

// Bytes of an argument that must be the same for a row to apply: a size, or a constant that the variant fixes.
struct Guard {
  std::uint64_t argument = 0;
  std::uint64_t offset = 0;  // Within that argument.
  std::string bytes;

  bool operator==(const Guard&) const = default;
};

// An integer that changes from launch to launch, and the values that it may have for a row to apply.
struct RangeGuard {
  std::uint64_t argument = 0;
  std::uint64_t offset = 0;  // Within that argument.
  std::uint64_t bytes = 0;   // From 1 to 8.
  IntegerRange range;

  bool operator==(const RangeGuard&) const = default;
};

// The size of an OpenCL argument in local memory.
struct LocalSize {
  std::uint64_t argument = 0;
  std::uint64_t bytes = 0;

  bool operator==(const LocalSize&) const = default;
};

// A CUDA or HIP variable that the variant uses and the program sets. The variant is loaded apart and has its own, so a
// __constant__ is copied before each launch. The row is never used if it is a __device__ or managed variable.
struct SharedVariable {
  std::string name;     // As in the source, and in Binary::symbols.
  std::string lowered;  // As in the row's image.

  bool operator==(const SharedVariable&) const = default;
};

struct BundleRow {
  // Which launches it replaces. The first row that fits is used.
  std::string kernel;  // As source_name() gives it. It only tells an edited kernel from one that was never tuned.
  std::string code;    // As in LaunchFacts.
  std::string shape;   // As in LaunchFacts.
  std::vector<Guard> guards;
  std::vector<RangeGuard> range_guards;

  // Binary::image, which is launched as the tuner launched it: in three dimensions and with no offset. If it is empty,
  // the program's own kernel is launched, with the program's dimensions and offset.
  std::string image;
  std::string entry;  // KernelInfo::lowered.
  std::vector<SharedVariable> variables;

  std::array<std::int64_t, 3> grid = {1, 1, 1};  // In blocks.
  std::array<std::int64_t, 3> block = {1, 1, 1};
  std::uint64_t shared_bytes = 0;      // Dynamic, for CUDA and HIP.
  std::vector<LocalSize> local_sizes;  // An argument that is not here keeps the program's size.

  bool operator==(const BundleRow&) const = default;
};

// A bundle ends with a checksum of all that is before it.
std::string with_bundle_checksum(std::string bytes);

std::string encode_bundle(const std::vector<BundleRow>& rows);
// Nothing unless the bytes are whole, and every row describes a launch that could be made.
std::optional<std::vector<BundleRow>> decode_bundle(std::string_view bytes);

}  // namespace warpfit::capture
