#include "capture/ptx_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>

#include "capture/kernel_name.hpp"
#include "core/text.hpp"
#include "device/toolkit.hpp"
#include "frontend/ptx_signature.hpp"
#include "source/ptx/kernel.hpp"
#include "source/ptx/pruning.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit::capture {
namespace {

constexpr std::string_view ptx_opening = "\n.version ";

// The C strings of a file that hold `text`. A file can have gigabytes, so it is read in pieces.
std::vector<std::string> strings_with(const std::string& path, std::string_view text) {
  std::vector<std::string> found;
  std::string unfinished;
  read_in_pieces(path, [&](std::string_view piece) {
    unfinished += piece;
    const std::string_view finished(unfinished.data(), unfinished.rfind('\0') + 1);
    for (std::size_t at = finished.find(text); at != std::string_view::npos; at = finished.find(text, at)) {
      const std::size_t start = finished.rfind('\0', at) + 1;
      at = finished.find('\0', at);
      found.emplace_back(finished.substr(start, at - start));
    }
    unfinished.erase(0, finished.size());
  });
  return found;
}

std::vector<std::string> modules_from_cuobjdump(const std::string& cuobjdump, const std::string& object) {
  const TemporaryFolder folder;
  // It fails for a file with no device code, which then has no modules either.
  run_process({std::filesystem::absolute(cuobjdump), "--extract-ptx", "all", std::filesystem::absolute(object)},
              {.folder = folder.path()});
  std::vector<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    if (file.path().extension() == ".ptx") files.push_back(file.path());
  }
  std::ranges::sort(files);
  std::vector<std::string> modules(files.size());
  std::ranges::transform(files, modules.begin(), [](const std::string& path) { return "\n" + read_file(path); });
  return modules;
}

// Compressed PTX begins with its first words as they are, but holds no whole kernel.
bool defines_kernel(std::string_view ptx, const std::string& symbol) {
  if (ptx.find(symbol) == std::string_view::npos) return false;
  return std::ranges::any_of(ptx_text::items_of(ptx), [&symbol](const ptx_text::Item& item) {
    return item.kind == ptx_text::Item::Kind::kernel && item.has_body && item.name == symbol;
  });
}

// 90 for "sm_90a", and for PTX with that target. 0 if it has none.
std::int64_t capability_in(std::string_view text) {
  constexpr std::string_view prefix = "sm_";
  const std::size_t at = text.find(prefix);
  if (at == std::string_view::npos) return 0;
  text.remove_prefix(at + prefix.size());
  return ptx_text::integer_in(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

// The driver takes the newest that the device can run. Where the device is not known, the oldest runs on most.
const std::string& best_for(const std::vector<std::string>& modules, const std::string& arch) {
  const std::int64_t device = capability_in(arch);
  return *std::ranges::max_element(modules, {}, [device](const std::string& ptx) {
    const std::int64_t target = capability_in(ptx);
    return target <= device ? target : -target;
  });
}

[[noreturn]] void explain_missing_ptx(const std::string& symbol, const std::string& arch, bool has_cuobjdump) {
  const std::string number = capability_in(arch) > 0 ? std::to_string(capability_in(arch)) : "90";
  const std::string add_ptx = fmt::format(
      "build it with `-gencode arch=compute_{0},code=compute_{0}` too, or with CMAKE_CUDA_ARCHITECTURES={0} in place "
      "of {0}-real",
      number);
  if (has_cuobjdump) {
    throw InputError(fmt::format("the program holds no PTX for {}. Give its source with --source or -p, or {}",
                                 source_name(symbol), add_ptx));
  }
  throw InputError(fmt::format(
      "the program holds no readable PTX for {}. Give its source with --source or -p. Or, since nvcc compresses PTX, "
      "put the toolkit's cuobjdump on PATH (pip's nvidia-cuda-cuobjdump has it) or build with `-Xfatbin "
      "-compress=false`. If the program has machine code alone, {}",
      source_name(symbol), add_ptx));
}

// The injected library knows variables by the names that the source gave them.
KernelSignature with_source_names(KernelSignature signature) {
  for (DeviceVariable& variable : signature.variables) variable.name = source_name(variable.name);
  return signature;
}

}  // namespace

std::string ptx_in_program(const std::vector<std::string>& objects, const std::string& symbol,
                           const std::string& arch) {
  // The toolkits of pip and conda come without it. PTX that is not compressed lies in the file as a C string.
  const std::optional<std::string> cuobjdump = cuda_toolkit().program("cuobjdump");
  for (const std::string& object : objects) {
    if (!std::filesystem::is_regular_file(object)) continue;
    // The file that registers a kernel holds its name, whatever is compressed.
    std::vector<std::string> modules = strings_with(object, symbol);
    if (!modules.empty() && cuobjdump) modules = modules_from_cuobjdump(*cuobjdump, object);
    for (std::string& text : modules) text.erase(0, text.find(ptx_opening));
    std::erase_if(modules, [&symbol](const std::string& ptx) { return !defines_kernel(ptx, symbol); });
    if (modules.empty()) continue;

    const ptx_text::PrunedPtx pruned = ptx_text::pruned_to(best_for(modules, arch), {symbol});
    if (pruned.undefined.empty()) return std::string(trim(pruned.text)) + "\n";
    throw InputError(fmt::format("the PTX of {} calls {}, which was compiled separately. Give the source with --source",
                                 source_name(symbol), source_name(pruned.undefined.front())));
  }
  explain_missing_ptx(symbol, arch, cuobjdump.has_value());
}

KernelSignature ptx_signature_to_ask_with(const std::string& ptx, const std::string& symbol) {
  return with_source_names(ptx_signature(ptx, symbol, [](std::size_t, std::size_t) { return true; }));
}

KernelSignature ptx_signature_as_launched(const std::string& ptx, const LaunchFacts& facts) {
  const auto holds_address = [&facts](std::size_t argument, std::size_t offset) {
    std::uint64_t word = 0;
    if (argument >= facts.arguments.size() || offset + sizeof(word) > facts.arguments[argument].bytes.size())
      return false;
    std::memcpy(&word, &facts.arguments[argument].bytes[offset], sizeof(word));
    // It may stand just past the end, as the end of a range does.
    return std::ranges::any_of(facts.saved,
                               [word](const MemoryRange& range) { return word - range.address <= range.bytes; });
  };
  return with_source_names(ptx_signature(ptx, facts.kernel, holds_address));
}

}  // namespace warpfit::capture
