// Reading what the injected libraries write; protocol.hpp describes it. Each reader throws JobError for damaged input.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "device/device_info.hpp"

namespace warpfit::capture {

// No list of records or tally file is longer. The longest real ones, of a million live allocations, have half of it.
constexpr std::size_t most_record_bytes = std::size_t{64} << 20U;

using Records = std::vector<std::pair<std::string, std::string>>;

Records parse_records(std::string_view bytes);
std::string records_text(const Records& records);

struct RecordedArgument {
  enum class Kind : std::uint8_t { value, local, buffer };

  Kind kind = Kind::value;
  std::string bytes;       // A value's, or a buffer's address.
  std::int64_t local = 0;  // In bytes.
};

struct MemoryRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string variable;  // Empty for an allocation.
};

struct LaunchFacts {
  std::string refused;  // Why there is nothing else.
  std::string api;      // opencl, cuda or hip.
  std::string kernel;   // As the program registered it.
  Dimensions threads = {1, 1, 1};
  Dimensions block = {0, 0, 0};  // Zeros where the driver was left to choose.
  std::int64_t shared_bytes = 0;
  bool is_cooperative = false;
  std::vector<RecordedArgument> arguments;
  std::vector<MemoryRange> saved;
  std::map<std::uint64_t, std::uint64_t> allocations;  // Bytes by address, of all that were live.

  // OpenCL alone.
  std::int64_t dimensions = 3;
  Dimensions offset = {0, 0, 0};
  Dimensions required_block = {0, 0, 0};
  std::string device;
  std::string options;
  std::string folder;  // The program's working folder.
  std::vector<std::string> headers;
};

LaunchFacts parse_launch_facts(std::string_view bytes);

struct KernelUse {
  std::string name;
  std::uint64_t launches = 0;
  double time_ms = 0;
};

// The kernels of one tally file that were launched. Launches that were not timed count as the mean of those that were.
std::vector<KernelUse> parse_tally(std::string_view bytes);

}  // namespace warpfit::capture
