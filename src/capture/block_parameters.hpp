// The block's size as parameters, with the block that was seen as their default.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "capture/captured_sizes.hpp"
#include "capture/kernel_source.hpp"

namespace warpfit::capture {

struct BlockChoice {
  std::vector<std::string> axes;      // A parameter's name, or "1", for each dimension of the launch.
  std::vector<Parameter> parameters;  // The block's own, and then those of --parameter.
  std::int64_t default_threads = 1;
  bool was_left_to_driver = false;
};

// `required` is OpenCL's reqd_work_group_size, or zeros.
BlockChoice choose_block(const KernelSource& source, const CapturedSizes& sizes, const Dimensions& required);

}  // namespace warpfit::capture
