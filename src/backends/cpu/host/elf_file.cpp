#include "backends/cpu/host/elf_file.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/error.hpp"

namespace warpfit::cpu {
namespace {

constexpr std::string_view dynamic_shared = "warpfit_cpu_dynamic_shared";

bool is_thread_local(const Elf64_Sym& symbol) { return ELF64_ST_TYPE(symbol.st_info) == STT_TLS; }

}  // namespace

std::span<Elf64_Sym> ElfFile::symbols() { return image_.entries<Elf64_Sym>(image_.section_of_type(SHT_SYMTAB)); }

std::string_view ElfFile::name_of(const Elf64_Sym& symbol) {
  return image_.name_of(image_.section_of_type(SHT_SYMTAB), symbol);
}

Elf64_Sym& ElfFile::symbol_named(std::string_view name) {
  for (Elf64_Sym& symbol : symbols()) {
    if (name_of(symbol) == name) return symbol;
  }
  throw JobError("the host compiler's output lacks " + std::string(name));
}

// The others are the device's own variables, the compiler's guards for constructors, and names for dynamic memory.
bool ElfFile::is_static_shared(const Elf64_Sym& symbol) {
  if (!is_thread_local(symbol) || symbol.st_size == 0) return false;
  const std::string_view name = name_of(symbol);
  return name.find("warpfit_cpu") == std::string_view::npos && !name.starts_with("_ZGV") && name != "__tls_guard";
}

void ElfFile::bind_dynamic_shared() {
  const Elf64_Sym dynamic = symbol_named(dynamic_shared);
  for (Elf64_Sym& symbol : symbols()) {
    if (!is_thread_local(symbol) || symbol.st_shndx != SHN_UNDEF || name_of(symbol) == "_TLS_MODULE_BASE_") continue;
    symbol.st_shndx = dynamic.st_shndx;
    symbol.st_value = dynamic.st_value;
    symbol.st_other = STV_HIDDEN;
  }
}

void ElfFile::space_out_shared(std::size_t gap) {
  for (Elf64_Shdr& section : image_.sections()) {
    if ((section.sh_flags & SHF_TLS) == 0 || section.sh_type != SHT_NOBITS) continue;
    section.sh_size += 2 * gap;
  }
  for (Elf64_Sym& symbol : symbols()) {
    if (is_thread_local(symbol) && image_.sections()[symbol.st_shndx].sh_type == SHT_NOBITS) symbol.st_value += gap;
  }
}

std::vector<Elf64_Sym> ElfFile::symbols_reached_from(std::string_view function) {
  const std::span<Elf64_Sym> all = symbols();
  std::map<std::size_t, std::span<Elf64_Rela>> references;
  for (const Elf64_Shdr& section : image_.sections()) {
    if (section.sh_type == SHT_RELA) references[section.sh_info] = image_.entries<Elf64_Rela>(section);
  }
  std::set<std::size_t> reached;
  for (std::vector<std::size_t> pending = {symbol_named(function).st_shndx}; !pending.empty();) {
    const std::size_t section = pending.back();
    pending.pop_back();
    if (!reached.insert(section).second) continue;
    for (const Elf64_Rela& reference : references[section]) {
      pending.push_back(all[ELF64_R_SYM(reference.r_info)].st_shndx);
    }
  }
  std::vector<Elf64_Sym> found;
  std::ranges::copy_if(all, std::back_inserter(found),
                       [&](const Elf64_Sym& one) { return reached.contains(one.st_shndx); });
  return found;
}

std::int64_t ElfFile::shared_bytes_used_by(std::string_view function) {
  std::size_t bytes = 0;
  for (const Elf64_Sym& symbol : symbols_reached_from(function)) bytes += is_static_shared(symbol) ? symbol.st_size : 0;
  return static_cast<std::int64_t>(bytes);
}

std::int64_t ElfFile::max_threads_of(std::string_view function) {
  constexpr std::string_view label = "warpfit_max_threads_";
  for (const Elf64_Sym& symbol : symbols_reached_from(function)) {
    if (name_of(symbol).starts_with(label)) return std::stoll(std::string(name_of(symbol).substr(label.size())));
  }
  return 0;
}

std::vector<ElfFile::SharedVariable> ElfFile::shared_variables() {
  std::vector<SharedVariable> variables;
  for (const Elf64_Sym& symbol : symbols()) {
    if (is_thread_local(symbol) && symbol.st_size > 0 && name_of(symbol) != dynamic_shared) {
      variables.push_back({std::string(name_of(symbol)), symbol.st_value, symbol.st_size, is_static_shared(symbol)});
    }
  }
  return variables;
}

}  // namespace warpfit::cpu
