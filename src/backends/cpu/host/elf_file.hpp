// Thread-local storage, which stands for shared memory, in the host compiler's 64-bit ELF output.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/elf_image.hpp"

namespace warpfit::cpu {

class ElfFile {
 public:
  struct SharedVariable {
    std::string name;  // Mangled.
    std::size_t offset = 0;
    std::size_t size = 0;
    bool is_users = false;  // And not the device's or the compiler's.
  };

  explicit ElfFile(std::string bytes) : image_(std::move(bytes)) {}
  const std::string& bytes() const { return image_.bytes(); }

  // These four take an object file that has a section for each function and variable.
  // Makes every `extern __shared__` array another name for the one array of dynamic shared memory.
  void bind_dynamic_shared();
  // Leaves unused bytes on both sides of each shared variable.
  void space_out_shared(std::size_t gap);
  // The static shared memory that `function` and its callees use.
  std::int64_t shared_bytes_used_by(std::string_view function);
  // The launch bound that with_bounds_as_labels() left in `function` or its callees, or 0.
  std::int64_t max_threads_of(std::string_view function);

  // Of a linked image that has kept its symbols; offsets are within its thread-local block.
  std::vector<SharedVariable> shared_variables();

 private:
  std::span<Elf64_Sym> symbols();
  std::string_view name_of(const Elf64_Sym& symbol);
  Elf64_Sym& symbol_named(std::string_view name);
  std::vector<Elf64_Sym> symbols_reached_from(std::string_view function);
  bool is_static_shared(const Elf64_Sym& symbol);

  ElfImage image_;
};

}  // namespace warpfit::cpu
