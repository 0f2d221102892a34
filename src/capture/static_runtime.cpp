#include "capture/static_runtime.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <string_view>

namespace warpfit::capture {

// Programs can have gigabytes, so only the tables of names are read.
bool links_cuda_statically(const std::string& path) {
  // Well past the dynamic names of the largest C++ libraries.
  constexpr std::uint64_t most_name_bytes = std::uint64_t{256} << 20U;
  std::ifstream file(path, std::ios::binary);
  const auto read_at = [&file](std::uint64_t offset, void* to, std::size_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    return file.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)).good();
  };
  Elf64_Ehdr header{};
  if (!read_at(0, &header, sizeof(header)) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  const auto section = [&](std::size_t index) {
    Elf64_Shdr entry{};
    read_at(header.e_shoff + index * sizeof(entry), &entry, sizeof(entry));
    return entry;
  };
  const auto has_name = [&](const Elf64_Shdr& strings, std::string_view name) {
    std::string names(strings.sh_size <= most_name_bytes ? strings.sh_size : 0, '\0');
    return read_at(strings.sh_offset, names.data(), names.size()) && names.find(name) != std::string::npos;
  };
  if (!has_name(section(header.e_shstrndx), ".nv_fatbin")) return false;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr entry = section(index);
    if (entry.sh_type == SHT_DYNSYM) return !has_name(section(entry.sh_link), "__cudaRegisterFatBinary");
  }
  return true;
}

std::string static_runtime_advice(const std::string& path) {
  return fmt::format(
      "{} links the CUDA runtime statically, as nvcc does by default, so its launches cannot be seen. Link it with "
      "`nvcc -cudart shared`, or configure CMake with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
      path);
}

}  // namespace warpfit::capture
