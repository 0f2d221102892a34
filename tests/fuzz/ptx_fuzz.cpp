// Any bytes are PTX whose decoded instructions stay inside their kernel, or a ptx::Error.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "backends/cpu/ptx/kernel.hpp"

namespace ptx = warpfit::ptx;

namespace {

bool is_sound(const ptx::Kernel& kernel, const ptx::Instruction& instruction) {
  const auto exists = [&](ptx::Register row) { return row < kernel.registers; };
  const bool needs_handler = instruction.flow == ptx::Flow::next || instruction.flow == ptx::Flow::exchange;
  return exists(instruction.guard) && std::ranges::all_of(instruction.operands, exists) &&
         std::ranges::all_of(instruction.list, exists) && (!needs_handler || instruction.run != nullptr) &&
         (instruction.flow != ptx::Flow::branch || instruction.offset < kernel.code.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Few inputs would find the way into a function's body by themselves, so each is tried there too.
  const std::string text(reinterpret_cast<const char*>(data), size);
  for (const std::string& whole :
       {".version 8.0\n" + text, ".version 8.0\n.entry k() { .reg .b64 %r<9>;" + text + "}"}) {
    try {
      const auto module = std::make_shared<const ptx::Module>(whole);
      for (const auto& [name, function] : module->functions()) {
        if (!function.is_kernel) continue;
        const ptx::Kernel kernel = ptx::decode(module, name);
        if (!std::ranges::all_of(kernel.code, [&](const auto& it) { return is_sound(kernel, it); })) std::abort();
      }
    } catch (const ptx::Error&) {
      continue;
    }
  }
  return 0;
}
