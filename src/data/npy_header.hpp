// The header of a NumPy .npy file: a Python dictionary that gives the array's type and shape.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

constexpr std::string_view npy_magic = "\x93NUMPY";
// With the fields of a structured type, a header may be long.
constexpr std::size_t most_npy_header_bytes = std::size_t{1} << 20;

// `count` neighbouring numbers of an item. A complex number is two floats, and a string is its bytes.
struct NpyField {
  std::string name;   // Of the item's own field that holds them; empty in a plain array.
  std::string descr;  // As the file spells it: "<c8".
  char kind = 'u';    // 'i', 'u', 'f', 'b', or 'V' for bytes; any other is of no use to a kernel.
  bool is_big_endian = false;
  std::size_t size = 1;
  std::size_t offset = 0;
  std::size_t count = 1;
};

struct NpyHeader {
  std::size_t data_offset = 0;
  std::size_t item_bytes = 0;
  std::vector<NpyField> fields;  // Without padding.
  bool is_structured = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape;
};

// `start` is the beginning of a file that has the magic. Throws InputError, whose message does not name the file.
NpyHeader parse_npy_header(std::string_view start);

}  // namespace warpfit
