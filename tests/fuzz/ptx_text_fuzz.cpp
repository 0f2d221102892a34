// Any bytes are PTX, whose signature can be read and whose edits lie inside it; and are preprocessed C++, which loses
// no line when its unused code is left out.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "frontend/ptx_signature.hpp"
#include "source/preprocessed/unused_code.hpp"
#include "source/ptx/edits.hpp"
#include "source/ptx/pruning.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const warpfit::SourceFile source = {"k.ptx", std::string(reinterpret_cast<const char*>(data), size)};
  const std::string left = warpfit::preprocessed::without_unused_code(source.text, 0);
  if (std::ranges::count(left, '\n') != std::ranges::count(source.text, '\n')) std::abort();
  warpfit::ptx_text::pruned_to(source.text, {"k"});
  try {
    warpfit::ptx_signature(source.text, "k", [](std::size_t argument, std::size_t) { return argument % 2 == 0; });
    const warpfit::KernelChange change = {
        .kernel = "k", .block_threads = 64, .min_blocks = 2, .fixed = {{.argument = 0, .bytes = "12345678"}}};
    for (const warpfit::SourceEdit& edit : warpfit::ptx_text::edits_for(source, change)) {
      if (edit.offset + edit.length > size) std::abort();
    }
  } catch (const warpfit::InputError&) {
    return 0;
  }
  return 0;
}
