#include "data/sized_files.hpp"

#include <algorithm>
#include <filesystem>

#include "source/placeholders.hpp"
#include "system/hash.hpp"

namespace warpfit {

std::string path_at(const FileFill& file, const Size& size) {
  if (file.pattern.empty()) return file.path;
  return std::filesystem::path(file.path) / fill_placeholders(file.pattern, size);
}

std::string data_fingerprint(const KernelSpec& kernel, const Size& size) {
  std::vector<std::string> hashes;
  for (const BufferSpec& buffer : kernel.buffers) {
    for (const std::optional<Fill>* fill : {&buffer.fill, &buffer.expected}) {
      const auto* file = *fill ? std::get_if<FileFill>(&**fill) : nullptr;
      if (file == nullptr || file->pattern.empty()) continue;
      Hasher hasher;
      try {
        hasher.add(buffer.name).add(fill == &buffer.fill ? "file" : "expected").add_file(path_at(*file, size));
      } catch (const InputError& error) {
        throw InputError(buffer.place, error.what());
      }
      hashes.push_back(hasher.hex());
    }
  }
  if (hashes.empty()) return "";
  // The order of the buffers in the file means nothing.
  std::ranges::sort(hashes);
  Hasher hasher;
  for (const std::string& hash : hashes) hasher.add(hash);
  return hasher.hex();
}

}  // namespace warpfit
