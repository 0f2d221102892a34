// The nodes' values as the host's reference gives them, kept on the device so that a right result is not downloaded.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "verify/checked_buffer.hpp"
#include "verify/device_verifier.hpp"

namespace warpfit::graph {

class ExpectedValues {
 public:
  // Says what is wrong with downloaded values, if anything.
  using Judge = std::function<std::optional<std::string>(std::span<const std::byte>)>;

  // Values within `surely_right` of `expected` pass on the device. `judge` decides about any others.
  ExpectedValues(Device& device, std::span<const std::byte> expected, const FieldTolerance& surely_right, Judge judge);

  std::optional<std::string> check(Stream& stream, const CheckedBuffer& values) const;

 private:
  Device& device_;
  SavedContent expected_;
  FieldTolerance surely_right_;
  Judge judge_;
};

std::unique_ptr<ExpectedValues> exact_values(Device& device, const char* name, ElementType type,
                                             std::span<const std::byte> expected);
// For the fixed-point ranks of pagerank.cu.
std::unique_ptr<ExpectedValues> ranks_near(Device& device, std::vector<double> expected);

}  // namespace warpfit::graph
