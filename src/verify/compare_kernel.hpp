// The kernel that compares two buffers on a device. It only screens them: it marks each tile in which some number is
// not clearly right, and the host judges those tiles. So verdicts do not depend on a device's arithmetic.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "verify/tolerance.hpp"

namespace warpfit {

Program compare_program(Language language);

// Some of a segment's elements.
struct ElementRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// The starts of whole buffers.
struct ComparedPointers {
  DevicePointer got;
  DevicePointer expected;
  DevicePointer start = expected;  // Read only for fields that are judged by their change.
  std::size_t got_shift = 0;       // `got` lies this many bytes past an aligned address.
};

class CompareKernel {
 public:
  // `module` is compare_program()'s, and outlives this object.
  CompareKernel(Device& device, Module& module);

  // Waits for the stream. A u64 field that has an rtol is taken as a fixed-point number, and compared in single
  // precision.
  std::vector<ElementRange> doubtful_tiles(Stream& stream, const ComparedPointers& buffers, const Segment& segment,
                                           std::span<const FieldTolerance> tolerances);

 private:
  Kernel& kernel_;
  std::int64_t threads_;
  std::unique_ptr<Memory> marks_;
};

}  // namespace warpfit
