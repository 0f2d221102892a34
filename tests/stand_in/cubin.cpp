#include "tests/stand_in/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/stand_in/machine.hpp"

namespace warpfit::stand_in {

std::string ptx_of(const void* image, const DeviceInfo& device) {
  const auto* text = static_cast<const char*>(image);
  const bool is_cubin = std::strncmp(text, ELFMAG, SELFMAG) == 0;
  if (is_cubin) {
    // A driver is not told an image's size, so it goes by the headers.
    const auto& header = *static_cast<const Elf64_Ehdr*>(image);
    if (header.e_machine != EM_CUDA) throw Failure{invalid_image};
    text += std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                     header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    require(std::strncmp(text, ptx_mark.data(), ptx_mark.size()) == 0,
            "a cubin that the stand-in's compilers did not make; for nvcc, put stand_in/cuda/bin first on PATH");
  }
  constexpr std::string_view target = ".target sm_";
  std::string ptx = text;
  const std::size_t found = ptx.find(target);
  if (found == std::string::npos) throw Failure{invalid_image};
  // Machine code is for one architecture, while PTX can be compiled for any later one.
  const long built_for = std::strtol(&ptx[found + target.size()], nullptr, 10);
  const long capability = std::stol(device.identity.arch.substr(3));
  if (is_cubin ? built_for != capability : built_for > capability) throw Failure{no_binary_for_gpu};
  return ptx;
}

}  // namespace warpfit::stand_in
