// Reading what the injected libraries write; protocol.hpp describes it. Each reader throws JobError for damaged input.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/kernel_use.hpp"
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

// An instruction of the program, as addr2line takes it.
struct CodeAddress {
  std::string object;  // The path of a program or library.
  std::uint64_t address = 0;
};

struct LaunchFacts {
  std::string refused;  // Why there is nothing else.
  std::string api;      // opencl, cuda or hip.
  std::string kernel;   // As the program registered it.
  std::string device;   // Its name.
  // What a BundleRow must have to replace such a launch. Take `shape` from here, since a listing's lacks the buffers
  // where the runtime does not tell the arguments' sizes. A question has none yet.
  std::string code;
  std::string shape;
  // The calls that led to the launch, from the innermost outward, without the runtime's and our own.
  std::vector<CodeAddress> callers;

  Dimensions threads = {1, 1, 1};
  Dimensions block = {0, 0, 0};  // Zeros where the driver was left to choose.
  std::int64_t shared_bytes = 0;
  bool is_cooperative = false;
  std::vector<RecordedArgument> arguments;
  std::vector<MemoryRange> saved;
  std::map<std::uint64_t, std::uint64_t> allocations;  // Bytes by address, of all that were live.

  // CUDA and HIP alone. These are in the question too, and `module_file` is beside it.
  std::string object;                                        // The program or library that holds the kernel.
  std::optional<std::vector<std::uint64_t>> argument_bytes;  // Where they can be known without a source.
  std::vector<std::string> unregistered_variables;           // Those in the answer that the program does not have.

  // OpenCL alone.
  std::int64_t dimensions = 3;
  Dimensions offset = {0, 0, 0};
  Dimensions required_block = {0, 0, 0};
  std::string options;
  std::string folder;  // The program's working folder when it built the kernel.
  std::vector<std::string> headers;
  // The options of each unit of a program that was linked. `source_file` then joins their texts and `options` their
  // options, which is only the same program if no unit's macros or static names meet another's.
  std::vector<std::string> units;
};

LaunchFacts parse_launch_facts(std::string_view bytes);

// The launches of one kernel with one shape in one process.
struct Tally {
  std::string api;
  std::string kernel;  // As the program registered it.
  std::string code;
  std::string device;
  ShapeUse use;
  std::array<std::uint64_t, launch_outcome_count> outcomes{};
  // Where these are the launches that one row of the bundle replaced.
  std::optional<std::size_t> row;
  std::vector<IntegerRange> ranges;
};

// Those of one tally file that were launched.
std::vector<Tally> parse_tally(std::string_view bytes);

}  // namespace warpfit::capture
