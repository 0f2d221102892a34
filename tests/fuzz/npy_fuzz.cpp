// Any bytes as a data file, read as several kinds of element.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/error.hpp"
#include "data/data_file.hpp"
#include "data/npy_header.hpp"
#include "system/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpfit;
  using enum ElementType;
  static const TemporaryFolder folder;
  const std::string path = folder / "data";
  // An input that starts with a brace is a header up to its first newline, so that the fuzzer need not guess its
  // length.
  std::string content(reinterpret_cast<const char*>(data), size);
  if (content.starts_with('{')) {
    const std::size_t length = std::min(content.find('\n'), size);
    content.insert(0,
                   std::string(npy_magic) + '\1' + '\0' + static_cast<char>(length) + static_cast<char>(length >> 8U));
  }
  std::ofstream(path, std::ios::binary) << content;
  for (const ElementLayout& element :
       {element_layout(f32), element_layout(u8), ElementLayout{"float2", 8, {{"x", 0, 1, f32}, {"y", 4, 1, f32}}},
        ElementLayout{"Cell", 24, {{"e", 0, 1, f64}, {"id", 8, 3, i32}, {"on", 20, 1, boolean}}}}) {
    try {
      const DataFile file(path, element);
      if (file.count() > content.size()) std::abort();
      Bytes read(file.count() * element.size);
      file.read_into(read);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
  }
  return 0;
}
