// The one launch that is known to be right, as numbers at each size, and the constants that its kernel is built with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launch/settle_launch.hpp"
#include "offers/offers.hpp"

namespace warpfit::settling {

// A launch at one size and configuration.
struct LaunchNumbers {
  Dimensions grid = {1, 1, 1};
  Dimensions block = {1, 1, 1};
  std::vector<std::int64_t> shared_bytes;  // In the order of shared_sizes().

  bool is_left_to_driver() const { return block[0] == 0; }
  std::int64_t blocks() const { return grid[0] * grid[1] * grid[2]; }
  std::int64_t block_threads() const { return block[0] * block[1] * block[2]; }
  std::int64_t threads(std::size_t axis) const { return grid.at(axis) * (is_left_to_driver() ? 1 : block.at(axis)); }
};

// The launch's `shared`, and then the size of each of its arguments in local memory.
std::vector<Expression*> shared_sizes(LaunchSpec& launch);
LaunchNumbers numbers_of(LaunchSpec launch, const NamedValues& scope);

// A number that the kernel is compiled with, and that might become a parameter or follow the block.
struct Constant {
  enum class Origin : std::uint8_t {
    asked,    // By the user. It stays a parameter, with all its values.
    offered,  // It is kept if another value verifies.
    used,     // It changes only if it turns out to state the block's size.
  };

  SourceParameter source;
  Origin origin = Origin::used;
  bool is_define = false;  // The build gives it with -D, so it can be an expression in [defines].

  const std::string& name() const { return source.parameter.name; }
};

class GivenLaunch {
 public:
  explicit GivenLaunch(const LaunchRequest& request);

  const LaunchRequest& request() const { return request_; }
  const DeviceInfo& device() const { return request_.device; }
  // That device runs CUDA and HIP slowly, for a problem that is meant for a GPU.
  bool is_on_cpu_device() const { return device().identity.backend == "cpu"; }
  const KernelSpec& kernel() const { return std::get<KernelSpec>(request_.problem.body); }
  const LaunchSpec& launch() const { return kernel().launches.front(); }

  // The problem's own size on this device, and then its other sizes.
  const std::vector<Size>& sizes() const { return sizes_; }
  // A captured problem has data for these sizes and no others.
  bool has_only_these_sizes() const { return kernel().capture.has_value(); }
  // The size, the device's facts, and the defaults of the parameters that were asked for.
  NamedValues scope(std::size_t size) const;
  // The same without the problem's [cpu_size]. Nothing may have run there.
  NamedValues scope_for_a_gpu() const;
  const LaunchNumbers& numbers(std::size_t size = 0) const { return numbers_.at(size); }
  std::int64_t value_of(const std::string& expression, std::size_t size) const;

  // Whether OpenCL's driver chose the block at any size.
  bool is_left_to_driver() const;
  std::size_t dimensions() const;
  // The axes that have more than one thread. Never empty.
  const std::vector<std::size_t>& axes() const { return axes_; }
  // As expressions in sizes.
  std::string grid_text(std::size_t axis) const;
  std::string block_text(std::size_t axis) const;
  std::string needed_threads(std::size_t axis) const;
  std::string launched_threads(std::size_t axis) const;

  const std::vector<Constant>& constants() const { return constants_; }
  const Constant* constant(const std::string& name) const;
  Value value_of(const Constant& constant, std::size_t size) const;
  bool is_in_formula(const std::string& constant) const;

  // BLOCK, or BLOCK_X and so on, with a prefix where the source has a use of its own for that name.
  std::string name_for_axis(std::size_t axis) const;
  // The parameter by which the user gave this axis's values, if any.
  const Parameter* asked_for_axis(std::size_t axis) const;
  bool has_asked_block() const;
  std::string unused_name(std::string name) const;
  // In the source or the user's headers, outside comments.
  bool code_mentions(std::string_view word) const;
  bool code_contains(std::string_view text) const;

 private:
  void find_constants();
  void add_constant(const SourceParameter& source, Constant::Origin origin);
  bool gives_block_values(const Parameter& parameter) const;
  bool varies_with_size(const std::string& constant) const;
  bool might_state_block(const Value& value) const;

  const LaunchRequest& request_;
  std::vector<Size> sizes_;
  std::vector<LaunchNumbers> numbers_;
  std::vector<std::size_t> axes_;
  std::string code_;
  std::vector<Constant> constants_;
};

}  // namespace warpfit::settling
