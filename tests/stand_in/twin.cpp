#include "tests/stand_in/twin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

#include "core/text.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "tests/stand_in/machine.hpp"

namespace warpfit::stand_in {
namespace {

// It never occurs in source.
constexpr char separator = '\x1f';

// A driver is not told an image's size, so it goes by the headers.
std::string key_of(const void* image) {
  const auto* header = static_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) throw Failure{invalid_image};
  return Hasher().add({static_cast<const char*>(image), header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)}).hex();
}

std::filesystem::path record_path(const std::string& key) {
  return std::filesystem::path(cache_folder()) / "stand-in" / key;
}

}  // namespace

Twin begin_twin(gpu::Dialect dialect, const char* source, int count, const char* const* texts,
                const char* const* names) {
  Twin twin{.program = {.source = {"twin.cu", source}}};
  const std::vector<SourceFile> for_the_gpu = gpu::sources_for({}, dialect).headers;
  for (int i = 0; i < count; ++i) {
    const SourceFile header{names[i], texts[i]};
    const auto same = [&](const SourceFile& other) { return other.name == header.name && other.text == header.text; };
    if (std::ranges::none_of(for_the_gpu, same)) twin.program.headers.push_back(header);
    if (header.name.starts_with("warpfit_")) twin.program.headers.push_back({header.name, "\n"});
  }
  return twin;
}

void add_options(Twin& twin, int count, const char* const* options) {
  for (const std::string option : std::span(options, static_cast<std::size_t>(count))) {
    if (option.starts_with("--offload-arch=")) twin.arch = option.substr(option.find('=') + 1);
    if (!option.starts_with("-DWARPFIT_WARP_SIZE")) twin.program.options.push_back(option);
  }
}

void keep(const Twin& twin, const void* image) {
  const Program& program = twin.program;
  std::vector<std::string> texts = {twin.arch, program.source.text, join(program.options, "\n")};
  for (const SourceFile& header : program.headers) texts.insert(texts.end(), {header.name, header.text});
  const std::filesystem::path folder = record_path(key_of(image));
  for (const char* part : {"kernels", "symbols"}) std::filesystem::create_directories(folder / part);
  write_file_atomically(folder / "source", join(texts, std::string(1, separator)));
  // Programs that name different kernels may give one image, so each name has a file of its own.
  auto lowered = twin.lowered.begin();
  for (const auto& [part, names] : {std::pair{"kernels", program.kernels}, {"symbols", program.symbols}}) {
    for (const std::string& name : names) {
      write_file_atomically(folder / part / Hasher().add(*lowered).hex(), name + separator + *lowered);
      ++lowered;
    }
  }
}

Twin twin_of(const void* image, const DeviceInfo& device) {
  const std::filesystem::path folder = record_path(key_of(image));
  if (static_cast<const Elf64_Ehdr*>(image)->e_machine != EM_AMDGPU) {
    throw Failure{invalid_image};
  }
  require(std::filesystem::exists(folder), "an image that the stand-in's run-time compiler did not make");
  const std::vector<std::string> texts = split(read_file(folder / "source"), separator);
  Twin twin{.arch = texts.at(0), .program = {.source = {"twin.cu", texts.at(1)}, .options = split(texts.at(2), '\n')}};
  if (!twin.arch.starts_with(device.identity.arch)) throw Failure{no_binary_for_gpu};
  for (std::size_t i = 3; i + 1 < texts.size(); i += 2) twin.program.headers.push_back({texts[i], texts[i + 1]});
  for (const auto& [part, names] : {std::pair{"kernels", &twin.program.kernels}, {"symbols", &twin.program.symbols}}) {
    for (const auto& file : std::filesystem::directory_iterator(folder / part)) {
      if (file.path().has_extension()) continue;  // Another process is writing it.
      const std::vector<std::string> pair = split(read_file(file.path()), separator);
      names->push_back(pair.at(0));
      twin.lowered.push_back(pair.at(1));
    }
  }
  twin.key = folder.string() + join(twin.lowered, " ");
  return twin;
}

const Binary& build(const Twin& twin, Backend& host) {
  static std::map<std::string, Binary> built;
  if (!built.contains(twin.key)) {
    CompileResult result = host.compiler(host.devices().front(), {})->compile(twin.program);
    require(result.status == Status::ok, "the twin does not build for the cpu device:\n" + result.log);
    built[twin.key] = std::move(result.binary);
  }
  return built[twin.key];
}

}  // namespace warpfit::stand_in
