// Runs a few lines of PTX on the emulator, with no toolkit.
#pragma once

#include <string>
#include <vector>

#include "backends/cpu/ptx/interpreter.hpp"

namespace warpfit::ptx {

inline const std::string module_start = ".version 8.0\n.target sm_90\n.address_size 64\n";

// Each thread has four values in memory, to which %values points, and its rank in %rank.
using ThreadValues = std::array<Bits, 4>;

inline std::string kernel_text(const std::string& body, const std::string& declarations = "") {
  return module_start + declarations + R"(
.entry test(.param .u64 values) {
  .reg .b64 %values; .reg .b32 %rank; .reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %d<8>;
  mad.lo.u32 %rank, %ctaid.x, %ntid.x, %tid.x;
  ld.param.u64 %values, [values];
  mad.wide.u32 %values, %rank, 32, %values;
)" + body +
         "\n}\n";
}

inline std::vector<ThreadValues> run_kernel(const std::string& text, std::vector<ThreadValues> values,
                                            std::uint32_t block_size = 64, bool reversed = false) {
  const auto kernel = std::make_shared<const Kernel>(decode(std::make_shared<const Module>(text), "test"));
  alignas(16) const std::array<const void*, 2> parameters = {values.data()};
  const Grid grid = {.blocks = {static_cast<std::uint32_t>(values.size() / block_size), 1, 1},
                     .threads = {block_size, 1, 1},
                     .parameters = reinterpret_cast<const std::byte*>(parameters.data()),
                     .reversed = reversed};
  Interpreter interpreter;
  interpreter.prepare(kernel, grid);
  for (std::uint32_t block = 0; block < grid.blocks[0]; ++block) interpreter.run_block({block, 0, 0});
  return values;
}

}  // namespace warpfit::ptx
