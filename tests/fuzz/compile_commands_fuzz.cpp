// Any bytes must give an InputError, or flags whose folders are absolute.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/error.hpp"
#include "frontend/compile_commands.hpp"
#include "system/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const warpfit::TemporaryFolder folder;
  std::ofstream(folder / "compile_commands.json", std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  try {
    for (const std::string& include : warpfit::read_build_flags(folder.path(), folder / "k.cu").include_dirs) {
      if (!include.starts_with('/')) std::abort();
    }
  } catch (const warpfit::InputError&) {
    return 0;
  }
  return 0;
}
